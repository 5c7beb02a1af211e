// Kernels that call the host as those built against TFLite Micro's headers do. The declarations stand for those
// headers, and have only their binary interface in common with them. With STATIC_MEMORY, nodes and tensors are read as
// with TF_LITE_STATIC_MEMORY. NOLINTBEGIN(readability-identifier-naming): the names that the host and the kernels share

#include <tensorstep/plugin.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <numeric>

void MicroPrintf(const char* format, ...);

struct TFLMRegistration {
    void* entries[7];
};

namespace tflite {

struct RuntimeShape {
    ~RuntimeShape() {} // NOLINT(modernize-use-equals-default): a weak symbol, as without optimization
    int FlatSize() const { return std::accumulate(extents, extents + rank, 1, std::multiplies<>()); }

    int32_t rank;
    int32_t extents[6];
};

RuntimeShape GetTensorShape(const TfLiteTensor* tensor);

class MicroContext {
public:
    TfLiteTensor* AllocateTempInputTensor(const TfLiteNode* node, int position);
    TfLiteTensor* AllocateTempOutputTensor(const TfLiteNode* node, int position);
};

namespace micro {
RuntimeShape GetTensorShape(const TfLiteEvalTensor* tensor);
TFLMRegistration RegisterOp(decltype(TfLiteRegistration::init), decltype(TfLiteRegistration::prepare),
                            decltype(TfLiteRegistration::invoke), decltype(TfLiteRegistration::free) = nullptr,
                            decltype(TfLiteRegistration::free) reset = nullptr);
} // namespace micro
} // namespace tflite

namespace {

using tflite::micro::GetEvalInput;
using tflite::micro::GetEvalOutput;

/// Positions among MicroContext's virtual functions, after the two of its destructor.
enum Virtual { RequestScratch = 3, Scratch = 4, ReleaseTensor = 6, TemporaryBuffer = 7, Graph = 12, Compressed = 13 };

template <class Result, class... Arguments>
Result callVirtual(TfLiteContext* context, Virtual position, Arguments... arguments)
{
    using Function = Result (*)(void*, Arguments...);
    return (*static_cast<Function**>(context->impl_))[position](context->impl_, arguments...);
}

tflite::MicroContext& microOf(TfLiteContext* context)
{
    return *static_cast<tflite::MicroContext*>(context->impl_);
}

struct Data {
    int count;
    int scratch;
    float total;
    float scale;
};

#ifdef STATIC_MEMORY
Data& dataOf(TfLiteNode* node)
{
    return *reinterpret_cast<Data*>(node->temporaries);
}
TfLiteType typeOf(const TfLiteTensor* tensor)
{
    return *reinterpret_cast<const TfLiteType*>(&tensor->allocation);
}
#else
Data& dataOf(TfLiteNode* node)
{
    return *static_cast<Data*>(node->user_data);
}
TfLiteType typeOf(const TfLiteTensor* tensor)
{
    return tensor->type;
}
#endif

void* init(TfLiteContext* context, const char* /*options*/, size_t /*size*/)
{
    // So that a crash is one under a sanitizer too.
    std::signal(SIGSEGV, SIG_DFL);
    return context->AllocatePersistentBuffer(context, sizeof(Data));
}

TfLiteStatus prepare(TfLiteContext* context, TfLiteNode* node)
{
    TfLiteTensor* input = microOf(context).AllocateTempInputTensor(node, 0);
    TfLiteTensor* output = microOf(context).AllocateTempOutputTensor(node, 0);
    TF_LITE_ENSURE(context, microOf(context).AllocateTempInputTensor(node, 5) == nullptr);
    if (typeOf(output) != kTfLiteFloat32) {
        MicroPrintf("Type %s is not supported.", TfLiteTypeGetName(typeOf(output)));
        return kTfLiteError;
    }
    Data& data = dataOf(node);
    data.count = tflite::GetTensorShape(input).FlatSize();
    data.scale = input->params.scale;
    const auto buffer = callVirtual<uintptr_t>(context, TemporaryBuffer, size_t{10}, size_t{4096});
    TF_LITE_ENSURE(context, buffer != 0 && buffer % 4096 == 0);
    const size_t bytes = input->bytes;
    callVirtual<void>(context, ReleaseTensor, input);
    callVirtual<void>(context, ReleaseTensor, output);
    return callVirtual<TfLiteStatus>(context, RequestScratch, bytes, &data.scratch);
}

TfLiteStatus reverse(TfLiteContext* context, TfLiteNode* node)
{
    auto* scratch = callVirtual<float*>(context, Scratch, dataOf(node).scratch);
    const float* input = GetEvalInput(context, node, 0)->data.f;
    TfLiteEvalTensor* output = GetEvalOutput(context, node, 0);
    std::reverse_copy(input, input + dataOf(node).count, scratch);
    std::copy_n(scratch, tflite::micro::GetTensorShape(output).FlatSize(), output->data.f);
    return kTfLiteOk;
}

/// Adds the first element to a total that only `reset` initializes. A first element of -1 is fatal.
TfLiteStatus total(TfLiteContext* context, TfLiteNode* node)
{
    const float first = GetEvalInput(context, node, 0)->data.f[0];
    if (first == -1) {
        std::abort();
    }
    GetEvalOutput(context, node, 0)->data.f[0] = dataOf(node).total += first;
    return kTfLiteOk;
}

TfLiteStatus scale(TfLiteContext* context, TfLiteNode* node)
{
    GetEvalOutput(context, node, 0)->data.f[0] = dataOf(node).scale;
    return kTfLiteOk;
}

template <Virtual Position>
TfLiteStatus callWithNode(TfLiteContext* context, TfLiteNode* node)
{
    callVirtual<void>(context, Position, node, 0);
    return kTfLiteOk;
}

TFLMRegistration* keep(const TFLMRegistration& registration)
{
    static TFLMRegistration kept;
    return &(kept = registration);
}

} // namespace

namespace tflite {

TFLMRegistration* Register_REVERSE()
{
    return keep(micro::RegisterOp(init, prepare, reverse));
}
TFLMRegistration* Register_TOTAL()
{
    return keep(micro::RegisterOp(init, nullptr, total, nullptr,
                                  [](TfLiteContext*, void* data) { static_cast<Data*>(data)->total = 100; }));
}
TFLMRegistration* Register_FIRST_SCALE()
{
    return keep(micro::RegisterOp(init, prepare, scale));
}
/// As one from before September 2023 asks for its input.
TFLMRegistration* Register_OLD_INPUT()
{
    return keep(micro::RegisterOp(nullptr, callWithNode<ReleaseTensor>, scale));
}
TFLMRegistration* Register_OLD_OUTPUT()
{
    return keep(micro::RegisterOp(nullptr, callWithNode<TemporaryBuffer>, scale));
}
TFLMRegistration* Register_GRAPH()
{
    return keep(micro::RegisterOp(nullptr, callWithNode<Graph>, scale));
}
TFLMRegistration* Register_COMPRESSED()
{
    return keep(micro::RegisterOp(nullptr, callWithNode<Compressed>, scale));
}

} // namespace tflite

// NOLINTEND(readability-identifier-naming)
