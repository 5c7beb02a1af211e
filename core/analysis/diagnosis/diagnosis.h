#pragma once

// What is wrong with a model, which node is to blame, and what to try. All text is printable.

#include "core/analysis/causes/cause.h"
#include "core/analysis/causes/experiment.h"
#include "core/analysis/results/data_set.h"
#include "core/base/cancel.h"
#include "core/base/path.h"
#include "core/scenario/loaded_scenario.h"
#include "core/targets/target.h"

namespace tensorstep {

/// Worst first.
enum class Severity : uint8_t { Error, Warning, Note };

enum class FindingKind : uint8_t {
    NullRegistration,
    Flex,
    DamagedNodeDef,
    TargetRefusal,
    NodeOrder,
    UnwrittenTensor,
    MissingWeights,
    NonFiniteWeights,
    InvalidQuantization,
    BiasScale,
    BakedReshape,
    FileOddity,
    NonFinite,
    KernelFailure,
    Saturation,
    FewLevels,
    ClippedInput,
    EndlessLoop,
    RunawayState,
    DriftingState,
    LeftoverState,
    HugeMultiplier,
    HalfPrecision,
    WrongInput,
    LostAccuracy,
    IncompleteRun,
};

/// The words of the command line: "error", "null_registration".
std::string toString(Severity severity);
std::string toString(FindingKind kind);

struct Finding {
    Severity severity = Severity::Note;
    FindingKind kind = FindingKind::FileOddity;
    /// A few words.
    std::string title;
    /// Whole sentences: what is wrong, and what to try.
    std::string message;
    std::string advice;

    int subgraph = 0;
    std::optional<int> node = {};
    /// The evidence: a tensor of that subgraph, and a flat element of it.
    std::optional<int> tensor = {};
    std::optional<int64_t> element = {};
    /// Whether the evidence exists only once the node has run.
    bool afterNode = false;
    /// For a finding from a run, the step at which the evidence shows, and the invocation.
    std::optional<int64_t> step = {};
    int64_t invocation = 0;
    /// Further nodes with the same finding, ascending.
    std::vector<NodeId> alsoAt = {};
    /// Where a check leaves it unknown, `rankFindings` fills in what the kind implies.
    Cause cause = Cause::Unknown;
    std::optional<Experiment> experiment = {};

    std::optional<NodeId> nodeId() const { return node ? std::optional(NodeId{subgraph, *node}) : std::nullopt; }
    std::optional<TensorId> tensorId() const
    {
        return tensor ? std::optional(TensorId{subgraph, *tensor}) : std::nullopt;
    }
};

using Findings = std::vector<Finding>;

/// Reads no weights, so it is quick on any file.
Findings checkFile(const Model& model, const SupportTable& support, Target target = Target::LiteRt);
/// Reads every floating-point constant.
Findings checkWeights(const Model& model, const CancelFlag& cancel = CancelFlag::never());

/// Plays the whole scenario, apart from any debugger, and then runs experiments on what looks wrong. Throws Cancelled,
/// or an Error when inputs cannot be made.
Findings checkValues(const LoadedScenario& scenario, const CancelFlag& cancel = CancelFlag::never());
/// The first node at which half precision harms the outputs. Runs only for the GPU target, or under `fp16`.
Findings checkHalfPrecision(const LoadedScenario& scenario, Target target,
                            const CancelFlag& cancel = CancelFlag::never());

struct FolderCheck {
    Findings findings;
    /// Why each file that is no input was left out.
    std::vector<std::string> skipped;
    int64_t runCount = 0;
    bool hasRandomInput = false;
};

/// Both of those, with each file of a folder as the input. The experiments take a few files, spread over the folder.
FolderCheck checkFolder(const LoadedScenario& scenario, const Path& folder, const ImageOptions& image, Target target,
                        const CancelFlag& cancel, const DataSetProgress& progress = {});

/// Makes one list for the user of what the checks returned: worst and earliest first, with the findings that share a
/// cause merged, and those that are alike folded into `alsoAt`.
Findings rankFindings(const Model& model, const std::vector<Findings>& lists);

/// "1 error, 2 warnings", or "no findings".
std::string summaryOf(const Findings& findings);

} // namespace tensorstep
