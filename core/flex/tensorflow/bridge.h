#pragma once

#include "core/flex/proto/node_def.h"
#include "core/runtime/registration.h"

#include <map>
#include <memory>

namespace tensorstep {

namespace flex {
class EagerContext;
}

/// Runs Flex nodes eagerly in libtensorflow, one node a step. Loads the library when first asked for a registration.
class TensorFlowBridge {
public:
    TensorFlowBridge();

    /// Throws an Error when the library is missing, does not know the operator, or must not run it.
    /// The registration may outlive the bridge.
    Registration registration(const OperatorCode& code, const NodeDef& def);

private:
    std::shared_ptr<flex::EagerContext> context_;
    /// Serialized OpDefs by operator name.
    std::map<std::string, std::shared_ptr<const std::string>> definitions_;
};

} // namespace tensorstep
