#include "ui/panels/stack/stack_panel.h"

#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/node_state.h"
#include "ui/framework/widgets/row_model.h"
#include "ui/framework/widgets/text.h"

#include <QTreeView>
#include <QVBoxLayout>

namespace tensorstep::ui {

StackPanel::StackPanel(Session& session)
    : Panel(session, "stack", tr("Stack")),
      rows_(new RowModel({tr("Subgraph"), tr("Iteration"), tr("Node")}, std::bind_front(&StackPanel::cell, this), this))
{
    auto* list = new QTreeView;
    nameControl(list, "stackList", tr("Call stack"));
    list->setModel(rows_);
    styleAsTable(list);
    list->setColumnWidth(0, 130);
    list->setColumnWidth(1, 66);
    body().addWidget(list);
    const auto select = [this](const QModelIndex& index) {
        const Frame& frame = frameAt(index.row());
        this->session().selection().showSubgraph(frame.subgraph);
        this->session().selection().selectNode({frame.subgraph, frame.next});
    };
    connect(list, &QTreeView::clicked, this, select);
    connect(list, &QTreeView::activated, this, select);
    // An old snapshot would keep its tensors in memory while the panel is hidden.
    connect(&session, &Session::snapshotChanged, this, [this] {
        if (!isOnScreen()) {
            forgetModel();
        }
        invalidate();
    });
}

void StackPanel::forgetModel()
{
    rows_->setRowCount(0);
    shown_ = nullptr;
}

void StackPanel::refresh()
{
    const SnapshotPtr& now = session().snapshot();
    if (shown_ && shown_->execution.frames.size() != now->execution.frames.size()) {
        rows_->setRowCount(0);
    }
    shown_ = now;
    rows_->setRowCount(static_cast<int>(now->execution.frames.size()));
    if (now->execution.frames.empty()) {
        showHint(tr("Step (F10) to begin. Step Into (F11) enters loops and branches."));
    }
}

QVariant StackPanel::cell(int row, int column, int role) const
{
    const Model& model = *shown_->model;
    const Frame& frame = frameAt(row);
    if (role == Qt::DecorationRole && column == 0) {
        return stateIcon(row == 0 ? NodeState::Next : NodeState::Calling);
    }
    if (role != Qt::DisplayRole) {
        return {};
    }
    const bool outermost = row + 1 == rows_->rowCount();
    if (column == 0) {
        return subgraphTitle(model, frame.subgraph);
    }
    if (column == 1) {
        return outermost ? QString() : QString::number(frame.iteration);
    }
    const NodeId next{frame.subgraph, frame.next};
    if (model.contains(next)) {
        return nodeTitle(model, next);
    }
    return outermost ? tr("finished") : tr("about to return");
}

} // namespace tensorstep::ui
