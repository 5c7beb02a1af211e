#include "core/analysis/targets/registrations.h"

#include "core/base/text.h"
#include "core/flex/native/native_flex.h"
#include "core/targets/flex_alternatives.h"
#include "core/targets/litert/litert.h"
#include "core/targets/micro/micro_kernels.h"
#include "core/targets/task.h"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

namespace tensorstep {
namespace {

constexpr const char* kText = "TensorFlow Text or the TFLite Support library";
constexpr const char* kVendorRuntime = "LiteRT's dispatch library for the NPU that the model was compiled for";

/// By the start of a custom operator's name.
constexpr std::array<std::pair<const char*, const char*>, 14> kProviders{{
    {"edgetpu", "The Edge TPU delegate (libedgetpu): the model was compiled for Coral"},
    {"ethos-u", "Arm's Ethos-U kernel for TFLite Micro: the model was compiled by Vela"},
    {"Signal", "TFLite Micro's signal library"},
    {"DISPATCH_OP", kVendorRuntime},
    {"MTK", "MediaTek's Neuron delegate"},
    {"Neutron", "NXP's Neutron delegate"},
    {"XC_", "XMOS's kernels: the model was compiled by xformer"},
    {"Lce", "Larq Compute Engine"},
    {"Addons>", "TensorFlow Addons"},
    {"tftext:", kText},
    {"TFText>", kText},
    {"TFSentencepiece", kText},
    {"RaggedTensorToTensor", kText},
    {"validation/", "LiteRT's mini-benchmark"},
}};

std::string likelyProvider(const OperatorCode& code)
{
    const std::string& name = code.customName;
    if (code.op != Op::Custom || name.empty()) {
        return {};
    }
    if (code.isFlex()) {
        const bool isText = name.find("Tokenize") != std::string::npos ||
                            name.find("Sentencepiece") != std::string::npos || name.find("TFText") != std::string::npos;
        return isText ? "TensorFlow Text, through the Flex delegate" : "TensorFlow, through the Flex delegate";
    }
    if (stockKindOf(code) == StockKind::Custom) {
        return "LiteRT itself";
    }
    const std::string_view registerer = targets::optionalRegistererOf(name);
    const std::string optional = registerer.empty() ? "" : fmt::format("LiteRT's optional kernels ({})", registerer);
    const std::string orOptional = optional.empty() ? "" : ", or " + optional;
    for (const auto& [prefix, provider] : kProviders) {
        if (name.starts_with(prefix)) {
            return provider + orOptional;
        }
    }
    if (targets::isMediaPipeOperator(code)) {
        return "MediaPipe's op resolver" + orOptional;
    }
    if (const targets::MicroKernel* kernel = targets::microKernelOf(code)) {
        return fmt::format("TFLite Micro ({})", kernel->method);
    }
    return optional.empty() ? "Unknown: probably the model's author, who converted with allow_custom_ops" : optional;
}

std::string workaroundFor(const OperatorGroup& group)
{
    const std::string supply = "supply its outputs (--set).";
    if (!group.nodeDefProblem.empty()) {
        return "Convert the model again, or " + supply;
    }
    switch (group.support.cause) {
    case NullCause::None: return {};
    case NullCause::Flex: return "Run it in a TensorFlow library that has the operator (--flex auto), or " + supply;
    case NullCause::UnresolvedCustom: return "Load a plugin with its kernel (--plugin), or " + supply;
    default: return "Run up to it, then " + supply;
    }
}

std::string nodeDefProblemOf(const Model& model, NodeId id)
{
    if (!model.codeOf(id).isFlex()) {
        return {};
    }
    try {
        const NodeDef def = decodeNodeDef(model.at(id).customOptions);
        const std::vector<std::string> missing = missingAttributes(def);
        return missing.empty() ? "" : lacksAttributes(def, missing);
    } catch (const Error& error) {
        return error.what();
    }
}

std::vector<OperatorGroup> groupNodes(const Model& model, const SupportTable& support, Target target,
                                      const TargetCheck& check, int first, int end)
{
    std::vector<OperatorGroup> groups;
    std::map<std::tuple<Op, std::string, int, Runner, std::string>, size_t> indexOf;
    for (NodeId id{first}; id.subgraph < end; ++id.subgraph) {
        for (id.node = 0; model.contains(id); ++id.node) {
            OperatorGroup group{model.codeOf(id), support.at(id.subgraph).at(id.node), nodeDefProblemOf(model, id),
                                check.nodes[id.subgraph][id.node]};
            group.isRefused = group.refusal && failsCheck(target, *group.refusal);
            const std::string fate =
                group.support.reason + group.nodeDefProblem + (group.refusal ? group.refusal->reason : "");
            const auto [entry, isNew] = indexOf.try_emplace(
                {group.code.op, group.code.customName, group.code.version, group.support.runner, fate}, groups.size());
            if (isNew) {
                group.provider = likelyProvider(group.code);
                group.workaround = workaroundFor(group);
                const std::string way = group.code.isFlex() ? targets::builtinWayFor(model, id) : "";
                if (group.refusal && !way.empty()) {
                    group.refusal->remedy = fmt::format("{} Otherwise: {}", way, group.refusal->remedy);
                }
                groups.push_back(std::move(group));
            }
            groups[entry->second].nodes.push_back(id);
        }
    }
    std::ranges::stable_sort(groups, {}, [](const OperatorGroup& group) {
        return std::tuple(group.workaround.empty(), !group.isRefused, !group.hasProblem(), !group.refusal,
                          group.support.stock == StockKind::Builtin);
    });
    return groups;
}

RegistrationCounts countNodes(const std::vector<OperatorGroup>& groups)
{
    RegistrationCounts counts;
    const std::array byStockKind{&counts.builtin, &counts.custom, &counts.flex, &counts.unresolved};
    for (const OperatorGroup& group : groups) {
        const int64_t nodes = std::ssize(group.nodes);
        counts.nodes += nodes;
        *byStockKind[static_cast<size_t>(group.support.stock)] += nodes;
        counts.null += group.support.isNull() ? nodes : 0;
        counts.refused += group.isRefused ? nodes : 0;
        counts.differing += group.refusal && group.refusal->effect == Refusal::Effect::Differs ? nodes : 0;
    }
    return counts;
}

Explanation withoutEmpty(Explanation paragraphs)
{
    std::erase_if(paragraphs, [](const auto& paragraph) { return paragraph.second.empty(); });
    return paragraphs;
}

} // namespace

std::string OperatorGroup::reason() const
{
    if (support.isNull()) {
        return support.reason;
    }
    return nodeDefProblem.empty() && refusal ? refusal->reason : nodeDefProblem;
}

bool OperatorGroup::hasProblem() const
{
    return support.isNull() || !nodeDefProblem.empty() || isRefused ||
           (refusal && refusal->effect != Refusal::Effect::FallsBack);
}

std::string OperatorGroup::fate() const
{
    if (!refusal || isRefused) {
        return isRefused ? "refuses" : "takes";
    }
    if (refusal->effect == Refusal::Effect::FallsBack) {
        return "leaves";
    }
    return refusal->effect == Refusal::Effect::Differs ? "differs" : "limited";
}

bool RegistrationReport::refusesModel() const
{
    return std::ranges::any_of(modelRefusals, &Refusal::stopsModel);
}

bool RegistrationReport::targetRefuses() const
{
    return counts.refused > 0 || !blockingCodes.empty() || refusesModel();
}

std::string RegistrationReport::delegateName() const
{
    if (target == Target::Gpu) {
        return "GPU";
    }
    return target == Target::Xnnpack ? "XNNPACK" : "";
}

SupportTable supportTableOf(const Model& model, const Resolver& resolver)
{
    SupportTable table(model.subgraphs.size());
    for (NodeId id; id.subgraph < std::ssize(table); ++id.subgraph) {
        for (id.node = 0; model.contains(id); ++id.node) {
            table[id.subgraph].push_back(resolver.resolve(model, id).support);
        }
    }
    return table;
}

RegistrationReport registrationReport(const Model& model, const SupportTable& support, Target target,
                                      std::optional<int> onlySubgraph)
{
    const int first = onlySubgraph.value_or(0);
    const int end = onlySubgraph ? first + 1 : static_cast<int>(model.subgraphs.size());
    TargetCheck check = checkTarget(model, target);
    RegistrationReport report{.target = target,
                              .groups = groupNodes(model, support, target, check, first, end),
                              .blockingCodes = std::move(check.blockingCodes),
                              .modelRefusals = std::move(check.ofModel),
                              .delegatePartitions = std::move(check.partitions)};
    report.counts = countNodes(report.groups);
    for (int subgraph = first; subgraph < end; ++subgraph) {
        std::ranges::move(flexPartitions(model, subgraph), std::back_inserter(report.flexPartitions));
    }
    std::erase_if(report.delegatePartitions,
                  [&](const Partition& each) { return each.subgraph < first || each.subgraph >= end; });
    for (const DelegatePartition& each : report.delegatePartitions) {
        report.counts.delegated += each.isDelegated ? std::ssize(each.nodes) : 0;
    }
    return report;
}

std::string toString(const RegistrationCounts& counts)
{
    return fmt::format("{}: {} builtin, {} custom, {} Flex, {} unresolved; {} null", countOf(counts.nodes, "node"),
                       formatCount(counts.builtin), formatCount(counts.custom), formatCount(counts.flex),
                       formatCount(counts.unresolved), formatCount(counts.null));
}

std::string targetVerdict(const RegistrationReport& report)
{
    const int64_t codes = std::ssize(report.blockingCodes);
    const RegistrationCounts& counts = report.counts;
    std::string verdict = titleOf(report.target) + " refuses ";
    if (report.refusesModel()) {
        verdict += counts.refused > 0 ? "the model and " + countOf(counts.refused, "node") : "the model";
    } else {
        verdict += countOf(counts.refused, "node");
    }
    verdict += codes > 0 ? " and " + countOf(codes, "unused operator code") : "";
    verdict += counts.differing > 0 ? ", and computes another result for " + countOf(counts.differing, "node") : "";
    if (!report.delegateName().empty()) {
        const int64_t partitions = std::ranges::count(report.delegatePartitions, true, &DelegatePartition::isDelegated);
        verdict += fmt::format("; it takes {} of {}, in {}", formatCount(counts.delegated),
                               countOf(counts.nodes, "node"), countOf(partitions, "partition"));
    }
    return verdict;
}

Explanation explain(const OperatorGroup& group)
{
    const std::string reason = group.reason();
    const Refusal refusal = group.refusal.value_or(Refusal());
    return withoutEmpty({{"Reason", reason},
                         {"NodeDef", group.nodeDefProblem != reason ? group.nodeDefProblem : ""},
                         {"Target", refusal.reason != reason ? refusal.reason : ""},
                         {"Stock error", refusal.error},
                         {"Provider", group.provider},
                         {"Remedy", refusal.remedy}});
}

Explanation explain(const Refusal& refusal)
{
    return withoutEmpty({{"Reason", refusal.reason}, {"Stock error", refusal.error}, {"Remedy", refusal.remedy}});
}

std::string indexList(std::span<const int> ascending)
{
    constexpr int kShownRuns = 12;
    std::string text;
    size_t first = 0;
    for (int run = 0; first < ascending.size() && run < kShownRuns; ++run) {
        size_t last = first;
        while (last + 1 < ascending.size() && ascending[last + 1] == ascending[last] + 1) {
            ++last;
        }
        last = last == first + 1 ? first : last;
        text += fmt::format("{}{}", run > 0 ? ", " : "", ascending[first]);
        text += last > first ? fmt::format("-{}", ascending[last]) : "";
        first = last + 1;
    }
    if (first < ascending.size()) {
        text += fmt::format(" and {} more", ascending.size() - first);
    }
    return text.empty() ? "none" : text;
}

std::string nodeList(std::span<const NodeId> ascending)
{
    constexpr size_t kShownSubgraphs = 4;
    std::map<int, std::vector<int>> bySubgraph;
    for (const NodeId id : ascending) {
        bySubgraph[id.subgraph].push_back(id.node);
    }
    std::string text;
    size_t shown = 0;
    for (const auto& [subgraph, nodes] : bySubgraph) {
        if (shown++ == kShownSubgraphs) {
            return text +
                   fmt::format("; and in {}", countOf(std::ssize(bySubgraph) - kShownSubgraphs, "more subgraph"));
        }
        text += (text.empty() ? "" : "; ") + indexList(nodes) +
                (subgraph > 0 ? fmt::format(" in subgraph {}", subgraph) : "");
    }
    return text;
}

} // namespace tensorstep
