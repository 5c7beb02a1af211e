#include "core/plugin/host/hosted_node.h"

#include "core/runtime/registration.h"

#include <utility>

namespace tensorstep::plugin {
namespace {

/// TFLite Micro's kTfLiteAbort.
constexpr int kEndsInvocation = 15;

/// Says that an exception is the plugin's, unless one of our services threw it.
template <class Call>
auto inPlugin(const char* stage, const Call& call)
{
    try {
        return call();
    } catch (const Unsupported&) {
        throw;
    } catch (const std::exception& error) {
        fail("the plugin's {} threw an exception: {}", stage, error.what());
    } catch (...) {
        fail("the plugin's {} threw an exception", stage);
    }
}

} // namespace

HostedNode::HostedNode(Context& context, const MicroRegistration& kernel, const BuildTraits& traits,
                       foreign::Message& request)
    : context_(context),
      tensors_(context.tensors()),
      kernel_(kernel),
      traits_(traits),
      inputs_(request.take<std::vector<int>>()),
      outputs_(request.take<std::vector<int>>()),
      intermediates_(request.take<std::vector<int>>()),
      options_(request.take<std::string>())
{
    require(std::ranges::count(outputs_, -1) == 0, "an output is missing");
    abi_.inputs = newIntArray(inputs_);
    abi_.outputs = newIntArray(outputs_);
    abi_.intermediates = newIntArray(intermediates_);
    abi_.custom_initial_data = options_.empty() ? nullptr : options_.data();
    abi_.custom_initial_data_size = static_cast<int>(options_.size());
    init();
    // With TF_LITE_STATIC_MEMORY, `user_data` is where we have `temporaries`. A crash is better than garbage for
    // options.
    if (traits_.cannotHaveTemporaries && abi_.user_data != nullptr) {
        abi_.temporaries = reinterpret_cast<TfLiteIntArray*>(64); // NOLINT(performance-no-int-to-ptr): never mapped
    } else {
        abi_.temporaries = newIntArray({});
    }
    trap_ = traits_.cannotHaveTemporaries ? abi_.temporaries : nullptr;
}

void HostedNode::init()
{
    TfLiteContext* context = context_.enter(memory_);
    if (kernel_.init != nullptr) {
        abi_.user_data = inPlugin("init", [&] {
            return kernel_.init(context, static_cast<const char*>(abi_.custom_initial_data), options_.size());
        });
    }
    if (abi_.user_data == TfLiteKernelInitFailed()) {
        failIn("init");
    }
}

void HostedNode::free()
{
    if (kernel_.free != nullptr) {
        inPlugin("free", [&] { kernel_.free(context_.enter(memory_), abi_.user_data); });
    }
}

bool HostedNode::hasReset() const
{
    return kernel_.reset != nullptr &&
           (traits_.isMicroStyle || memory_.usedMicroContext || memory_.usedPersistentBuffer);
}

void HostedNode::reset()
{
    invokedSinceReset_ = false;
    inPlugin("reset", [&] { kernel_.reset(context_.enter(memory_), abi_.user_data); });
}

void HostedNode::failIn(const char* stage) const
{
    const std::string& messages = context_.messages();
    fail("the plugin's {} failed{}", stage, messages.empty() ? " without a message" : ": " + messages);
}

void HostedNode::call(const char* stage, decltype(TfLiteRegistration::invoke) function)
{
    // A kernel may keep evaluation tensors from `prepare`, when they had no data.
    for (const std::vector<int>* operands : {&inputs_, &outputs_}) {
        for (const int tensor : *operands) {
            if (tensor >= 0) {
                tensors_.evalTensor(tensor);
            }
        }
    }
    TfLiteContext* context = context_.enter(memory_);
    const int status = function != nullptr ? inPlugin(stage, [&]() -> int { return function(context, &abi_); }) : 0;
    require(trap_ == nullptr || abi_.temporaries == trap_, "the plugin's {} takes TfLiteNode for another structure",
            stage);
    if (status == kEndsInvocation) {
        throw Unsupported("the plugin returned kTfLiteAbort to end the invocation early, which TensorStep cannot do");
    }
    if (status != kTfLiteOk && !(status == kTfLiteOutputShapeNotKnown && function == kernel_.prepare)) {
        failIn(stage);
    }
}

void HostedNode::loadInputs(const std::vector<Tensor>& inputs)
{
    for (size_t position = 0; position < inputs.size(); ++position) {
        if (inputs[position]) {
            tensors_.load(inputs_[position], inputs[position]);
        }
    }
}

foreign::Message HostedNode::prepare(const std::vector<Tensor>& inputs)
{
    loadInputs(inputs);
    memory_.scratch.clear();
    call("prepare", kernel_.prepare);
    outputShapes_.clear();
    for (const int tensor : outputs_) {
        tensors_.settle(tensor);
        outputShapes_.push_back(shapeOf(tensors_[tensor].dims));
    }
    const bool resizesInInvoke =
        std::ranges::any_of(outputs_, [&](int tensor) { return tensors_[tensor].allocation_type == kTfLiteDynamic; });
    return foreign::Message::of(hasReset(), (traits_.hasMicroHeaders || memory_.usedMicroContext) && !resizesInInvoke,
                                outputShapes_);
}

foreign::Message HostedNode::invoke(const std::vector<Tensor>& inputs)
{
    loadInputs(inputs);
    // Some kernels with a memory keep it in their output.
    const bool keepOutputs = hasReset() && std::exchange(invokedSinceReset_, true);
    for (size_t position = 0; position < outputs_.size(); ++position) {
        const int tensor = outputs_[position];
        if (tensors_[tensor].allocation_type != kTfLiteDynamic || tensors_[tensor].data.data != nullptr) {
            tensors_.resize(tensor, outputShapes_[position]);
        }
        tensors_.allocate(tensor, keepOutputs);
    }
    for (const int tensor : valuesOf(trap_ == nullptr ? abi_.temporaries : nullptr)) {
        require(tensor >= 0 && tensor < tensors_.size(), "the plugin's temporary {} is not a tensor", tensor);
        tensors_.allocate(tensor);
    }
    call("invoke", kernel_.invoke);

    foreign::Message reply;
    for (const int tensor : outputs_) {
        putOutput(reply, tensor);
    }
    for (const int tensor : inputs_) {
        reply.put(tensor >= 0 && tensors_[tensor].is_variable ? tensors_.read(tensor) : Tensor());
    }
    return reply;
}

void HostedNode::putOutput(foreign::Message& reply, int tensor)
{
    Tensor value;
    std::string problem;
    try {
        if (tensors_.wasOverrun(tensor)) {
            problem = fmt::format("has {} bytes, and the plugin wrote past their end", tensors_[tensor].bytes);
        } else {
            value = tensors_.read(tensor);
        }
    } catch (const Error& error) {
        problem = fmt::format("cannot be read: {}", error.what());
    }
    reply.put(value);
    reply.put(problem);
}

} // namespace tensorstep::plugin
