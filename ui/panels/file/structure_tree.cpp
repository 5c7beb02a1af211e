#include "ui/panels/file/structure_tree.h"

#include "ui/framework/byte_display/usage_bar.h"
#include "ui/framework/widgets/text.h"

namespace tensorstep::ui {

void StructureTree::setMap(std::shared_ptr<const ByteMap> map)
{
    beginResetModel();
    map_ = std::move(map);
    branches_.clear();
    endResetModel();
}

const StructureTree::Branch& StructureTree::branchOf(int part) const
{
    const auto [entry, isNew] = branches_.try_emplace(part);
    if (isNew) {
        entry->second = {map_->fieldsOf(part), map_->childrenOf(part)};
    }
    return entry->second;
}

QModelIndex StructureTree::indexOf(int part) const
{
    if (part == ByteMap::kRoot) {
        return {};
    }
    const int above = map_->parentOf(part);
    const Branch& branch = branchOf(above);
    const int64_t row =
        std::ssize(branch.fields) + (std::ranges::lower_bound(branch.parts, part) - branch.parts.begin());
    return createIndex(static_cast<int>(row), 0, above);
}

std::optional<int> StructureTree::partOf(const QModelIndex& index) const
{
    if (!index.isValid()) {
        return ByteMap::kRoot;
    }
    const Branch& branch = branchOf(static_cast<int>(index.internalId()));
    const int64_t position = index.row() - std::ssize(branch.fields);
    return position >= 0 ? std::optional(branch.parts[position]) : std::nullopt;
}

const ByteMap::Field& StructureTree::fieldOf(const QModelIndex& index) const
{
    return branchOf(static_cast<int>(index.internalId())).fields[index.row()];
}

ByteRange StructureTree::rangeOf(const QModelIndex& index) const
{
    if (const std::optional<int> part = partOf(index)) {
        return {map_->rangeOf(*part).begin, map_->rangeOf(*part).end};
    }
    return {fieldOf(index).begin, fieldOf(index).end};
}

QModelIndex StructureTree::indexAt(int64_t offset) const
{
    const int part = map_ ? map_->rangeAt(offset).part : -1;
    if (part < 0) {
        return {};
    }
    const std::vector<ByteMap::Field>& fields = branchOf(part).fields;
    const auto field = std::ranges::find_if(
        fields, [offset](const ByteMap::Field& each) { return offset >= each.begin && offset < each.end; });
    return field != fields.end() ? createIndex(static_cast<int>(field - fields.begin()), 0, part) : indexOf(part);
}

QModelIndex StructureTree::index(int row, int column, const QModelIndex& parent) const
{
    return hasIndex(row, column, parent) ? createIndex(row, column, *partOf(parent)) : QModelIndex();
}

QModelIndex StructureTree::parent(const QModelIndex& child) const
{
    return child.isValid() ? indexOf(static_cast<int>(child.internalId())) : QModelIndex();
}

bool StructureTree::hasChildren(const QModelIndex& parent) const
{
    // Asked of every row of a long vector, whose branches should not all be listed for it.
    const std::optional<int> part = map_ ? partOf(parent) : std::nullopt;
    return part && (map_->hasChildren(*part) || !map_->fieldsOf(*part).empty());
}

int StructureTree::rowCount(const QModelIndex& parent) const
{
    const std::optional<int> part = map_ ? partOf(parent) : std::nullopt;
    return part ? static_cast<int>(branchOf(*part).fields.size() + branchOf(*part).parts.size()) : 0;
}

int StructureTree::columnCount(const QModelIndex& /*parent*/) const
{
    return 1;
}

QString StructureTree::textOf(const QModelIndex& index) const
{
    const std::optional<int> part = partOf(index);
    const std::string name = part ? map_->labelOf(*part) : fieldOf(index).name;
    const std::string value = part ? map_->summaryOf(*part) : fieldOf(index).value;
    return QString::fromStdString(value.empty() ? name : name + (part ? ": " : " = ") + value);
}

QVariant StructureTree::data(const QModelIndex& index, int role) const
{
    if (!index.isValid()) {
        return {};
    }
    switch (role) {
    case Qt::DisplayRole: return textOf(index);
    case Qt::ToolTipRole: return toolTip(textOf(index));
    case Qt::DecorationRole: return partOf(index) ? colourOf(map_->rangeOf(*partOf(index)).category) : QVariant();
    default: return {};
    }
}

} // namespace tensorstep::ui
