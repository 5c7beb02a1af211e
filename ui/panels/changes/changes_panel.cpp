#include "ui/panels/changes/changes_panel.h"

#include "core/base/text.h"
#include "core/model/model_source.h"
#include "core/rewrite/changed_model.h"
#include "ui/framework/theme/icons.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/row_model.h"
#include "ui/framework/widgets/text.h"
#include "ui/panels/changes/change_forms.h"
#include "ui/panels/changes/saving.h"

#include <QListView>
#include <QMenu>
#include <QStatusBar>
#include <QToolBar>
#include <QToolButton>
#include <QVBoxLayout>

namespace tensorstep::ui {

ChangesPanel::ChangesPanel(Session& session)
    : Panel(session, "changes", tr("Changes")),
      rows_(new RowModel({tr("Change")}, std::bind_front(&ChangesPanel::cell, this), this)),
      list_(new QListView),
      status_(new QToolButton(this)),
      changing_(makeChangeActions()),
      cut_(makeCutAction(session, this)),
      removal_(makeAction(this,
                          {"removeChange", tr("&Remove Change"), tr("Take back the change that is selected in Changes"),
                           icon("close"), QKeySequence::Delete},
                          [this] { removeCurrent(); }))
{
    removal_->setShortcutContext(Qt::WidgetShortcut);
    nameControl(list_, "changeList", tr("Changes"));
    list_->setModel(rows_);
    list_->setFrameShape(QFrame::NoFrame);
    list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    list_->setResizeMode(QListView::Adjust);
    list_->setWordWrap(true);
    list_->setContextMenuPolicy(Qt::ActionsContextMenu);
    list_->addActions(QList{removal_} + changing_);
    QToolBar* bar = makeControlBar(this);
    bar->addAction(removal_);
    body().addWidget(bar);
    body().addWidget(list_);
    nameControl(status_, "changeCount", tr("Changes"), tr("What runs here is not the file as it is on disk"));
    status_->setAutoRaise(true);

    connect(status_, &QToolButton::clicked, this, [this] { this->session().showPanel(objectName()); });
    connect(list_, &QListView::clicked, this, [this](const QModelIndex& index) {
        if (const Row& row = shown_[index.row()]; row.tensor) {
            this->session().selection().selectTensor(*row.tensor);
        } else if (row.node) {
            this->session().selection().selectNode(*row.node);
        }
    });
    connect(&session, &Session::scenarioChanged, this, &ChangesPanel::listChanges);
    listChanges();
}

QList<QAction*> ChangesPanel::makeChangeActions()
{
    const auto make = [this](const ActionSpec& spec, void (*change)(Session&, QWidget*)) {
        return makeAction(this, spec, [this, change] { session().attempt([&] { change(session(), this); }); });
    };
    const auto addOutput = [](Session& session, QWidget*) {
        const std::optional<TensorId> id = session.selection().tensor();
        require(id.has_value(), "Select a node or a computed tensor first.");
        session.addChange(change::Outputs{id->subgraph, {id->tensor}});
    };
    const auto addAllOutputs = [](Session& session, QWidget*) { session.addChange(change::Outputs{session.entry()}); };
    return {
        make({"nodesInFloat", tr("Compute Nodes in &Float…"), tr("Give quantized nodes float32 weights and results")},
             askNodesInFloat),
        make({"changeQuantization", tr("Change &Scale and Zero Point…"), tr("Of the selected tensor")},
             askQuantization),
        make({"addOutput", tr("Make Tensor an &Output"), tr("So that any runtime shows the selected tensor")},
             addOutput),
        make({"addAllOutputs", tr("Make &All Tensors Outputs"), tr("So that any runtime shows every computed tensor")},
             addAllOutputs),
        make({"fixInputShapes", tr("Fix &Input Shapes…"), tr("Store other shapes for the inputs and all that follows")},
             askInputShapes)};
}

void ChangesPanel::addActions(const Menus& menus)
{
    menus.edit->addSeparator();
    menus.edit->addMenu(tr("Change &Model"))->addActions(changing_ + QList{removal_});
    menus.edit->addAction(cut_);
    menus.statusBar->addPermanentWidget(status_);
    status_->hide();
}

void ChangesPanel::forgetModel()
{
    listChanges();
    // Also on opening, so that nobody takes the changed model for the file.
    if (!changeLogOf(session().model()).changes.empty()) {
        QMetaObject::invokeMethod(this, [this] { session().showPanel(objectName()); }, Qt::QueuedConnection);
    }
}

void ChangesPanel::listChanges()
{
    const ModelPtr& model = session().model();
    const ChangeLog& log = changeLogOf(model);
    shown_.clear();
    for (size_t index = 0; index < log.changes.size(); ++index) {
        Row& row = shown_.emplace_back(Row{.text = toText(log.descriptions[index])});
        const ModelChange& change = log.changes[index];
        if (const auto* values = std::get_if<change::Values>(&change)) {
            row.tensor = values->tensor;
        } else if (const auto* scales = std::get_if<change::Scales>(&change)) {
            row.tensor = scales->tensor;
        } else if (const auto* inFloat = std::get_if<change::InFloat>(&change)) {
            row.node = counterpartOf(*inFloat->nodes.begin(), originalOf(model), model);
        }
    }
    if (model) {
        std::set<TensorId> edited;
        for (const Edit& edit : session().scenario().edits) {
            if (const TensorInfo& info = model->at(edit.tensor); edited.insert(edit.tensor).second) {
                const QString text =
                    info.isConstant() ? tr("%1 has edited values") : tr("%1 is edited, in this run only");
                shown_.push_back({Row::Kind::Edits, text.arg(toText(describe(edit.tensor.tensor, info))), edit.tensor});
            }
        }
        if (const auto& numerics = session().scenario().engine.nodeNumerics; !numerics.empty()) {
            shown_.push_back(
                {Row::Kind::Numerics,
                 tr("an experiment with other numerics for %1").arg(toText(countOf(std::ssize(numerics), "node"))),
                 std::nullopt, numerics.begin()->first});
        }
    }
    rows_->setRowCount(static_cast<int>(shown_.size()));
    for (QAction* action : changing_ + QList{cut_}) {
        action->setEnabled(model != nullptr);
    }
    removal_->setEnabled(!shown_.empty());
    status_->setText(tr("%1 not in the file").arg(toText(countOf(std::ssize(shown_), "change"))));
    status_->setVisible(!shown_.empty());
    invalidate();
}

void ChangesPanel::refresh()
{
    if (shown_.empty()) {
        showHint(tr("The model is as in its file. Edit > Change Model tries a node in float or another scale, and "
                    "File > Save Model As writes the result."));
    }
}

void ChangesPanel::removeCurrent()
{
    if (!list_->currentIndex().isValid()) {
        session().showPanel(objectName());
        session().reportNotice(tr("Select a change in the list first."));
        return;
    }
    const int index = list_->currentIndex().row();
    if (const Row& row = shown_[index]; row.kind == Row::Kind::Change) {
        session().removeChange(index);
    } else if (row.kind == Row::Kind::Edits) {
        session().changeScenario([tensor = *row.tensor](Scenario& scenario) {
            std::erase_if(scenario.edits, [&](const Edit& edit) { return edit.tensor == tensor; });
        });
    } else {
        EngineOptions options = session().engine();
        options.nodeNumerics.clear();
        session().setEngine(options);
    }
}

QVariant ChangesPanel::cell(int row, int /*column*/, int role) const
{
    if (row >= std::ssize(shown_)) {
        return {};
    }
    const QString text = QString("%1. ").arg(row + 1) + shown_[row].text;
    return role == Qt::DisplayRole ? text : role == Qt::ToolTipRole ? ui::toolTip(text) : QVariant();
}

} // namespace tensorstep::ui
