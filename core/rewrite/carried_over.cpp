#include "core/rewrite/carried_over.h"

#include "core/base/list_text.h"
#include "core/base/text.h"
#include "core/model/compression.h"
#include "core/model/containers/zip.h"
#include "core/model/flat/table.h"
#include "core/model/metadata.h"
#include "core/targets/litert/litert.h"

#include <set>

namespace tensorstep {
namespace {

bool hasSameNodes(const Subgraph& a, const Subgraph& b)
{
    return std::ranges::equal(a.operators, b.operators, [](const Operator& x, const Operator& y) {
        return x.inputs == y.inputs && x.outputs == y.outputs;
    });
}

/// Whether its tensors are as large, and live as long.
bool hasSameLayout(const Subgraph& a, const Subgraph& b)
{
    return hasSameNodes(a, b) && a.inputs == b.inputs && a.outputs == b.outputs &&
           std::ranges::equal(a.tensors, b.tensors, [](const TensorInfo& x, const TensorInfo& y) {
               return x.type == y.type && x.shape == y.shape && x.isConstant() == y.isConstant();
           });
}

/// `place` names a table that the schema does not know.
void findNewerFields(const flat::Table& table, std::string_view place, std::set<std::string>& found)
{
    const std::vector<flat::Field>& fields = table.type().fields;
    for (int slot = 0; slot < table.slotCount(); ++slot) {
        if (table.positionOf(slot) == 0) {
            continue;
        }
        if (slot >= std::ssize(fields)) {
            found.insert(fmt::format("field {} of {}", slot, fields.empty() ? place : table.type().name));
        } else if (const flat::Field& field = fields[slot]; field.isVector && field.kind == flat::Kind::Table) {
            const flat::Vector tables = table.vector(field);
            for (int64_t i = 0; i < tables.size(); ++i) {
                findNewerFields(tables.table(i), field.name, found);
            }
        } else if (field.kind == flat::Kind::Table || field.kind == flat::Kind::Union) {
            findNewerFields(table.table(field), field.name, found);
        }
    }
}

} // namespace

std::vector<OperatorCode> versionedCodesOf(const Draft& draft)
{
    const Model& model = draft.model();
    std::vector<OperatorCode> codes = model.operatorCodes;
    for (int subgraph = 0; subgraph < std::ssize(model.subgraphs); ++subgraph) {
        const targets::GraphFacts now(model, subgraph);
        const targets::GraphFacts before(*draft.source(), draft.originOfSubgraph(subgraph));
        for (NodeId id{subgraph, 0}; model.contains(id); ++id.node) {
            const int needed = targets::leastVersionOf({now, id.node});
            // A version that was too low in the source stays so: it may be the very fault that the user is after.
            const std::optional<NodeId> origin = draft.originOf(id);
            int& version = codes[model.at(id).code].version;
            if (needed > version && (!origin || needed > targets::leastVersionOf({before, origin->node}))) {
                version = needed;
            }
        }
    }
    return codes;
}

bool stillHolds(const MetadataEntry& entry, const Draft& draft)
{
    const auto all = [&](auto isSame) {
        return std::ranges::equal(draft.model().subgraphs, draft.source()->subgraphs, isSame);
    };
    if (entry.name == "OfflineMemoryAllocation") {
        return all(hasSameLayout);
    }
    // Constants are written decoded.
    return entry.name != kCompressionMetadata && (entry.name != "model_control_dependencies" || all(hasSameNodes));
}

std::vector<std::string> lossesOf(const Draft& draft)
{
    constexpr size_t kMostListed = 8;
    const Model& source = *draft.source();
    const flat::Table root = flat::Table::root(source.bytes, flat::modelType());
    std::vector<std::string> losses;
    std::set<std::string> newer;
    findNewerFields(root, {}, newer);
    if (!newer.empty()) {
        losses.push_back("fields of a newer format are left out: " +
                         shortListText(std::vector(newer.begin(), newer.end()), kMostListed, std::identity()));
    }
    if (draft.isExcerpt()) {
        return losses;
    }
    for (const MetadataEntry& entry : source.metadataEntries) {
        if (entry.name == kCompressionMetadata) {
            losses.emplace_back("the compressed weights are written uncompressed");
        } else if (!stillHolds(entry, draft)) {
            losses.push_back(fmt::format("the metadata {} is left out, because it was made for the old graph",
                                         quotedName(entry.name)));
        }
    }
    if (root.vector("external_buffers").size() > 0) {
        losses.emplace_back("the external weights are now inside the file");
    }
    if (source.metadata && draft.model().subgraphs[0].outputs.size() != source.subgraphs[0].outputs.size()) {
        losses.emplace_back(
            "TFLITE_METADATA does not describe the added outputs, so the Task library refuses the file");
    }
    try {
        findZip(source.bytes);
    } catch (const Error& error) {
        losses.push_back(fmt::format("the appended files are left out, because {}", error.what()));
    }
    return losses;
}

} // namespace tensorstep
