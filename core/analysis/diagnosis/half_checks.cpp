#include "core/analysis/diagnosis/diagnosis.h"
#include "core/analysis/diagnosis/wording.h"
#include "core/analysis/half/half_fault.h"

namespace tensorstep {
namespace {

std::set<NodeId> nodesThatTheGpuRefuses(const Model& model)
{
    const TargetCheck check = checkTarget(model, Target::Gpu);
    std::set<NodeId> refused;
    for (int subgraph = 0; subgraph < std::ssize(check.nodes); ++subgraph) {
        for (int node = 0; node < std::ssize(check.nodes[subgraph]); ++node) {
            if (check.nodes[subgraph][node]) {
                refused.insert({subgraph, node});
            }
        }
    }
    return refused;
}

Finding halfFinding(const Model& model, const HalfFault& fault)
{
    const HalfEvidence& evidence = fault.evidence;
    Finding finding{
        .severity = fault.ruins ? Severity::Error : Severity::Warning,
        .kind = FindingKind::HalfPrecision,
        .title = evidence.cause == Cause::HalfOverflow ? "Overflow in half precision" : "Loss in half precision",
        .message =
            diagnosis::sentence(fmt::format("at {}, {}", diagnosis::nameOf(model, fault.node), evidence.problem)),
        .advice = evidence.advice,
        .subgraph = fault.node.subgraph,
        .node = fault.node.node};
    diagnosis::addSentence(finding.advice,
                           "to compute in float32 instead, at some cost in speed, give the GPU delegate "
                           "is_precision_loss_allowed = 0, or setPrecisionLossAllowed(false) in Java");
    if (evidence.tensor >= 0) {
        finding.tensor = evidence.tensor;
        finding.element = evidence.element;
    }
    finding.afterNode = true;
    finding.step = evidence.moment.step;
    finding.invocation = evidence.moment.invocation;
    finding.alsoAt = fault.alsoAt;
    finding.cause = evidence.cause;
    finding.experiment = fault.experiment;
    return finding;
}

} // namespace

Findings checkHalfPrecision(const LoadedScenario& scenario, Target target, const CancelFlag& cancel)
{
    const Model& model = *scenario.model();
    const bool isChosen = scenario.scenario().engine.numerics == Numerics::Fp16;
    if (target.runtime != Target::Gpu && !isChosen) {
        return {};
    }
    const std::set<NodeId> onCpu = isChosen ? std::set<NodeId>() : nodesThatTheGpuRefuses(model);
    std::optional<HalfFault> fault = findHalfFault(scenario, onCpu, cancel);
    const bool isLatent = !fault && !onCpu.empty();
    if (isLatent) {
        fault = findHalfFault(scenario, {}, cancel);
    }
    if (!fault) {
        return {};
    }
    Finding finding = halfFinding(model, *fault);
    if (isLatent) {
        finding.severity = Severity::Warning;
        diagnosis::addSentence(
            finding.message,
            "this does harm only once the GPU also takes the nodes that its delegate now leaves to the CPU");
    }
    if (scenario.scenario().hasRandomInput()) {
        finding.severity = Severity::Warning;
        diagnosis::addSentence(finding.message, "the run had random inputs, so this may not happen on real data");
    }
    return {finding};
}

} // namespace tensorstep
