#pragma once

#include "core/layout/scene.h"
#include "ui/framework/panel/panel.h"

class QLineEdit;
class QTableView;

namespace tensorstep::ui {

class GraphView;
class RowModel;

/// The shown subgraph's nodes in execution order, with their state. When the graph is grouped, the list is a tree
/// of the same groups, and the two open and close together.
class OperatorsPanel : public Panel {
public:
    OperatorsPanel(Session& session, GraphView& graph);

    void addActions(const Menus& menus) override;

protected:
    void refresh() override;
    void forgetModel() override;
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    struct Row : layout::Outline::Member {
        int depth = 0;
    };

    /// The graph's scene if it is grouped by structure and nothing is filtered; otherwise null.
    layout::ScenePtr groupedScene() const;
    void listRows();
    void listMatches();
    void listTree();
    int rowOfSelection() const;
    void toggle(int row);
    void showSelection();
    void showMenu(const QPoint& position);
    NodeId nodeAt(int row) const { return {subgraph_, listed_[row].node}; }
    NodeState stateOf(const Row& row) const;
    bool hasBreakpoint(const Row& row) const;
    QString tipOf(int row) const;
    QVariant cell(int row, int column, int role) const;
    QVariant titleCell(int row, int role) const;

    GraphView* graph_;
    QLineEdit* filter_;
    QTableView* table_;
    QMenu* menu_;
    RowModel* rows_;
    /// -1 when the rows must be listed again.
    int subgraph_ = -1;
    /// Null for a flat list.
    layout::ScenePtr scene_;
    layout::Outline outline_;
    std::vector<Row> listed_;
    std::optional<Place> revealed_;
    bool updating_ = false;
};

} // namespace tensorstep::ui
