#include "core/plugin/host/context.h"

#include "core/base/text.h"

#include <array>
#include <cstdarg>
#include <cstdio>

namespace tensorstep::plugin {
namespace {

constexpr size_t kMessageBytes = 2048;

/// A process has one plugin, and keeps its contexts to the end.
Context* current = nullptr;

void* addBuffer(std::vector<Tensor>& buffers, size_t bytes)
{
    const int64_t size = std::max<int64_t>(static_cast<int64_t>(std::min<size_t>(bytes, INT64_MAX / 8)), 1);
    return buffers.emplace_back(Tensor::zeros(DataType::UInt8, {size})).mutableBytes().data();
}

} // namespace

Context::Context(const SubgraphDescription& subgraph) : metadata_(subgraph.metadata.begin(), subgraph.metadata.end())
{
    for (const SubgraphDescription::Declaration& declaration : subgraph.tensors) {
        tensors_.add(declaration);
    }
    abi_.impl_ = &micro_;
    abi_.recommended_num_threads = -1;
    offerTensors();
    offerBuffers();
    offerOtherServices();
}

TfLiteContext* Context::enter(NodeMemory& node)
{
    current = this;
    node_ = &node;
    messages_.clear();
    untilNextCall_.clear();
    tensors_.reserveSpare();
    publishTensors();
    return &abi_;
}

void Context::publishTensors()
{
    abi_.tensors = tensors_.data();
    abi_.tensors_size = tensors_.size();
}

template <class Action>
TfLiteStatus Context::guarded(TfLiteContext* context, const Action& action)
{
    try {
        action(from(context));
        return kTfLiteOk;
    } catch (const std::exception& error) {
        from(context).report(error.what());
        return kTfLiteError;
    }
}

void Context::offerTensors()
{
    abi_.ResizeTensor = [](TfLiteContext* context, TfLiteTensor* tensor, TfLiteIntArray* dims) {
        const MallocPtr<TfLiteIntArray> owned(tensor != nullptr && dims == tensor->dims ? nullptr : dims);
        return guarded(context,
                       [&](Context& self) { self.tensors_.resize(self.tensors_.indexOf(tensor), shapeOf(dims)); });
    };
    abi_.ResizeTensorExplicit = [](TfLiteContext* context, TfLiteTensor* tensor, int rank, const int* extents) {
        return context->ResizeTensor(context, tensor, newIntArray(std::span(extents, std::max(rank, 0))));
    };
    abi_.AddTensors = [](TfLiteContext* context, int count, int* firstIndex) {
        return guarded(context, [&](Context& self) {
            constexpr int kMostAtOnce = 1 << 16;
            require(count >= 0 && count <= kMostAtOnce, "{} tensors cannot be added", count);
            if (firstIndex != nullptr) {
                *firstIndex = self.tensors_.size();
            }
            self.tensors_.growTo(self.tensors_.size() + count);
            self.publishTensors();
        });
    };
    abi_.GetTensor = [](const TfLiteContext* context, int index) {
        TensorTable& tensors = from(context).tensors_;
        return index >= 0 && index < tensors.size() ? &tensors[index] : nullptr;
    };
    abi_.GetEvalTensor = [](const TfLiteContext* context, int index) {
        TensorTable& tensors = from(context).tensors_;
        return index >= 0 && index < tensors.size() ? tensors.evalTensor(index) : nullptr;
    };
}

void Context::offerBuffers()
{
    abi_.AllocatePersistentBuffer = [](TfLiteContext* context, size_t bytes) {
        from(context).node_->usedPersistentBuffer = true;
        void* buffer = nullptr;
        guarded(context, [&](Context& self) { buffer = addBuffer(self.persistent_, bytes); });
        return buffer;
    };
    abi_.AllocateBufferForEval = [](TfLiteContext* context, size_t bytes, void** buffer) {
        return guarded(context, [&](Context& self) { *buffer = addBuffer(self.untilNextCall_, bytes); });
    };
    abi_.RequestScratchBufferInArena = [](TfLiteContext* context, size_t bytes, int* index) {
        return guarded(context, [&](Context& self) {
            *index = static_cast<int>(self.node_->scratch.size());
            addBuffer(self.node_->scratch, bytes);
        });
    };
    abi_.GetScratchBuffer = [](TfLiteContext* context, int index) -> void* {
        std::vector<Tensor>& scratch = from(context).node_->scratch;
        return index >= 0 && index < std::ssize(scratch) ? scratch[index].mutableBytes().data() : nullptr;
    };
}

void Context::offerOtherServices()
{
    abi_.ReportError = reportError;
    abi_.GetModelMetadata = modelMetadata;
    abi_.GetExternalContext = [](TfLiteContext* context, int kind) { return from(context).externalContexts_[kind]; };
    abi_.SetExternalContext = [](TfLiteContext* context, int kind, void* external) {
        from(context).externalContexts_[kind] = external;
    };
    for (TfLiteDelegateOnly* function :
         {&abi_.GetExecutionPlan, &abi_.GetNodeAndRegistration, &abi_.ReplaceNodeSubsetsWithDelegateKernels,
          &abi_.PreviewDelegatePartitioning, &abi_.AcquireSubgraphContext, &abi_.ReleaseSubgraphContext}) {
        *function = [](TfLiteContext* context) {
            from(context).report("it called a function that only delegates may call");
            return kTfLiteError;
        };
    }
}

void Context::report(std::string_view message)
{
    if (messages_.size() < kMessageBytes) {
        messages_ += (messages_.empty() ? "" : " ") + printable(message);
    }
}

void Context::reportToCurrent(std::string_view message)
{
    if (current != nullptr) {
        current->report(message);
    }
}

void Context::reportError(TfLiteContext* context, const char* format, ...)
{
    std::array<char, kMessageBytes> text{};
    va_list arguments;
    va_start(arguments, format);
    std::vsnprintf(text.data(), text.size(), format, arguments);
    va_end(arguments);
    from(context).report(text.data());
}

TfLiteStatus Context::modelMetadata(const TfLiteContext* context, const char* name, const char** data, size_t* size)
{
    const std::map<std::string, std::string>& metadata = from(context).metadata_;
    const auto entry = metadata.find(name);
    const bool found = entry != metadata.end();
    *data = found ? entry->second.data() : nullptr;
    *size = found ? entry->second.size() : 0;
    return found ? kTfLiteOk : kTfLiteError;
}

} // namespace tensorstep::plugin
