#pragma once

#include "core/debug/snapshot.h"
#include "ui/framework/session/selection.h"

#include <QWidget>

class QComboBox;
class QLabel;

namespace tensorstep::ui {

/// The subgraph picker, and breadcrumbs through the nodes that call the shown subgraph.
class SubgraphBar : public QWidget {
    Q_OBJECT

public:
    explicit SubgraphBar(Selection& selection, QWidget* parent = nullptr);

    void setModel(ModelPtr model);
    /// A subgraph can have several callers: the breadcrumbs go through the one that last entered it.
    void noteCall(NodeId caller, int subgraph);
    void noteCalls(const Snapshot& snapshot);
    /// Selects the node that calls the shown subgraph.
    void leave();

signals:
    /// By the user, in the picker.
    void picked(int subgraph);

private:
    /// Outermost first.
    std::vector<NodeId> callPath() const;
    void showPath();

    Selection* selection_;
    ModelPtr model_;
    std::map<int, NodeId> callers_;
    QComboBox* picker_;
    QLabel* crumbs_;
    QLabel* size_;
};

} // namespace tensorstep::ui
