#pragma once

#include "ui/framework/panel/panel.h"
#include "ui/panels/tensors/table_rows.h"

class QTreeView;

namespace tensorstep::ui {

class SortedTable;
class UsageBar;

/// A table that sorts and filters, and whose current row is the selected tensor's.
class TablePanel : public Panel {
public:
    using MakeRows = TableRowsPtr (*)(ModelPtr);

    TablePanel(Session& session, const QString& id, const QString& title, MakeRows makeRows);

    QJsonObject saveState() const override;
    void restoreState(const QJsonObject& state) override;

protected:
    void refresh() override;
    void forgetModel() override;

private:
    void showRows(TableRowsPtr rows);
    void showSelection();
    void choose(const QModelIndex& index);

    MakeRows makeRows_;
    SortedTable* table_;
    QTreeView* view_;
    Job listing_;
    /// The tensor whose row was last made current; the user may have moved to a row without one since.
    std::optional<TensorId> followed_;
    bool following_ = false;
};

class TensorsPanel : public TablePanel {
public:
    explicit TensorsPanel(Session& session) : TablePanel(session, "tensors", tr("Tensors"), tensorRows) {}
};

/// All buffers, under a bar of where the file's bytes go.
class BuffersPanel : public TablePanel {
public:
    explicit BuffersPanel(Session& session);

protected:
    void refresh() override;
    void forgetModel() override;

private:
    UsageBar* usage_;
    Job measuring_;
    bool measured_ = false;
};

} // namespace tensorstep::ui
