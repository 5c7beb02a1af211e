#pragma once

#include "core/scenario/loaded_scenario.h"

#include <map>
#include <memory>
#include <optional>

namespace tensorstep {

enum class StopReason : uint8_t { Stepped, Running, Paused, Breakpoint, NullRegistration, Error, StepLimit, Finished };

/// Why the execution stands where it does.
struct Stop {
    StopReason reason = StopReason::Stepped;
    /// A printable sentence; empty after a plain step.
    std::string message;
    /// The node to blame or to look at. After a breakpoint on values, it has run already.
    std::optional<NodeId> node;
    /// The evidence: a tensor of that node's subgraph, and a flat element of it.
    std::optional<int> tensor;
    std::optional<int64_t> element;
};

enum class NodeState : uint8_t {
    NotRun,
    /// It had run, but an edit changed what it reads.
    Stale,
    Next,
    /// It waits for a subgraph that it called.
    Calling,
    /// It was next, and failed.
    Failed,
    Done,
};

/// The debugger at one moment. Immutable, so that any thread can read it.
struct Snapshot {
    ModelPtr model;
    /// The subgraph being invoked.
    int entry = 0;
    /// Has no frames while the inputs are not made yet.
    Execution execution;
    Stop stop;
    /// The end of the timeline: the latest step reached in this invocation.
    int64_t furthestStep = 0;
    /// What runs; none only in a snapshot that is made up for drawing.
    std::optional<LoadedScenario> loaded;
    int64_t invocation = 0;
    /// Those of this invocation; null while they are not made yet.
    InputsPtr inputs;
    /// By subgraph and node; null when nothing is stale.
    std::shared_ptr<const std::map<int, std::vector<bool>>> stale;

    NodeState stateOf(NodeId id) const;
    /// The node that the next step runs; when a subgraph is about to return, the node that called it. None at the end.
    std::optional<NodeId> nextNode() const;
    /// The last node that has finished in the innermost frame.
    std::optional<NodeId> lastDoneNode() const;
    /// Whether this invocation has ended.
    bool finished() const { return !nextNode(); }
    bool hasNextInvocation() const { return loaded && invocation + 1 < loaded->invocationCount(); }
    Moment moment() const { return {invocation, execution.step}; }
    std::span<const Edit> edits() const { return loaded ? loaded->scenario().edits : std::span<const Edit>(); }

    /// A computed or supplied value that is in memory, else empty. It does not read the file's constants.
    Tensor computedValue(TensorId id) const;
    bool isEdited(TensorId id) const;
    /// Whether an output of a finished node was supplied, or computed from a supplied value.
    bool dependsOnSupplied(NodeId id) const;
};

using SnapshotPtr = std::shared_ptr<const Snapshot>;

} // namespace tensorstep
