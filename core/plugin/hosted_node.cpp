#include "core/plugin/hosted_node.h"

#include "core/plugin/context.h"
#include "core/runtime/resolver.h"

namespace tensorstep::plugin {
namespace {

/// One node's TfLiteNode, and its kernel's life from `init` to `free`.
class HostedNode {
public:
    HostedNode(const Node& node, const TfLiteRegistration& kernel);
    ~HostedNode();
    HostedNode(const HostedNode&) = delete;
    HostedNode& operator=(const HostedNode&) = delete;

    void init();
    void prepare(Node& node);
    void invoke(Node& node);

private:
    void loadInputs(const Node& node);
    void call(const char* stage, decltype(TfLiteRegistration::invoke) function);
    [[noreturn]] void failIn(const char* stage) const;
    Tensor readOutput(const Node& node, int position);

    TfLiteRegistration kernel_;
    std::shared_ptr<Context> context_;
    TensorTable& tensors_;
    std::string options_;
    TfLiteNode abi_{};
    bool initialized_ = false;
    std::vector<Tensor> scratch_;
    /// As `prepare` left them. A later plugin node may load an edited value of another shape into the same tensor.
    std::vector<Shape> outputShapes_;
};

HostedNode::HostedNode(const Node& node, const TfLiteRegistration& kernel)
    : kernel_(kernel),
      context_(Context::of(node)),
      tensors_(context_->tensors()),
      options_(asText(node.customOptions()))
{
    for (int position = 0; position < node.inputCount(); ++position) {
        if (node.hasInput(position)) {
            tensors_.declare(node.inputIndices()[position], node.inputInfo(position));
        }
    }
    for (int position = 0; position < node.outputCount(); ++position) {
        const TensorInfo& info = node.outputInfo(position);
        tensors_.declare(node.outputIndices()[position], info);
    }
    abi_.inputs = newIntArray(node.inputIndices());
    abi_.outputs = newIntArray(node.outputIndices());
    abi_.intermediates =
        newIntArray(node.model() != nullptr ? node.model()->at(node.id()).intermediates : std::vector<int>());
    abi_.temporaries = newIntArray({});
    abi_.custom_initial_data = options_.empty() ? nullptr : options_.data();
    abi_.custom_initial_data_size = static_cast<int>(options_.size());
}

HostedNode::~HostedNode()
{
    if (initialized_ && kernel_.free != nullptr) {
        kernel_.free(context_->enter(scratch_), abi_.user_data);
    }
    for (TfLiteIntArray* array : {abi_.inputs, abi_.outputs, abi_.intermediates, abi_.temporaries}) {
        TfLiteIntArrayFree(array);
    }
}

void HostedNode::init()
{
    if (kernel_.init != nullptr) {
        abi_.user_data = kernel_.init(context_->enter(scratch_), static_cast<const char*>(abi_.custom_initial_data),
                                      options_.size());
    }
    if (abi_.user_data == TfLiteKernelInitFailed()) {
        failIn("init");
    }
    initialized_ = true;
}

void HostedNode::failIn(const char* stage) const
{
    const std::string& messages = context_->messages();
    fail("the plugin's {} failed{}", stage, messages.empty() ? " without a message" : ": " + messages);
}

void HostedNode::call(const char* stage, decltype(TfLiteRegistration::invoke) function)
{
    TfLiteContext* context = context_->enter(scratch_);
    TfLiteStatus status = kTfLiteOk;
    try {
        status = function != nullptr ? function(context, &abi_) : kTfLiteOk;
    } catch (const std::exception& error) {
        fail("the plugin's {} threw an exception: {}", stage, error.what());
    } catch (...) {
        fail("the plugin's {} threw an exception", stage);
    }
    if (status != kTfLiteOk && !(status == kTfLiteOutputShapeNotKnown && function == kernel_.prepare)) {
        failIn(stage);
    }
}

void HostedNode::loadInputs(const Node& node)
{
    for (int position = 0; position < node.inputCount(); ++position) {
        if (node.hasInput(position)) {
            node.requireInput(!node.input(position).payload(), position, "holds a {}, which a plugin cannot read",
                              node.input(position).type());
            tensors_.load(node.inputIndices()[position], node.input(position));
        }
    }
}

void HostedNode::prepare(Node& node)
{
    loadInputs(node);
    scratch_.clear();
    call("prepare", kernel_.prepare);
    outputShapes_.clear();
    for (const int tensor : node.outputIndices()) {
        tensors_.settle(tensor);
        outputShapes_.push_back(shapeOf(tensors_[tensor].dims));
    }
}

void HostedNode::invoke(Node& node)
{
    loadInputs(node);
    for (int position = 0; position < node.outputCount(); ++position) {
        const int tensor = node.outputIndices()[position];
        if (tensors_[tensor].allocation_type != kTfLiteDynamic || tensors_[tensor].data.data != nullptr) {
            tensors_.resize(tensor, outputShapes_[position]);
        }
        tensors_.allocate(tensor);
    }
    for (const int tensor : valuesOf(abi_.temporaries)) {
        require(tensor >= 0 && tensor < tensors_.size(), "the plugin's temporary {} is not a tensor", tensor);
        tensors_.allocate(tensor);
    }
    call("invoke", kernel_.invoke);
    for (int position = 0; position < node.outputCount(); ++position) {
        node.setOutput(position, readOutput(node, position));
    }
    for (int position = 0; position < node.inputCount(); ++position) {
        if (node.hasInput(position) && node.inputInfo(position).isVariable) {
            node.setVariable(position, tensors_.read(node.inputIndices()[position]));
        }
    }
}

Tensor HostedNode::readOutput(const Node& node, int position)
{
    const int tensor = node.outputIndices()[position];
    node.requireOutput(!tensors_.wasOverrun(tensor), position, "has {} bytes, and the plugin wrote past their end",
                       tensors_[tensor].bytes);
    Tensor value;
    try {
        value = tensors_.read(tensor);
    } catch (const Error& error) {
        node.requireOutput(false, position, "cannot be read: {}", error.what());
    }
    return value;
}

} // namespace

Registration hostedRegistration(const OperatorCode& code, const TfLiteRegistration& kernel,
                                std::shared_ptr<const void> owner)
{
    return {
        .code = code,
        .init = [kernel](Node& node) -> void* {
            auto hosted = std::make_unique<HostedNode>(node, kernel);
            hosted->init();
            return hosted.release();
        },
        .free = [owner = std::move(owner)](void* hosted) { delete static_cast<HostedNode*>(hosted); },
        .prepare = [](Node& node) { static_cast<HostedNode*>(node.userData())->prepare(node); },
        .invoke = [](Node& node) { static_cast<HostedNode*>(node.userData())->invoke(node); },
        .support = {.stock = stockKindOf(code), .runner = Runner::Plugin},
    };
}

} // namespace tensorstep::plugin
