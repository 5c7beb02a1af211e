#include "ui/panels/repair/repair_panel.h"

#include "core/analysis/statistics/difference.h"
#include "core/model/model_source.h"
#include "core/rewrite/changed_model.h"
#include "ui/framework/panel/remedy_action.h"
#include "ui/framework/theme/icons.h"
#include "ui/framework/widgets/paths.h"
#include "ui/framework/widgets/progress_row.h"
#include "ui/framework/widgets/row_model.h"
#include "ui/framework/widgets/text.h"

#include <QBoxLayout>
#include <QFileInfo>
#include <QHeaderView>
#include <QLabel>
#include <QMenu>
#include <QToolBar>
#include <QTreeView>

namespace tensorstep::ui {

RepairPanel::RepairPanel(Session& session)
    : Panel(session, "repair", tr("Repair")),
      summary_(makePlainLabel()),
      table_(new QTreeView),
      rows_(new RowModel({tr("Change"), tr("Outputs"), tr("Size"), tr("Time")},
                         std::bind_front(&RepairPanel::cell, this), this))
{
    makeActions();
    QToolBar* bar = makeControlBar(this);
    bar->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    bar->addActions({start_, chooseReference_, dropReference_, integerOnly_, apply_->action()});
    progress_ = new ProgressRow("repairProgress", cancel_);
    nameControl(summary_, "repairSummary", tr("Verdict"));
    summary_->setWordWrap(true);
    summary_->setMargin(6);
    summary_->setTextInteractionFlags(Qt::TextSelectableByMouse);
    nameControl(table_, "repairSteps", tr("Changes that help"));
    table_->setModel(rows_);
    styleAsTable(table_);
    table_->setUniformRowHeights(false);
    table_->setWordWrap(true);
    table_->header()->setStretchLastSection(false);
    table_->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    table_->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    body().addWidget(bar);
    body().addWidget(progress_);
    body().addWidget(summary_);
    body().addWidget(table_, 1);
    connect(table_, &QTreeView::clicked, this, [this](const QModelIndex& index) {
        const std::optional<NodeId> node = shown_.steps.at(index.row()).node;
        if (const auto same = node ? counterpartOf(*node, repaired_, this->session().model()) : std::nullopt) {
            this->session().selection().selectNode(*same);
        }
    });
    connect(&job_, &Job::failed, this, [this](const QString& message) { showRepair({}, message + '.'); });
    RepairPanel::forgetModel();
}

void RepairPanel::makeActions()
{
    start_ = makeAction(this,
                        {"repairOnFolder", tr("Repair with a Folder of Inputs…"),
                         tr("Search for changes that bring the outputs back, on these inputs"), icon("run")},
                        [this] {
                            session().showPanel(objectName());
                            if (const QString folder = askFolder(this, tr("Repair"), folder_); !folder.isEmpty()) {
                                folder_ = folder;
                                start();
                            }
                        });
    start_->setIconText(tr("Repair…"));
    const auto useReference = [this](const QString& path) {
        reference_ = path;
        start();
    };
    chooseReference_ = makeAction(
        this,
        {"repairReference", tr("Choose the Float Model…"),
         tr("With the model that this one was made from, what rounding took from the weights can come back")},
        [this, useReference] {
            const QString path = askOpenPath(this, tr("Float Model"), tr("Models (*.tflite *.lite);;All files (*)"));
            if (!path.isEmpty()) {
                useReference(path);
            }
        });
    dropReference_ = makeAction(
        this, {"repairWithoutReference", tr("Do Without the Float Model"), tr("Forget the float model"), icon("close")},
        [useReference] { useReference({}); });
    dropReference_->setIconText(" ");
    integerOnly_ =
        makeAction(this, {"repairIntegerOnly", tr("Integers Only"), tr("Add no node that computes in float")},
                   [this] { start(); });
    integerOnly_->setCheckable(true);
    cancel_ = makeAction(this, {"cancelRepair", tr("Cancel Repairing"), tr("Stop searching")}, [this] {
        job_.cancel();
        showRepair({}, tr("Cancelled."));
    });
    apply_ = new RemedyAction(
        session(),
        {"applyRepair", tr("Apply Repair"),
         tr("Make these changes in the debugger, or take them back. File > Save Model As then writes them.")},
        tr("Undo Repair"), [this] { session().applyRemedy(shown_.changes); }, this);
}

void RepairPanel::addActions(const Menus& menus)
{
    menus.analyze->addMenu(tr("Repair"))
        ->addActions({start_, chooseReference_, dropReference_, integerOnly_, apply_->action(), cancel_});
}

QJsonObject RepairPanel::saveState() const
{
    return folder_.isEmpty() && reference_.isEmpty() && !integerOnly_->isChecked()
               ? QJsonObject()
               : QJsonObject{
                     {"folder", folder_}, {"reference", reference_}, {"integerOnly", integerOnly_->isChecked()}};
}

void RepairPanel::restoreState(const QJsonObject& state)
{
    folder_ = state["folder"].toString();
    reference_ = state["reference"].toString();
    integerOnly_->setChecked(state["integerOnly"].toBool());
    showChoices();
}

void RepairPanel::forgetModel()
{
    const ModelPtr& model = session().model();
    // The result stays on show while it is applied.
    if (job_.isRunning() || !model || !repaired_ || originalOf(model) != originalOf(repaired_)) {
        job_.cancel();
        repaired_ = nullptr;
        restoreState({});
        showRepair({}, tr("Repair looks for changes that bring a quantized model's outputs back. It needs a folder of "
                          "real inputs, and does better with the float model."));
    }
    showChoices();
}

void RepairPanel::refresh()
{
    showChoices();
}

void RepairPanel::start()
{
    showChoices();
    if (folder_.isEmpty()) {
        return;
    }
    repaired_ = session().model();
    showRepair({}, tr("Searching…"));
    const FolderProgress progress;
    progress_->follow(progress);
    job_.start(
        [request = RepairRequest{.scenario = session().loaded(),
                                 .folder = toPath(folder_),
                                 .image = imageOptionsOf(session().scenario()),
                                 .integerOnly = integerOnly_->isChecked()},
         reference = reference_.toStdString(), progress](const CancelFlag& cancel) mutable {
            request.reference = reference.empty() ? nullptr : openModel(reference);
            return repair(request, cancel, progress);
        },
        [this](Repair result) {
            QStringList lines{toMessage(result.verdict)};
            for (const std::string& notice : result.notices) {
                lines << tr("Note: %1.").arg(toMessage(notice));
            }
            showRepair(std::move(result), lines.join('\n'));
        });
}

void RepairPanel::showRepair(Repair result, const QString& summary)
{
    progress_->stop();
    rows_->setRowCount(0);
    shown_ = std::move(result);
    rows_->setRowCount(static_cast<int>(shown_.steps.size()));
    summary_->setText(summary);
    showChoices();
}

void RepairPanel::showChoices()
{
    const ModelPtr& model = session().model();
    for (QAction* action : {start_, chooseReference_, integerOnly_}) {
        action->setEnabled(model != nullptr);
    }
    const QString name = toText(QFileInfo(reference_).fileName().toStdString());
    chooseReference_->setIconText(
        reference_.isEmpty() ? tr("Float Model…") : toMenuText(fontMetrics().elidedText(name, Qt::ElideMiddle, 150)));
    dropReference_->setVisible(!reference_.isEmpty());
    apply_->setOffered(!shown_.steps.empty() && changeLogOf(model).changes == changeLogOf(repaired_).changes);
}

QVariant RepairPanel::cell(int row, int column, int role) const
{
    const RepairStep& step = shown_.steps.at(row);
    const QString description = toMessage(step.description);
    if (role != Qt::DisplayRole) {
        return role == Qt::ToolTipRole ? ui::toolTip(description) : QVariant();
    }
    return QStringList{capitalized(description), toText(formatSnr(step.beforeDb) + " to " + formatSnr(step.afterDb)),
                       toText(fmt::format("{:+} bytes", step.addedBytes)),
                       toText(fmt::format("{:+.2f} ms of {:.2f}", step.addedMilliseconds, shown_.milliseconds))}
        .at(column);
}

} // namespace tensorstep::ui
