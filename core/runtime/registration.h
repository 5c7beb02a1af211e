#pragma once

#include "core/model/model.h"

#include <functional>
#include <string>

namespace tensorstep {

class Node;
struct DeclaredNode;
struct FloatPlan;

/// What the stock runtime would make of a node.
enum class StockKind : uint8_t { Builtin, Custom, Flex, Unresolved };

/// What runs a node here.
enum class Runner : uint8_t { Native, Plugin, TensorFlow, None };

/// Why nothing runs a node here.
enum class NullCause : uint8_t {
    None,
    Flex,
    UnresolvedCustom,
    UnknownBuiltin,
    VersionTooNew,
    /// The format names the operator, but the stock runtime has no kernel for it, or none for so old a version.
    NotInStockRuntime,
    /// There is no kernel here for the operator, or for this combination of types.
    NotImplemented,
};

/// The words of the command line: "builtin", "native".
std::string toString(StockKind kind);
std::string toString(Runner runner);

struct Support {
    StockKind stock = StockKind::Builtin;
    Runner runner = Runner::Native;
    NullCause cause = NullCause::None;
    /// For a null registration, the cause as a printable sentence without the final stop.
    std::string reason;

    bool isNull() const { return runner == Runner::None; }
};

/// TFLite's four entry points, any of which may be empty. They report failure by throwing an Error.
struct Registration {
    OperatorCode code;
    /// Runs once, when the node is first reached; its result is `Node::userData()`.
    std::function<void*(Node&)> init;
    std::function<void(void*)> free;
    /// Runs before the first invoke, and again when an input's shape or a constant input's value has changed.
    std::function<void(Node&)> prepare;
    std::function<void(Node&)> invoke;
    Support support;
    /// Asked once under `fp16` and `real`. A kernel without it, such as a plugin's, always gets stored numbers, and
    /// nothing is rounded for it.
    std::function<FloatPlan(const DeclaredNode&)> planFloat = {};
};

/// Thrown by a kernel that meets a valid case it cannot compute. The run stops as at a null registration.
class Unsupported : public Error {
public:
    using Error::Error;
};

} // namespace tensorstep
