#pragma once

#include "ui/framework/panel/panel.h"

class QLineEdit;
class QTableView;

namespace tensorstep::ui {

class RowModel;

/// The shown subgraph's nodes in execution order, with their state.
class OperatorsPanel : public Panel {
public:
    explicit OperatorsPanel(Session& session);

    void addActions(const Menus& menus) override;

protected:
    void refresh() override;
    void forgetModel() override;

private:
    void listNodes();
    void showSelection();
    void showMenu(const QPoint& position);
    NodeId nodeAt(int row) const { return {subgraph_, nodes_[row]}; }
    QVariant cell(int row, int column, int role) const;

    QLineEdit* filter_;
    QTableView* table_;
    QMenu* menu_;
    RowModel* rows_;
    /// -1 when `nodes_` must be listed again.
    int subgraph_ = -1;
    std::vector<int> nodes_;
    std::optional<NodeId> revealed_;
    bool updating_ = false;
};

} // namespace tensorstep::ui
