#pragma once

#include "ui/panels/compare/comparison_runner.h"

#include <QTreeView>

namespace tensorstep::ui {

class RowModel;

/// One list of a comparison, sortable, whose entries move the selection.
class ComparisonTable : public QTreeView {
public:
    enum class Kind : uint8_t { Tensors, Changes, Unmatched, Samples };

    ComparisonTable(const ComparisonRunner& runner, Kind kind);

    /// Takes the runner's result.
    void reload();
    int entryCount() const;
    /// Highlights an entry, or none for -1, without moving the selection.
    void showEntry(int entry);

protected:
    void currentChanged(const QModelIndex& current, const QModelIndex& previous) override;

private:
    QVariant cell(int entry, int column, int role) const;
    void choose(int entry) const;

    const ComparisonRunner* runner_;
    Kind kind_;
    ComparisonPtr shown_;
    RowModel* entries_;
    bool following_ = false;
};

} // namespace tensorstep::ui
