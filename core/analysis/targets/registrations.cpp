#include "core/analysis/targets/registrations.h"

#include "core/analysis/targets/tables.h"
#include "core/base/text.h"
#include "core/flex/native/native_flex.h"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

namespace tensorstep {
namespace {

constexpr const char* kMediaPipe = "MediaPipe's op resolver";
constexpr const char* kText = "TensorFlow Text or the TFLite Support library";
constexpr const char* kVendorRuntime = "LiteRT's dispatch library for the NPU that the model was compiled for";

/// By the start of a custom operator's name.
constexpr std::array<std::pair<const char*, const char*>, 24> kProviders{{
    {"edgetpu", "The Edge TPU delegate (libedgetpu): the model was compiled for Coral"},
    {"ethos-u", "Arm's Ethos-U kernel for TFLite Micro: the model was compiled by Vela"},
    {"Signal", "TFLite Micro's signal library"},
    {"DISPATCH_OP", kVendorRuntime},
    {"MTK", "MediaTek's Neuron delegate"},
    {"Neutron", "NXP's Neutron delegate"},
    {"XC_", "XMOS's kernels: the model was compiled by xformer"},
    {"Lce", "Larq Compute Engine"},
    {"Addons>", "TensorFlow Addons"},
    {"Convolution2DTransposeBias", kMediaPipe},
    {"MaxPoolingWithArgmax2D", kMediaPipe},
    {"MaxUnpooling2D", kMediaPipe},
    {"Resampler", kMediaPipe},
    {"TransformLandmarks", kMediaPipe},
    {"TransformTensor", kMediaPipe},
    {"Landmarks2TransformMatrix", kMediaPipe},
    {"RoIToTransformMatrix", kMediaPipe},
    {"NGramHash", kMediaPipe},
    {"KmeansEmbeddingLookup", kMediaPipe},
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
    const std::string_view registerer = optionalRegistererOf(name);
    const std::string optional = registerer.empty() ? "" : fmt::format("LiteRT's optional kernels ({})", registerer);
    for (const auto& [prefix, provider] : kProviders) {
        if (name.starts_with(prefix)) {
            return provider + (optional.empty() ? "" : ", or " + optional);
        }
    }
    if (!microMethodOf(code).empty()) {
        return fmt::format("TFLite Micro ({})", microMethodOf(code));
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

std::vector<OperatorGroup> groupNodes(const Model& model, const SupportTable& support, Target target, int first,
                                      int end)
{
    std::vector<OperatorGroup> groups;
    std::map<std::tuple<Op, std::string, int, Runner, std::string>, size_t> indexOf;
    for (NodeId id{first}; id.subgraph < end; ++id.subgraph) {
        for (id.node = 0; model.contains(id); ++id.node) {
            OperatorGroup group{model.codeOf(id), support.at(id.subgraph).at(id.node), nodeDefProblemOf(model, id),
                                refusalOf(model, id, target)};
            const std::string fate =
                group.support.reason + group.nodeDefProblem + (group.refusal ? group.refusal->reason : "");
            const auto [entry, isNew] = indexOf.try_emplace(
                {group.code.op, group.code.customName, group.code.version, group.support.runner, fate}, groups.size());
            if (isNew) {
                group.provider = likelyProvider(group.code);
                group.workaround = workaroundFor(group);
                groups.push_back(std::move(group));
            }
            groups[entry->second].nodes.push_back(id);
        }
    }
    std::ranges::stable_sort(groups, {}, [](const OperatorGroup& group) {
        return std::tuple(group.workaround.empty(), !group.refusal, group.support.stock == StockKind::Builtin);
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
        counts.refused += group.refusal ? nodes : 0;
    }
    return counts;
}

std::vector<BlockingCode> blockingCodesOf(const Model& model)
{
    std::vector<bool> used(model.operatorCodes.size());
    for (const Subgraph& subgraph : model.subgraphs) {
        for (const Operator& op : subgraph.operators) {
            used[op.code] = true;
        }
    }
    std::vector<BlockingCode> blocking;
    for (int index = 0; index < std::ssize(used); ++index) {
        const OperatorCode& code = model.operatorCodes[index];
        if (std::optional<Refusal> refusal = used[index] ? std::nullopt : loadingRefusalOf(code)) {
            refusal->reason += "; no node uses it, but every operator code is resolved while loading";
            refusal->remedy = "Remove the unused entry from operator_codes, or update the runtime.";
            blocking.push_back({index, code, *refusal});
        }
    }
    return blocking;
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

std::vector<bool> RegistrationReport::gpuPartitionsTaken() const
{
    std::map<int, size_t> largest;
    for (size_t index = 0; index < gpuPartitions.size(); ++index) {
        size_t& best = largest.try_emplace(gpuPartitions[index].subgraph, index).first->second;
        best = gpuPartitions[index].nodes.size() > gpuPartitions[best].nodes.size() ? index : best;
    }
    std::vector<bool> taken(gpuPartitions.size());
    for (const auto& [subgraph, index] : largest) {
        taken[index] = true;
    }
    return taken;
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
    RegistrationReport report{.target = target, .groups = groupNodes(model, support, target, first, end)};
    report.counts = countNodes(report.groups);
    if (target != Target::Micro) {
        report.blockingCodes = blockingCodesOf(model);
    }
    for (int subgraph = first; subgraph < end; ++subgraph) {
        std::ranges::move(flexPartitions(model, subgraph), std::back_inserter(report.flexPartitions));
        if (target == Target::Gpu) {
            const auto isTaken = [&](int node) { return !refusalOf(model, {subgraph, node}, target); };
            std::ranges::move(delegatePartitions(model, subgraph, isTaken), std::back_inserter(report.gpuPartitions));
        }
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
    return fmt::format("{} refuses {}{}", titleOf(report.target), countOf(report.counts.refused, "node"),
                       codes > 0 ? " and " + countOf(codes, "unused operator code") : "");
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

Explanation explain(const BlockingCode& unused)
{
    return {
        {"Reason", unused.refusal.reason}, {"Stock error", unused.refusal.error}, {"Remedy", unused.refusal.remedy}};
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
