#include "core/analysis/profile/profile.h"

#include "core/analysis/flow/schedule.h"
#include "core/io/csv.h"
#include "core/io/json_stream.h"
#include "core/platform/atomic_file.h"

#include <algorithm>
#include <map>

namespace tensorstep {
namespace {

ProfileRow rowOf(const NodeTiming& node)
{
    const auto times = static_cast<double>(std::max<int64_t>(node.calls, 1));
    return {node.id,
            1,
            node.calls,
            times * static_cast<double>(node.cost.macs),
            static_cast<double>(node.cost.parameters),
            times * static_cast<double>(node.cost.bytesMoved()),
            node.milliseconds};
}

Profile profileOf(const Model& model, int entry, const std::vector<NodeTiming>& nodes)
{
    Profile profile{.entry = entry};
    std::map<std::string, ProfileRow> byName;
    std::vector<std::vector<bool>> counted(model.subgraphs.size());
    double parameters = 0;
    for (const NodeTiming& node : nodes) {
        const ProfileRow& row = profile.nodes.emplace_back(rowOf(node));
        byName[model.codeOf(node.id).name()].add(row);
        profile.total.add(row);
        const std::vector<TensorInfo>& tensors = model.subgraphs[node.id.subgraph].tensors;
        std::vector<bool>& seen = counted[node.id.subgraph];
        seen.resize(tensors.size());
        for (const int tensor : model.at(node.id).inputs) {
            if (tensor >= 0 && !seen[tensor] && tensors[tensor].isConstant()) {
                seen[tensor] = true;
                parameters += static_cast<double>(tensors[tensor].shape.count());
            }
        }
    }
    profile.total.parameters = parameters;
    for (const auto& [name, row] : byName) {
        profile.operators.push_back(row);
    }
    std::ranges::stable_sort(profile.operators, std::greater(),
                             [](const ProfileRow& row) { return std::pair(row.milliseconds, row.macs); });
    return profile;
}

void writeTraceEvent(JsonStream& json, const Model& model, const ProfileRow& row, int64_t begin, int64_t end)
{
    json.beginObject(true);
    json.field("name", model.codeOf(row.id).name());
    json.field("cat", "node");
    json.field("ph", "X");
    json.field("pid", 1);
    json.field("tid", 1);
    json.field("ts", static_cast<double>(begin) / 1e3);
    json.field("dur", static_cast<double>(end - begin) / 1e3);
    json.key("args");
    json.beginObject();
    json.field("subgraph", row.id.subgraph);
    json.field("node", row.id.node);
    json.field("calls", row.calls);
    json.field("macs", row.macs);
    json.field("bytes", row.bytesMoved);
    json.end();
    json.end();
}

void writeProcessName(JsonStream& json)
{
    json.beginObject(true);
    json.field("name", "process_name");
    json.field("ph", "M");
    json.field("pid", 1);
    json.key("args");
    json.beginObject();
    json.field("name", "TensorStep interpreter");
    json.end();
    json.end();
}

} // namespace

void ProfileRow::add(const ProfileRow& other)
{
    id = nodes == 0 ? other.id : id;
    nodes += other.nodes;
    calls += other.calls;
    macs += other.macs;
    parameters += other.parameters;
    bytesMoved += other.bytesMoved;
    milliseconds += other.milliseconds;
}

const ProfileRow* Profile::find(NodeId id) const
{
    const auto found = std::ranges::lower_bound(nodes, id, {}, &ProfileRow::id);
    return found != nodes.end() && found->id == id ? &*found : nullptr;
}

Profile estimateProfile(const Model& model, int entry)
{
    std::vector<NodeTiming> nodes;
    for (const ScheduleEvent& event : scheduleOf(model, entry)) {
        if (event.kind == ScheduleEvent::Kind::BeginNode && event.node) {
            nodes.push_back({.id = *event.node, .cost = nodeCost(model, *event.node)});
        }
    }
    std::ranges::sort(nodes, {}, &NodeTiming::id);
    return profileOf(model, entry, nodes);
}

Profile measuredProfile(const Model& model, int entry, const Timing& timing)
{
    Profile profile = profileOf(model, entry, timing.nodes);
    profile.medianMilliseconds = timing.medianMilliseconds();
    return profile;
}

void writeProfileCsv(const Model& model, const Profile& profile, const Path& path)
{
    AtomicFile file(path);
    file.write("subgraph,node,op,macs,parameters,bytes,calls,ms\n");
    for (const ProfileRow& row : profile.nodes) {
        file.write(
            fmt::format("{},{},{},{:.0f},{:.0f},{:.0f},{}\n", row.id.subgraph, row.id.node,
                        csvCell(model.codeOf(row.id).name()), row.macs, row.parameters, row.bytesMoved,
                        profile.medianMilliseconds ? fmt::format("{},{:.6f}", row.calls, row.milliseconds) : ","));
    }
    file.commit();
}

void writeChromeTrace(const Model& model, const Profile& profile, const Path& path)
{
    AtomicFile file(path);
    JsonStream json(file);
    json.beginObject();
    json.field("displayTimeUnit", "ms");
    json.key("otherData");
    json.beginObject(true);
    json.field("note", kTimingCaveat);
    json.end();
    json.key("traceEvents");
    json.beginArray(false);
    writeProcessName(json);
    // Whole nanoseconds, so that rounding cannot make neighbours overlap.
    int64_t now = 0;
    std::vector<int64_t> begun;
    for (const ScheduleEvent& event : scheduleOf(model, profile.entry)) {
        const ProfileRow* row = event.node ? profile.find(*event.node) : nullptr;
        if (row != nullptr && event.kind == ScheduleEvent::Kind::BeginNode) {
            begun.push_back(now);
            now += static_cast<int64_t>(row->milliseconds * 1e6);
        } else if (row != nullptr && event.kind == ScheduleEvent::Kind::EndNode) {
            writeTraceEvent(json, model, *row, begun.back(), now);
            begun.pop_back();
        }
    }
    json.end();
    json.end();
    file.commit();
}

} // namespace tensorstep
