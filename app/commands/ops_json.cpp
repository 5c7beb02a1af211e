#include "app/commands/ops_json.h"

#include "core/flex/custom_options.h"
#include "core/flex/proto/node_def.h"

#include <map>

namespace tensorstep::app {
namespace {

struct ItemJson {
    Json operator()(float value) const { return jsonNumber(value); }
    Json operator()(TfType type) const { return toString(type); }
    Json operator()(const PartialShape& shape) const
    {
        return shape.rankIsKnown ? Json(std::vector<int64_t>(shape.extents)) : Json();
    }
    Json operator()(const AttributeSummary& summary) const { return summary.text; }
    Json operator()(const auto& value) const { return value; }
};

Json attributeJson(const Attribute& attribute)
{
    Json items = Json::array();
    for (const Attribute::Item& item : attribute.items) {
        items.push_back(std::visit(ItemJson(), item));
    }
    return attribute.isList ? items : items.empty() ? Json() : items[0];
}

Json flexJson(const Model& model, NodeId id)
{
    constexpr std::string_view kPrefix = "Flex";
    Json flex{{"op", model.codeOf(id).customName.substr(kPrefix.size())}, {"attrs", Json::object()}};
    try {
        const NodeDef def = decodeNodeDef(model.at(id).customOptions);
        flex["op"] = def.op;
        for (const Attribute& attribute : def.attributes) {
            flex["attrs"][attribute.name] = attributeJson(attribute);
        }
    } catch (const Error& error) {
        flex["error"] = error.what();
    }
    return flex;
}

Json nameJson(const OperatorCode& code)
{
    return code.op == Op::Custom && !code.customName.empty() ? code.customName : code.name();
}

Json nodeJson(const Model& model, NodeId id, const OperatorGroup& group)
{
    Json node{{"subgraph", id.subgraph},
              {"node", id.node},
              {"op", nameJson(group.code)},
              {"version", group.code.version},
              {"registration", toString(group.support.stock)},
              {"runner", toString(group.support.runner)},
              {"reason", group.reason()},
              {"refused", group.isRefused},
              {"fate", group.fate()},
              {"flex", group.code.isFlex() ? flexJson(model, id) : Json()}};
    if (group.code.op == Op::Custom && !group.code.isFlex()) {
        Json& options = node["custom_options"] = Json::object();
        for (const CustomOptionsView::Row& row : describeCustomOptions(model, id).rows) {
            options[row.name] = row.value;
        }
    }
    return node;
}

Json groupJson(const OperatorGroup& group)
{
    Json nodes = Json::array();
    for (const NodeId id : group.nodes) {
        nodes.push_back({{"subgraph", id.subgraph}, {"node", id.node}});
    }
    const Refusal refusal = group.refusal.value_or(Refusal());
    return {{"op", nameJson(group.code)},
            {"version", group.code.version},
            {"registration", toString(group.support.stock)},
            {"runner", toString(group.support.runner)},
            {"reason", group.reason()},
            {"fate", group.fate()},
            {"refusal", refusal.reason},
            {"stock_error", refusal.error},
            {"provider", group.provider},
            {"remedy", refusal.remedy},
            {"workaround", group.workaround},
            {"nodes", std::move(nodes)}};
}

Json partitionJson(const Partition& each)
{
    return {{"subgraph", each.subgraph}, {"nodes", each.nodes}, {"inputs", each.inputs}, {"outputs", each.outputs}};
}

Json modelRefusalsJson(const std::vector<Refusal>& refusals)
{
    Json list = Json::array();
    for (const Refusal& refusal : refusals) {
        list.push_back({{"refused", refusal.stopsModel()},
                        {"reason", refusal.reason},
                        {"stock_error", refusal.error},
                        {"remedy", refusal.remedy}});
    }
    return list;
}

Json blockingCodesJson(const std::vector<BlockingCode>& codes)
{
    Json list = Json::array();
    for (const BlockingCode& unused : codes) {
        list.push_back({{"index", unused.index},
                        {"op", nameJson(unused.code)},
                        {"version", unused.code.version},
                        {"reason", unused.refusal.reason},
                        {"stock_error", unused.refusal.error},
                        {"remedy", unused.refusal.remedy}});
    }
    return list;
}

} // namespace

Json registrationsJson(const Model& model, const RegistrationReport& report)
{
    std::map<NodeId, const OperatorGroup*> groupOf;
    Json groups = Json::array();
    for (const OperatorGroup& group : report.groups) {
        groups.push_back(groupJson(group));
        for (const NodeId id : group.nodes) {
            groupOf[id] = &group;
        }
    }
    Json nodes = Json::array();
    for (const auto& [id, group] : groupOf) {
        nodes.push_back(nodeJson(model, id, *group));
    }
    Json flexPartitions = Json::array();
    std::ranges::transform(report.flexPartitions, std::back_inserter(flexPartitions), partitionJson);
    Json document{{"target", toString(report.target)},
                  {"refused", report.counts.refused},
                  {"verdict", targetVerdict(report)},
                  {"not_checked", blindSpotsOf(report.target)},
                  {"unused_codes", blockingCodesJson(report.blockingCodes)},
                  {"model_refusals", modelRefusalsJson(report.modelRefusals)},
                  {"flex_partitions", std::move(flexPartitions)}};
    if (!report.delegateName().empty()) {
        Json& partitions = document[toString(report.target) + "_partitions"] = Json::array();
        for (const DelegatePartition& each : report.delegatePartitions) {
            partitions.emplace_back(partitionJson(each))["delegated"] = each.isDelegated;
        }
    }
    document["operators"] = std::move(groups);
    document["nodes"] = std::move(nodes);
    return document;
}

} // namespace tensorstep::app
