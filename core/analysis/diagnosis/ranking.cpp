#include "core/analysis/diagnosis/diagnosis.h"

#include "core/analysis/diagnosis/wording.h"

#include <array>
#include <tuple>

namespace tensorstep {
namespace {

/// Findings from a run differ in their numbers, so a few of each sort stay apart.
constexpr int kSeparateValueFindings = 3;

/// A failure that a check of the file has foreseen, and explains better.
bool foresees(const Finding& cause, const Finding& failure)
{
    if (cause.kind == FindingKind::NodeOrder || cause.kind == FindingKind::UnwrittenTensor ||
        cause.kind == FindingKind::MissingWeights) {
        return cause.tensor && cause.tensorId() == failure.tensorId();
    }
    return (cause.kind == FindingKind::DamagedNodeDef || cause.cause == Cause::InvalidModel) &&
           cause.nodeId() == failure.nodeId();
}

/// Takes saturation into the finding about that node's bias, which is its cause.
bool explainsSaturation(Finding& bias, const Finding& saturation)
{
    if (bias.kind != FindingKind::BiasScale || saturation.kind != FindingKind::Saturation ||
        bias.nodeId() != saturation.nodeId()) {
        return false;
    }
    bias.severity = std::min(bias.severity, saturation.severity);
    bias.experiment = saturation.experiment;
    bias.step = saturation.step;
    bias.invocation = saturation.invocation;
    diagnosis::addSentence(bias.message, "in the run, the node's output saturates");
    return true;
}

/// Takes `other` into `finding`, if a run has shown the same thing or its cause.
bool absorbs(const Model& model, Finding& finding, const Finding& other)
{
    if (finding.kind == other.kind) {
        return (finding.kind == FindingKind::BakedReshape && finding.nodeId() == other.nodeId()) ||
               (finding.kind == FindingKind::NonFiniteWeights && finding.tensorId() == other.tensorId());
    }
    const std::optional<NodeId> reader = other.nodeId();
    const bool blamesScale = finding.kind == FindingKind::Saturation || finding.kind == FindingKind::FewLevels;
    if (finding.cause == Cause::ScaleMismatch && other.kind == FindingKind::BiasScale && finding.nodeId() == reader) {
        return true;
    }
    if (!(blamesScale || finding.cause == Cause::ScaleMismatch) || finding.severity == Severity::Note ||
        other.kind != FindingKind::BiasScale || !reader ||
        finding.tensorId() != TensorId{reader->subgraph, model.at(*reader).inputs[0]}) {
        return false;
    }
    if (finding.kind == FindingKind::LostAccuracy && !finding.experiment) {
        return true;
    }
    // Two independent signs of one wrong scale.
    finding.severity = Severity::Error;
    diagnosis::addSentence(finding.message, fmt::format("the bias of {}, which reads it, was made for another scale",
                                                        diagnosis::nameOf(model, *reader)));
    return true;
}

Findings withoutRepeatedCauses(const Model& model, const std::vector<Findings>& lists)
{
    Findings ofRun;
    Findings ofFile;
    for (const Findings& list : lists) {
        std::ranges::partition_copy(list, std::back_inserter(ofRun), std::back_inserter(ofFile),
                                    [](const Finding& finding) { return finding.step.has_value(); });
    }
    std::erase_if(ofRun, [&](const Finding& failure) {
        return failure.kind == FindingKind::KernelFailure &&
               std::ranges::any_of(ofFile, [&](const Finding& cause) { return foresees(cause, failure); });
    });
    std::erase_if(ofRun, [&](const Finding& effect) {
        return std::ranges::any_of(ofFile, [&](Finding& cause) { return explainsSaturation(cause, effect); });
    });
    std::erase_if(ofFile, [&](const Finding& other) {
        return std::ranges::any_of(ofRun, [&](Finding& finding) { return absorbs(model, finding, other); });
    });
    std::ranges::move(ofFile, std::back_inserter(ofRun));
    return ofRun;
}

Cause impliedCause(FindingKind kind)
{
    switch (kind) {
    case FindingKind::NonFinite: return Cause::NonFinite;
    case FindingKind::Saturation:
    case FindingKind::ClippedInput: return Cause::Clipping;
    case FindingKind::FewLevels: return Cause::CoarseScale;
    case FindingKind::BiasScale: return Cause::ScaleMismatch;
    case FindingKind::MissingWeights:
    case FindingKind::NonFiniteWeights: return Cause::Weights;
    case FindingKind::DamagedNodeDef:
    case FindingKind::InvalidQuantization: return Cause::InvalidModel;
    default: return Cause::Unknown;
    }
}

/// What an experiment proved goes before its symptoms. What a run found happened before whatever stopped it, so it
/// comes first.
auto rankOf(const Finding& finding)
{
    return std::tuple(finding.severity, !finding.experiment,
                      !finding.step || finding.kind == FindingKind::IncompleteRun, finding.invocation, finding.step,
                      !finding.node, finding.subgraph, finding.node);
}

Findings folded(Findings sorted)
{
    struct Sort {
        int kept = 0;
        size_t last = 0;
    };
    std::map<std::tuple<Severity, FindingKind, std::string>, Sort> sorts;
    Findings kept;
    for (Finding& finding : sorted) {
        const std::optional<NodeId> node = finding.nodeId();
        Sort& sort = sorts[{finding.severity, finding.kind, finding.title}];
        if (node && sort.kept >= (finding.step ? kSeparateValueFindings : 1)) {
            std::vector<NodeId>& others = kept[sort.last].alsoAt;
            others.push_back(*node);
            others.insert(others.end(), finding.alsoAt.begin(), finding.alsoAt.end());
        } else {
            sort = {sort.kept + 1, kept.size()};
            kept.push_back(std::move(finding));
        }
    }
    for (Finding& finding : kept) {
        std::ranges::sort(finding.alsoAt);
        finding.alsoAt.erase(std::unique(finding.alsoAt.begin(), finding.alsoAt.end()), finding.alsoAt.end());
        std::erase(finding.alsoAt, finding.nodeId());
    }
    return kept;
}

} // namespace

std::string toString(Severity severity)
{
    constexpr std::array kNames{"error", "warning", "note"};
    return kNames.at(static_cast<size_t>(severity));
}

std::string toString(FindingKind kind)
{
    constexpr std::array kNames{"null_registration",    "flex",
                                "damaged_node_def",     "target_refusal",
                                "node_order",           "unwritten_tensor",
                                "missing_weights",      "non_finite_weights",
                                "invalid_quantization", "bias_scale",
                                "baked_reshape",        "file_oddity",
                                "non_finite",           "kernel_failure",
                                "saturation",           "few_levels",
                                "clipped_input",        "endless_loop",
                                "runaway_state",        "drifting_state",
                                "leftover_state",       "huge_multiplier",
                                "half_precision",       "wrong_input",
                                "lost_accuracy",        "incomplete_run"};
    static_assert(kNames.size() == static_cast<size_t>(FindingKind::IncompleteRun) + 1);
    return kNames.at(static_cast<size_t>(kind));
}

Findings rankFindings(const Model& model, const std::vector<Findings>& lists)
{
    Findings findings = withoutRepeatedCauses(model, lists);
    for (Finding& finding : findings) {
        finding.cause = finding.cause == Cause::Unknown ? impliedCause(finding.kind) : finding.cause;
    }
    std::ranges::stable_sort(findings, {}, rankOf);
    return folded(std::move(findings));
}

std::string summaryOf(const Findings& findings)
{
    std::string text;
    for (const Severity severity : {Severity::Error, Severity::Warning, Severity::Note}) {
        if (const int64_t count = std::ranges::count(findings, severity, &Finding::severity); count > 0) {
            text += (text.empty() ? "" : ", ") + countOf(count, toString(severity));
        }
    }
    return text.empty() ? "no findings" : text;
}

} // namespace tensorstep
