#pragma once

// Every node's registration, here and on a target, with what to do about each problem. All text is printable.

#include "core/runtime/resolver.h"
#include "core/targets/target.h"

#include <optional>
#include <string>
#include <vector>

namespace tensorstep {

/// Nodes of one operator and version that fare alike.
struct OperatorGroup {
    OperatorCode code;
    Support support;
    /// Why TensorFlow would reject the NodeDef: damaged, or without a required attribute. Usually empty.
    std::string nodeDefProblem;
    /// Its `error` is the first node's.
    std::optional<Refusal> refusal;
    /// Whether that refusal fails a check of the target.
    bool isRefused = false;
    /// Who probably has the kernel of a Flex or custom operator.
    std::string provider;
    /// How to get past it on the command line; empty when it runs.
    std::string workaround;
    /// Ascending, never empty.
    std::vector<NodeId> nodes;

    /// That XNNPACK leaves a node to the built-in kernels is no problem.
    bool hasProblem() const;
    /// What the target does with the nodes: "takes", "refuses", "leaves", "differs" or "limited".
    std::string fate() const;
    /// The gravest of its problems; empty when it has none.
    std::string reason() const;
};

struct RegistrationCounts {
    int64_t nodes = 0;
    int64_t builtin = 0;
    int64_t custom = 0;
    int64_t flex = 0;
    int64_t unresolved = 0;
    /// Nodes that nothing runs here, and nodes that the target refuses.
    int64_t null = 0;
    int64_t refused = 0;
    /// Nodes for which the target computes something else, and nodes that its delegate runs.
    int64_t differing = 0;
    int64_t delegated = 0;
};

struct RegistrationReport {
    Target target = Target::LiteRt;
    RegistrationCounts counts;
    /// Problems first.
    std::vector<OperatorGroup> groups;
    std::vector<BlockingCode> blockingCodes;
    /// What the target has against the model as a whole.
    std::vector<Refusal> modelRefusals;
    std::vector<Partition> flexPartitions;
    /// Of the GPU delegate or XNNPACK.
    std::vector<DelegatePartition> delegatePartitions;

    bool targetRefuses() const;
    bool refusesModel() const;
    /// "GPU" or "XNNPACK"; empty when the target is no delegate.
    std::string delegateName() const;
};

/// Runs nothing.
SupportTable supportTableOf(const Model& model, const Resolver& resolver);

/// Of all subgraphs, or only one.
RegistrationReport registrationReport(const Model& model, const SupportTable& support, Target target = Target::LiteRt,
                                      std::optional<int> onlySubgraph = {});

/// "6 nodes: 1 builtin, 0 custom, 5 Flex, 0 unresolved; 1 null"
std::string toString(const RegistrationCounts& counts);

/// "LiteRT refuses 2 nodes", and for a delegate how many it runs.
std::string targetVerdict(const RegistrationReport& report);

/// "0-3, 5". A long list is cut short.
std::string indexList(std::span<const int> ascending);
/// "0-3; 2 in subgraph 1"
std::string nodeList(std::span<const NodeId> ascending);

/// Labelled paragraphs about a problem, in reading order, without those that are empty.
using Explanation = std::vector<std::pair<std::string, std::string>>;
Explanation explain(const OperatorGroup& group);
Explanation explain(const Refusal& refusal);

} // namespace tensorstep
