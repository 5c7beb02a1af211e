#include "core/analysis/diagnosis/file_checks.h"
#include "core/analysis/diagnosis/wording.h"
#include "core/analysis/targets/registrations.h"

namespace tensorstep::diagnosis {
namespace {

void addRefusal(Finding& finding, const Refusal& refusal)
{
    if (!refusal.error.empty()) {
        finding.message += " It prints: " + refusal.error.substr(0, refusal.error.find('\n'));
    }
    if (refusal.tensor) {
        finding.subgraph = refusal.tensor->subgraph;
        finding.tensor = refusal.tensor->tensor;
    }
    finding.cause = refusal.effect == Refusal::Effect::Invalid ? Cause::InvalidModel : Cause::Unknown;
}

void describeRefusedNodes(const std::string& node, const OperatorGroup& group, Target target, Finding& finding)
{
    const Refusal& refusal = *group.refusal;
    const std::string name = group.code.name();
    // LiteRT takes these once the application adds a delegate or kernel.
    const bool remediable =
        target != Target::Micro && group.code.op == Op::Custom && refusal.effect == Refusal::Effect::Missing;
    const bool differs = refusal.effect == Refusal::Effect::Differs;
    finding.severity = refusal.stopsModel() && !remediable ? Severity::Error : Severity::Warning;
    finding.kind = group.code.isFlex() ? FindingKind::Flex : FindingKind::TargetRefusal;
    if (group.code.isFlex()) {
        finding.title = "Flex operator " + name;
    } else {
        finding.title =
            fmt::format("{} {} {}", name, differs ? "computes another result on" : "is refused by", titleOf(target));
    }
    finding.message = sentence(refusal.effect == Refusal::Effect::Invalid || differs
                                   ? fmt::format("at {}, {}", node, refusal.reason)
                                   : fmt::format("{} runs here, but {}", node, refusal.reason));
    if (refusal.effect == Refusal::Effect::Invalid) {
        addRefusal(finding, refusal);
    }
}

Finding registrationFinding(const Model& model, const OperatorGroup& group, Target target)
{
    const NodeId first = group.nodes.front();
    const std::string node = nameOf(model, first);
    const std::string name = group.code.name();
    Finding finding{.severity = Severity::Error,
                    .subgraph = first.subgraph,
                    .node = first.node,
                    .alsoAt = {group.nodes.begin() + 1, group.nodes.end()}};
    if (!group.nodeDefProblem.empty()) {
        finding.kind = FindingKind::DamagedNodeDef;
        finding.title = "Damaged NodeDef of " + name;
        finding.message = sentence(fmt::format("TensorFlow would reject {}: {}", node, group.nodeDefProblem));
    } else if (group.support.isNull() && !(group.refusal && group.refusal->effect == Refusal::Effect::Invalid)) {
        finding.kind = FindingKind::NullRegistration;
        finding.title = "No kernel for " + name;
        finding.message = sentence(fmt::format("{} has a null registration: {}", node, group.support.reason));
        addSentence(finding.message, group.provider.empty() ? "" : "Provider: " + group.provider);
    } else {
        describeRefusedNodes(node, group, target, finding);
    }
    addSentence(finding.advice, group.refusal ? group.refusal->remedy : "");
    addSentence(finding.advice, group.workaround.empty() ? "" : "To go on here: " + group.workaround);
    return finding;
}

Finding modelFinding(const Refusal& refusal, Target target)
{
    Finding finding{refusal.stopsModel() ? Severity::Error : Severity::Warning, FindingKind::TargetRefusal,
                    refusal.node           ? "A dynamic tensor stops " + titleOf(target)
                    : refusal.stopsModel() ? "The model is refused by " + titleOf(target)
                                           : "Not every library takes the model",
                    sentence(refusal.reason), refusal.remedy};
    addRefusal(finding, refusal);
    if (refusal.node) {
        finding.subgraph = refusal.node->subgraph;
        finding.node = refusal.node->node;
    }
    return finding;
}

} // namespace

void checkRegistrations(const Model& model, const SupportTable& support, Target target, Findings& findings)
{
    const RegistrationReport report = registrationReport(model, support, target);
    for (const OperatorGroup& group : report.groups) {
        if (group.hasProblem()) {
            findings.push_back(registrationFinding(model, group, target));
        }
    }
    for (const BlockingCode& unused : report.blockingCodes) {
        findings.push_back({Severity::Error, FindingKind::TargetRefusal, "Unused operator code " + unused.code.name(),
                            sentence(unused.refusal.reason), unused.refusal.remedy});
    }
    for (const Refusal& refusal : report.modelRefusals) {
        findings.push_back(modelFinding(refusal, target));
    }
}

} // namespace tensorstep::diagnosis
