#include "ui/panels/breakpoints/breakpoints_panel.h"

#include "ui/framework/theme/icons.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/row_model.h"
#include "ui/framework/widgets/text.h"
#include "ui/panels/breakpoints/breakpoint_dialog.h"

#include <QMenu>
#include <QToolBar>
#include <QTreeView>
#include <QVBoxLayout>

namespace tensorstep::ui {

BreakpointsPanel::BreakpointsPanel(Session& session)
    : Panel(session, "breakpoints", tr("Breakpoints")),
      rows_(new RowModel({tr("Stops at")}, std::bind_front(&BreakpointsPanel::cell, this), this)),
      list_(new QTreeView),
      add_(makeAction(this,
                      {"addBreakpoint", tr("Add Breakpoint…"),
                       tr("Stop at an operator type, a write, a hit count or a condition"), icon("add"), tr("Ctrl+F9")},
                      [this] { edit(-1); })),
      clear_(makeAction(this, {"clearBreakpoints", tr("Clear Breakpoints"), tr("Remove all breakpoints")},
                        [this] { this->session().setBreakpoints({}); }))
{
    const auto onCurrent = [this](void (BreakpointsPanel::*act)(int)) {
        return [this, act] {
            if (list_->currentIndex().isValid()) {
                (this->*act)(list_->currentIndex().row());
            } else {
                this->session().showPanel(objectName());
                this->session().reportNotice(tr("Select a breakpoint in the list first."));
            }
        };
    };
    change_ = makeAction(this, {"editBreakpoint", tr("Edit Breakpoint…"), tr("Change the breakpoint"), icon("edit")},
                         onCurrent(&BreakpointsPanel::edit));
    removal_ = makeAction(
        this,
        {"removeBreakpoint", tr("Remove Breakpoint"), tr("Remove the breakpoint"), icon("close"), QKeySequence::Delete},
        onCurrent(&BreakpointsPanel::remove));
    removal_->setShortcutContext(Qt::WidgetShortcut);
    QToolBar* bar = makeControlBar(this);
    bar->addActions({add_, change_, removal_});

    nameControl(list_, "breakpointList", tr("Breakpoints"));
    list_->setModel(rows_);
    styleAsTable(list_);
    list_->setHeaderHidden(true);
    list_->setContextMenuPolicy(Qt::ActionsContextMenu);
    list_->addActions({change_, removal_, clear_});
    body().addWidget(bar);
    body().addWidget(list_);

    rows_->setCheckHandler([&session](int row, bool checked) {
        std::vector<Breakpoint> all = session.breakpoints();
        all[row].enabled = checked;
        session.setBreakpoints(std::move(all));
    });
    connect(list_, &QTreeView::doubleClicked, change_, &QAction::trigger);
    connect(list_, &QTreeView::clicked, this, [&session](const QModelIndex& index) {
        const Breakpoint& breakpoint = session.breakpoints()[index.row()];
        if (breakpoint.tensor) {
            session.selection().selectTensor(*breakpoint.tensor);
        } else if (breakpoint.node) {
            session.selection().selectNode(*breakpoint.node);
        }
    });
    connect(&session, &Session::breakpointsChanged, this, [this] {
        forgetModel();
        invalidate();
    });
    BreakpointsPanel::forgetModel();
}

void BreakpointsPanel::addActions(const Menus& menus)
{
    menus.debug->addActions({add_, change_, removal_, clear_});
}

void BreakpointsPanel::forgetModel()
{
    rows_->setRowCount(static_cast<int>(session().breakpoints().size()));
    add_->setEnabled(session().model() != nullptr);
    clear_->setEnabled(!session().breakpoints().empty());
}

void BreakpointsPanel::refresh()
{
    if (session().breakpoints().empty()) {
        showHint(tr("F9 stops before the selected node. Ctrl+F9 stops on a condition, such as max > 6."));
    }
}

void BreakpointsPanel::edit(int row)
{
    const Selection& selection = session().selection();
    const Breakpoint initial =
        row >= 0 ? session().breakpoints()[row]
                 : Breakpoint{.node = selection.node(), .tensor = selection.node() ? std::nullopt : selection.tensor()};
    int subgraph = initial.node ? initial.node->subgraph : selection.subgraph();
    subgraph = initial.tensor ? initial.tensor->subgraph : subgraph;
    auto* dialog = new BreakpointDialog(session().model(), subgraph, initial, this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(&session(), &Session::modelChanged, dialog, &QDialog::reject);
    connect(dialog, &QDialog::accepted, this, [this, row, dialog] {
        std::vector<Breakpoint> all = session().breakpoints();
        (row >= 0 && row < std::ssize(all) ? all[row] : all.emplace_back()) = dialog->breakpoint();
        session().setBreakpoints(std::move(all));
        session().showPanel(objectName());
    });
    dialog->open();
}

void BreakpointsPanel::remove(int row)
{
    std::vector<Breakpoint> all = session().breakpoints();
    all.erase(all.begin() + row);
    session().setBreakpoints(std::move(all));
}

QVariant BreakpointsPanel::cell(int row, int /*column*/, int role) const
{
    if (row >= std::ssize(session().breakpoints())) {
        return {};
    }
    const Breakpoint& breakpoint = session().breakpoints()[row];
    const auto text = [&] { return toText(describe(breakpoint, *session().model())); };
    switch (role) {
    case Qt::DisplayRole: return text();
    case Qt::ToolTipRole: return ui::toolTip(text());
    case Qt::CheckStateRole: return breakpoint.enabled ? Qt::Checked : Qt::Unchecked;
    default: return {};
    }
}

} // namespace tensorstep::ui
