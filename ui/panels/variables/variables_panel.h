#pragma once

#include "ui/framework/panel/panel.h"

namespace tensorstep::ui {

class RowModel;

/// What outlives an invocation: variable tensors, resource variables, hash tables and random streams.
class VariablesPanel : public Panel {
public:
    explicit VariablesPanel(Session& session);

    void addActions(const Menus& menus) override;

protected:
    void refresh() override;
    void forgetModel() override;

private:
    struct Row {
        QStringList cells;
        /// A tensor that shows the whole value.
        std::optional<TensorId> tensor;
        StateKey key;
    };

    static std::vector<Row> rowsOf(const Snapshot& snapshot);
    void showRows(std::vector<Row> rows);

    RowModel* model_;
    QToolBar* bar_;
    QAction* history_ = nullptr;
    std::vector<Row> rows_;
    Job job_;
};

} // namespace tensorstep::ui
