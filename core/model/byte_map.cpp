#include "core/model/byte_map.h"

#include "core/base/text.h"
#include "core/model/flat/table.h"

#include <algorithm>

namespace tensorstep {
namespace {

std::string valueText(const flat::Table& table, const flat::Field& field)
{
    if (!field.isScalar()) {
        return fmt::format("at {}", table.targetOf(field.slot));
    }
    if (field.kind == flat::Kind::Float) {
        return fmt::format("{}", static_cast<float>(table.real(field)));
    }
    if (field.kind == flat::Kind::Bool) {
        return table.integer(field) != 0 ? "true" : "false";
    }
    return field.values != nullptr ? table.enumName(field.name) : std::to_string(table.integer(field));
}

} // namespace

std::string_view nameOf(ByteCategory category)
{
    constexpr std::array<std::string_view, kByteCategoryCount> kNames{
        "weights",  "tensors",        "quantization", "sparsity", "operators", "names",
        "metadata", "appended files", "structure",    "vtables",  "padding"};
    return kNames[static_cast<size_t>(category)];
}

ByteMap::Range ByteMap::rangeAt(int64_t offset) const
{
    const auto after = std::ranges::upper_bound(claims_, offset, {}, &Claim::begin);
    Range gap{.end = after != claims_.end() ? after->begin : size()};
    if (after != claims_.begin()) {
        const Claim& claim = *std::prev(after);
        const Part& part = parts_[claim.part];
        if (offset < part.end) {
            return {claim.begin, part.end, part.category, claim.part};
        }
        gap.begin = part.end;
    }
    return gap;
}

std::string ByteMap::ownerAt(int64_t offset) const
{
    const Range range = rangeAt(offset);
    if (range.part < 0) {
        return "padding";
    }
    const Part& part = parts_[range.part];
    if (part.form == Form::Bytes && part.name != nullptr && part.index >= 0) {
        const auto entry = std::ranges::find(model_->metadataEntries, part.index, &MetadataEntry::buffer);
        return entry != model_->metadataEntries.end()
                   ? fmt::format("buffer {}, metadata {}", part.index, quotedName(entry->name))
                   : fmt::format("buffer {}", part.index);
    }
    for (const Field& field : fieldsOf(range.part)) {
        if (offset >= field.begin && offset < field.end) {
            return pathOf(range.part) + "." + field.name;
        }
    }
    return pathOf(range.part);
}

std::vector<int> ByteMap::childrenOf(int part) const
{
    std::vector<int> children;
    for (int child = part + 1; child < parts_[part].next; child = parts_[child].next) {
        children.push_back(child);
    }
    return children;
}

ByteMap::Range ByteMap::rangeOf(int part) const
{
    return {parts_[part].begin, parts_[part].end, parts_[part].category, part};
}

std::string ByteMap::labelOf(int part) const
{
    const Part& found = parts_[part];
    if (found.name != nullptr) {
        return std::string(*found.name);
    }
    return found.category == ByteCategory::AppendedFiles ? appendedNames_[found.index]
                                                         : fmt::format("[{}]", found.index);
}

std::string ByteMap::pathOf(int part) const
{
    const int parent = parentOf(part);
    // Paths start below the root table, like those of `dump`.
    if (parent <= kRoot || parts_[parent].table == &flat::modelType()) {
        return labelOf(part);
    }
    const char* separator = parts_[parent].form == Form::Vector ? "" : parts_[parent].form == Form::Table ? "." : ": ";
    return pathOf(parent) + separator + labelOf(part);
}

std::string ByteMap::summaryOf(int part) const
{
    const Part& found = parts_[part];
    const ByteSpan bytes = model_->bytes.subspan(found.begin, found.end - found.begin);
    switch (found.form) {
    case Form::Table: return std::string(found.table->name);
    case Form::Vector: return countOf(loadUnaligned<uint32_t>(bytes.data()), "element");
    case Form::Text:
        return quotedName(asText(bytes.first(bytes.size() - 1)).substr(std::min<size_t>(4, bytes.size() - 1)));
    default: return bytes.empty() ? "" : formatBytes(std::ssize(bytes));
    }
}

std::vector<ByteMap::Field> ByteMap::fieldsOf(int part) const
{
    if (parts_[part].form != Form::Table) {
        return {};
    }
    try {
        std::vector<Field> fields;
        const flat::Table table(model_->bytes, parts_[part].begin, *parts_[part].table);
        for (const flat::Field& field : table.type().fields) {
            if (const int64_t position = table.positionOf(field.slot); position != 0) {
                fields.push_back({std::string(field.name), valueText(table, field), position,
                                  position + (field.isScalar() ? field.width : flat::kOffsetBytes)});
            }
        }
        return fields;
    } catch (const Error&) {
        // The file has been rewritten, and a view that is painting can only show less.
        return {};
    }
}

} // namespace tensorstep
