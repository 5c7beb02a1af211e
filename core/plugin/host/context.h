#pragma once

#include "core/plugin/host/micro_context.h"
#include "core/plugin/host/tensor_table.h"

#include <map>

namespace tensorstep::plugin {

/// What the context keeps for one node.
struct NodeMemory {
    std::vector<Tensor> scratch;
    /// These two tell a kernel written for TFLite Micro where its symbols do not.
    bool usedPersistentBuffer = false;
    bool usedMicroContext = false;
};

/// The TfLiteContext of one subgraph, with both LiteRT's services and TFLite Micro's.
class Context {
public:
    explicit Context(const SubgraphDescription& subgraph);
    Context(const Context&) = delete;
    Context& operator=(const Context&) = delete;

    TensorTable& tensors() { return tensors_; }

    /// Readies the context for one call of a node's kernel.
    TfLiteContext* enter(NodeMemory& node);
    /// What the kernel has reported since `enter`; printable.
    const std::string& messages() const { return messages_; }
    /// Adds to the messages of the context last entered, if any: for logging functions that are given none.
    static void reportToCurrent(std::string_view message);

private:
    friend class MicroContext;

    static Context& from(const TfLiteContext* context) { return static_cast<MicroContext*>(context->impl_)->owner(); }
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
    MicroContext micro_{*this};
    TensorTable tensors_;
    std::string messages_;
    std::vector<Tensor> persistent_;
    std::vector<Tensor> untilNextCall_;
    NodeMemory* node_ = nullptr;
    std::map<int, void*> externalContexts_;
    std::map<std::string, std::string> metadata_;
};

} // namespace tensorstep::plugin
