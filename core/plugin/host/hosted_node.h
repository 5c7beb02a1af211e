#pragma once

#include "core/plugin/build_traits.h"
#include "core/plugin/host/context.h"

namespace tensorstep::plugin {

/// One node's TfLiteNode, and its kernel's life from `init` to `free`. Messages are as `protocol.h` describes them.
class HostedNode {
public:
    /// Takes the operands and options from `request`, and calls `init`.
    HostedNode(Context& context, const MicroRegistration& kernel, const BuildTraits& traits, foreign::Message& request);
    HostedNode(const HostedNode&) = delete;
    HostedNode& operator=(const HostedNode&) = delete;

    foreign::Message prepare(const std::vector<Tensor>& inputs);
    void reset();
    foreign::Message invoke(const std::vector<Tensor>& inputs);
    void free();

private:
    void init();
    void loadInputs(const std::vector<Tensor>& inputs);
    void call(const char* stage, decltype(TfLiteRegistration::invoke) function);
    [[noreturn]] void failIn(const char* stage) const;
    void putOutput(foreign::Message& reply, int tensor);
    bool hasReset() const;

    Context& context_;
    TensorTable& tensors_;
    MicroRegistration kernel_;
    BuildTraits traits_;
    std::vector<int> inputs_;
    std::vector<int> outputs_;
    std::vector<int> intermediates_;
    std::string options_;
    /// Its arrays are never freed: the kernel may have replaced them, and the process ends with the interpreter.
    TfLiteNode abi_{};
    NodeMemory memory_;
    /// What `temporaries` is for a kernel that cannot have any; else null.
    TfLiteIntArray* trap_ = nullptr;
    bool invokedSinceReset_ = false;
    /// As `prepare` left them. A later plugin node may load an edited value of another shape into the same tensor.
    std::vector<Shape> outputShapes_;
};

} // namespace tensorstep::plugin
