#pragma once

#include "ui/framework/session/job.h"
#include "ui/panels/tensors/table_rows.h"

#include <QAbstractTableModel>

namespace tensorstep::ui {

/// Filters and sorts in the background, which QSortFilterProxyModel cannot, and resets when the order is ready.
class SortedTable : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    /// Null for none.
    void setRows(TableRowsPtr rows);
    /// Keeps the items that have every word in some column.
    void setFilter(const QString& words);
    void sort(int column, Qt::SortOrder order) override;

    const TableRowsPtr& rows() const { return rows_; }
    const std::vector<TableColumn>& columns() const { return columns_; }
    int itemAt(int row) const { return order_[row]; }
    /// Invalid when it is filtered out.
    QModelIndex indexOf(int item) const;

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    void reorder();

    TableRowsPtr rows_;
    std::vector<TableColumn> columns_;
    std::vector<int> order_;
    QStringList words_;
    int sortColumn_ = 0;
    Qt::SortOrder sortOrder_ = Qt::AscendingOrder;
    Job ordering_;
};

} // namespace tensorstep::ui
