#include "ui/framework/widgets/row_model.h"

#include "ui/framework/widgets/text.h"

namespace tensorstep::ui {

RowModel::RowModel(QStringList headers, Cell cell, QObject* parent)
    : QAbstractTableModel(parent), headers_(std::move(headers)), cell_(std::move(cell))
{}

void RowModel::setRowCount(int rows)
{
    if (rows != rows_) {
        beginResetModel();
        rows_ = rows;
        endResetModel();
    } else if (rows > 0) {
        emit dataChanged(index(0, 0), index(rows - 1, columnCount() - 1));
    }
}

int RowModel::columnCount(const QModelIndex& parent) const
{
    return parent.isValid() ? 0 : static_cast<int>(headers_.size());
}

QVariant RowModel::data(const QModelIndex& index, int role) const
{
    return index.isValid() ? cell_(index.row(), index.column(), role) : QVariant();
}

QVariant RowModel::headerData(int section, Qt::Orientation orientation, int role) const
{
    if (role == Qt::TextAlignmentRole) {
        return QVariant::fromValue(Qt::AlignLeft | Qt::AlignVCenter);
    }
    if (orientation == Qt::Horizontal && role == Qt::ToolTipRole) {
        return toolTip(headerTips_.value(section));
    }
    return orientation == Qt::Horizontal && role == Qt::DisplayRole ? headers_.value(section) : QVariant();
}

Qt::ItemFlags RowModel::flags(const QModelIndex& index) const
{
    return QAbstractTableModel::flags(index).setFlag(Qt::ItemIsUserCheckable, checked_ && index.column() == 0);
}

bool RowModel::setData(const QModelIndex& index, const QVariant& value, int role)
{
    if (role != Qt::CheckStateRole || !checked_) {
        return false;
    }
    checked_(index.row(), value.toInt() == Qt::Checked);
    return true;
}

} // namespace tensorstep::ui
