#include "core/analysis/diagnosis/accuracy_checks.h"

#include "core/analysis/causes/investigation.h"
#include "core/analysis/diagnosis/wording.h"

namespace tensorstep::diagnosis {
namespace {

FindingKind kindShowing(const causes::Explanation& explanation)
{
    if (explanation.symptom == Cause::Clipping) {
        return explanation.node ? FindingKind::Saturation : FindingKind::ClippedInput;
    }
    if (explanation.symptom == Cause::CoarseScale) {
        return FindingKind::FewLevels;
    }
    return explanation.node ? FindingKind::LostAccuracy : FindingKind::WrongInput;
}

Finding findingOf(const Model& model, const causes::Explanation& explanation, Severity severity)
{
    const int subgraph = explanation.tensor.subgraph;
    const std::string place = explanation.node ? nameOf(model, NodeId{subgraph, *explanation.node})
                                               : "the input " + nameOf(model, explanation.tensor);
    return {.severity = severity,
            .kind = kindShowing(explanation),
            .title = explanation.title,
            .message = sentence(place + ": " + explanation.clause),
            .advice = explanation.advice,
            .subgraph = subgraph,
            .node = explanation.node,
            .tensor = explanation.tensor.tensor,
            .element = explanation.element,
            .afterNode = explanation.node.has_value(),
            .step = explanation.moment.step,
            .invocation = explanation.moment.invocation,
            .cause = explanation.cause,
            .experiment = explanation.experiment};
}

Severity severityOfProven(const causes::Explanation& proven)
{
    // On data unlike any that a model was calibrated for, some range always fits badly, but none explains much.
    constexpr double kClearGainDb = 12;
    const Experiment experiment = proven.experiment.value_or(Experiment());
    const bool isVague = (proven.cause == Cause::Clipping || proven.cause == Cause::CoarseScale) &&
                         experiment.afterDb < experiment.beforeDb + kClearGainDb;
    return experiment.beforeDb < causes::kRuinedOutputsDb && !isVague ? Severity::Error : Severity::Warning;
}

Finding unexplainedLoss(const causes::Harm& harm, int subgraph)
{
    return {.severity = Severity::Warning,
            .kind = FindingKind::LostAccuracy,
            .title = "Outputs are bad, no cause proven",
            .message = fmt::format("Against the same model in float, {} has an SNR of only {}, but no one change that "
                                   "was tried brings it back.",
                                   harm.what, formatSnr(harm.snrDb)),
            .advice = "Compare with the float model over a folder of real inputs. If the error is spread over all "
                      "layers, use 16-bit activations or quantization-aware training.",
            .subgraph = subgraph};
}

} // namespace

Findings checkAccuracy(const std::vector<LoadedScenario>& samples, bool stops, const CancelFlag& cancel)
{
    std::vector<causes::Sample> trials;
    std::ranges::transform(samples, std::back_inserter(trials),
                           [](const LoadedScenario& each) { return causes::Sample{each}; });
    causes::Lab lab(std::move(trials), cancel);
    const causes::Investigation found = causes::investigate(lab, nullptr, cancel);
    const bool isRandom = lab.scenario().hasRandomInput();
    const auto judged = [&](Severity severity) {
        return !isRandom ? severity : severity == Severity::Error ? Severity::Warning : Severity::Note;
    };
    Findings findings;
    for (const causes::Explanation& each : found.proven) {
        findings.push_back(findingOf(lab.model(), each, judged(severityOfProven(each))));
    }
    for (const causes::Explanation& each : found.unproven) {
        if (each.cause == Cause::ScaleMismatch) {
            findings.push_back(findingOf(lab.model(), each, Severity::Warning));
            continue;
        }
        const bool isUntested = stops && !found.harm && each.cause != Cause::PerTensorWeights;
        Finding& finding = findings.emplace_back(
            findingOf(lab.model(), each, judged(isUntested ? Severity::Warning : Severity::Note)));
        addSentence(finding.message, isUntested ? "the run stops before the outputs, so the harm to them is not known"
                                     : each.cause == Cause::PerTensorWeights
                                         ? "only a comparison with the float model can show what that costs"
                                         : "no harm to the outputs was shown to come from it");
    }
    if (found.isUnexplained && found.harm && !isRandom) {
        findings.push_back(unexplainedLoss(*found.harm, lab.scenario().invocations.back().subgraph));
    }
    return findings;
}

} // namespace tensorstep::diagnosis
