#pragma once

// What the parent asks of a plugin's process. Each request starts with its kind.

#include "core/foreign/message.h"

namespace tensorstep::plugin {

enum class Request : uint8_t {
    Load,
    /// The factory's name for the linker and for the user.
    CheckFactory,
    /// The index, then a SubgraphDescription. Comes before the subgraph's first Init.
    DescribeSubgraph,
    /// The rest start with the NodeId.
    /// The factory's two names; the indices of inputs, outputs and intermediates; the options.
    Init,
    /// The inputs. Replies whether the kernel has a `reset`, whether it is TFLite Micro's kind, and the output shapes.
    Prepare,
    Reset,
    /// The inputs. Replies with each output and what is wrong with it, then with each variable input.
    Invoke,
    Free,
};

/// What a kernel can learn of the model beyond its own node.
struct SubgraphDescription {
    struct Declaration {
        /// Without data.
        TensorInfo info;
        bool isConstant = false;
    };

    std::vector<Declaration> tensors;
    std::vector<std::pair<std::string, std::string>> metadata;
};

void putSubgraph(foreign::Message& message, const Model& model, int subgraph);
SubgraphDescription takeSubgraph(foreign::Message& message);

} // namespace tensorstep::plugin
