#include "ui/panels/tensors/sorted_table.h"

#include "ui/framework/widgets/text.h"

namespace tensorstep::ui {
namespace {

std::vector<int> matchingItems(const TableRows& rows, const QStringList& words, const CancelFlag& cancel)
{
    const int columns = words.isEmpty() ? 0 : static_cast<int>(rows.columns().size());
    std::vector<int> items;
    for (int item = 0; item < rows.count(); ++item) {
        cancel.throwIfRequested();
        QString line;
        for (int column = 0; column < columns; ++column) {
            line += rows.text(item, column) + ' ';
        }
        if (std::ranges::all_of(words, [&](const QString& word) { return line.contains(word, Qt::CaseInsensitive); })) {
            items.push_back(item);
        }
    }
    return items;
}

void sortItems(std::vector<int>& items, const TableRows& rows, int column, Qt::SortOrder order)
{
    const bool numeric = rows.columns()[column].numeric;
    std::vector<std::pair<int64_t, QString>> keys(rows.count());
    for (const int item : items) {
        keys[item] = {numeric ? rows.number(item, column) : 0, numeric ? QString() : rows.text(item, column).toLower()};
    }
    std::ranges::stable_sort(
        items, [&](int a, int b) { return order == Qt::AscendingOrder ? keys[a] < keys[b] : keys[b] < keys[a]; });
}

} // namespace

void SortedTable::setRows(TableRowsPtr rows)
{
    beginResetModel();
    rows_ = std::move(rows);
    columns_ = rows_ ? rows_->columns() : std::vector<TableColumn>();
    order_.clear();
    endResetModel();
    reorder();
}

void SortedTable::setFilter(const QString& words)
{
    words_ = words.split(' ', Qt::SkipEmptyParts);
    reorder();
}

void SortedTable::sort(int column, Qt::SortOrder order)
{
    sortColumn_ = column;
    sortOrder_ = order;
    reorder();
}

void SortedTable::reorder()
{
    if (!rows_) {
        ordering_.cancel();
        return;
    }
    const int column = sortColumn_ >= 0 && sortColumn_ < columnCount() ? sortColumn_ : 0;
    ordering_.start(
        [rows = rows_, words = words_, column, order = sortOrder_](const CancelFlag& cancel) {
            std::vector<int> items = matchingItems(*rows, words, cancel);
            if (column > 0 || order == Qt::DescendingOrder) {
                sortItems(items, *rows, column, order);
            }
            return items;
        },
        [this](std::vector<int> items) {
            beginResetModel();
            order_ = std::move(items);
            endResetModel();
        });
}

QModelIndex SortedTable::indexOf(int item) const
{
    return index(static_cast<int>(std::ranges::find(order_, item) - order_.begin()), 0);
}

int SortedTable::rowCount(const QModelIndex& parent) const
{
    return parent.isValid() ? 0 : static_cast<int>(order_.size());
}

int SortedTable::columnCount(const QModelIndex& parent) const
{
    return parent.isValid() ? 0 : static_cast<int>(columns_.size());
}

QVariant SortedTable::data(const QModelIndex& index, int role) const
{
    if (!index.isValid()) {
        return {};
    }
    switch (role) {
    case Qt::DisplayRole: return rows_->text(itemAt(index.row()), index.column());
    case Qt::ToolTipRole: return toolTip(rows_->text(itemAt(index.row()), index.column()));
    case Qt::TextAlignmentRole: return (Qt::AlignVCenter | columns_[index.column()].alignment).toInt();
    default: return {};
    }
}

QVariant SortedTable::headerData(int section, Qt::Orientation orientation, int role) const
{
    if (orientation == Qt::Vertical || section < 0 || section >= columnCount()) {
        return {};
    }
    switch (role) {
    case Qt::DisplayRole: return columns_[section].title;
    case Qt::ToolTipRole: return columns_[section].tip;
    case Qt::TextAlignmentRole: return (Qt::AlignVCenter | columns_[section].alignment).toInt();
    default: return {};
    }
}

} // namespace tensorstep::ui
