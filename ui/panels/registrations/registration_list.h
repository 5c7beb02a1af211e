#pragma once

#include "core/analysis/targets/registrations.h"

#include <QAbstractTableModel>

namespace tensorstep::ui {

/// A report as rows: the summary, the problems and unusual operators, the partitions, and then the other operators.
class RegistrationList : public QAbstractTableModel {
public:
    enum class Kind : uint8_t { Summary, Group, BlockingCode, ModelRefusal, FlexPartition, DelegatePartition };
    struct Row {
        Kind kind = Kind::Summary;
        /// Into the report's list of that kind.
        int index = 0;
        bool operator==(const Row&) const = default;
    };

    using QAbstractTableModel::QAbstractTableModel;

    void setReport(std::optional<RegistrationReport> report);
    /// Only while there are rows.
    const RegistrationReport& report() const { return *report_; }
    Row rowAt(int row) const { return rows_[row]; }
    /// The row of the node's operator.
    int rowOf(NodeId id) const;
    std::vector<NodeId> nodesOf(Row row) const;
    const Partition& partitionOf(Row row) const;
    bool isDelegated(Row row) const { return report_->delegatePartitions[row.index].isDelegated; }

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    QString partitionTitle(Row row) const;
    QStringList cellsOf(Row row) const;
    QVariant iconOf(Row row) const;

    std::optional<RegistrationReport> report_;
    std::vector<Row> rows_;
};

} // namespace tensorstep::ui
