#pragma once

#include "core/plugin/tensor_table.h"
#include "core/runtime/node.h"

#include <map>

namespace tensorstep::plugin {

/// The TfLiteContext of one subgraph of one interpreter, with both LiteRT's services and TFLite Micro's.
class Context {
public:
    /// The one that the other plugin nodes of this node's subgraph use, or a new one.
    static std::shared_ptr<Context> of(const Node& node);

    explicit Context(const Node& node);
    Context(const Context&) = delete;
    Context& operator=(const Context&) = delete;

    TensorTable& tensors() { return tensors_; }

    /// Readies the context for one call of a kernel that keeps its scratch buffers in `scratch`.
    TfLiteContext* enter(std::vector<Tensor>& scratch);
    /// What the kernel has reported since `enter`; printable.
    const std::string& messages() const { return messages_; }

private:
    static Context& from(const TfLiteContext* context) { return *static_cast<Context*>(context->impl_); }
    /// No exception may unwind through the plugin.
    template <class Action>
    static TfLiteStatus guarded(TfLiteContext* context, const Action& action);
    static void reportError(TfLiteContext* context, const char* format, ...);
    static TfLiteStatus modelMetadata(const TfLiteContext* context, const char* name, const char** data, size_t* size);

    void offerTensors();
    void offerBuffers();
    void offerOtherServices();
    void publishTensors();
    void report(std::string_view message);

    TfLiteContext abi_{};
    const Model* model_;
    TensorTable tensors_;
    std::string messages_;
    std::vector<Tensor> persistent_;
    std::vector<Tensor> untilNextCall_;
    std::vector<Tensor>* scratch_ = nullptr;
    std::map<int, void*> externalContexts_;
    std::map<std::string, std::string> metadataCopies_;
};

} // namespace tensorstep::plugin
