#pragma once

#include <QAbstractTableModel>
#include <QStringList>

#include <functional>

namespace tensorstep::ui {

/// A flat table whose cells are made on demand by a function.
class RowModel : public QAbstractTableModel {
public:
    using Cell = std::function<QVariant(int row, int column, int role)>;

    RowModel(QStringList headers, Cell cell, QObject* parent);

    /// With as many rows as before, views keep their selection and position.
    void setRowCount(int rows);
    /// Lets the user tick the first column.
    void setCheckHandler(std::function<void(int row, bool checked)> handler) { checked_ = std::move(handler); }
    /// What each column means, as plain text.
    void setHeaderTips(QStringList tips) { headerTips_ = std::move(tips); }

    int rowCount(const QModelIndex& parent = {}) const override { return parent.isValid() ? 0 : rows_; }
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    Qt::ItemFlags flags(const QModelIndex& index) const override;
    bool setData(const QModelIndex& index, const QVariant& value, int role) override;

private:
    QStringList headers_;
    QStringList headerTips_;
    Cell cell_;
    std::function<void(int, bool)> checked_;
    int rows_ = 0;
};

} // namespace tensorstep::ui
