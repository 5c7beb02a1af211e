#include "ui/panels/preprocessing/preprocessing_panel.h"

#include "core/analysis/statistics/difference.h"
#include "ui/framework/theme/icons.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/paths.h"
#include "ui/framework/widgets/progress_row.h"
#include "ui/framework/widgets/row_model.h"
#include "ui/framework/widgets/text.h"

#include <QBoxLayout>
#include <QLabel>
#include <QMenu>
#include <QToolBar>
#include <QTreeView>

namespace tensorstep::ui {

PreprocessingPanel::PreprocessingPanel(Session& session)
    : Panel(session, "preprocessing", tr("Preprocessing")),
      summary_(makePlainLabel()),
      table_(new QTreeView),
      rows_(new RowModel({tr("Preprocessing"), tr("Answer"), tr("Score"), tr("Accuracy"), tr("Clipped")},
                         std::bind_front(&PreprocessingPanel::cell, this), this))
{
    makeActions();
    QToolBar* bar = makeControlBar(this);
    bar->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    bar->addActions({try_, tryFolder_, use_});
    progress_ = new ProgressRow("preprocessingProgress", cancel_);
    nameControl(summary_, "preprocessingSummary", tr("Verdict"));
    summary_->setWordWrap(true);
    summary_->setMargin(6);
    nameControl(table_, "preprocessingTrials", tr("Ways to prepare the picture"));
    table_->setModel(rows_);
    styleAsTable(table_);
    body().addWidget(bar);
    body().addWidget(progress_);
    body().addWidget(summary_);
    body().addWidget(table_, 1);
    connect(table_, &QTreeView::activated, this, &PreprocessingPanel::useSelected);
    connect(&job_, &Job::failed, this, [this](const QString& message) { showTrials({}, asSentence(message)); });
    refreshOn(session, &Session::scenarioChanged);
    PreprocessingPanel::forgetModel();
}

void PreprocessingPanel::makeActions()
{
    try_ = makeAction(this,
                      {"tryPreprocessing", tr("Try Other &Preprocessing"),
                       tr("Run the picture in the usual ranges, colour orders and layouts"), icon("run")},
                      [this] { tryOn({}); });
    try_->setIconText(tr("Current Input"));
    tryFolder_ = makeAction(this,
                            {"tryPreprocessingOnFolder", tr("Try Other Preprocessing on a Folder…"),
                             tr("Where subfolders name the classes, this measures the accuracy of each")},
                            [this] {
                                const QString folder = askFolder(this, tr("Try Other Preprocessing"), folder_);
                                if (!folder.isEmpty()) {
                                    tryOn(folder);
                                }
                            });
    tryFolder_->setIconText(tr("Folder…"));
    use_ = makeAction(this,
                      {"usePreprocessing", tr("Use the Selected Preprocessing"),
                       tr("Give the debugger the input prepared this way"), icon("done")},
                      [this] { useSelected(); });
    use_->setIconText(tr("Use"));
    cancel_ = makeAction(this, {"cancelPreprocessing", tr("Cancel Trying Preprocessing"), tr("Stop trying")}, [this] {
        job_.cancel();
        folder_.clear();
        showTrials({}, tr("Cancelled."));
    });
}

void PreprocessingPanel::addActions(const Menus& menus)
{
    menus.analyze->addMenu(tr("Preprocessing"))->addActions({try_, tryFolder_, use_, cancel_});
}

void PreprocessingPanel::forgetModel()
{
    job_.cancel();
    folder_.clear();
    showTrials({}, {});
    try_->setEnabled(session().model() != nullptr);
    tryFolder_->setEnabled(try_->isEnabled());
}

void PreprocessingPanel::tryOn(const QString& folder)
{
    folder_ = folder;
    session().showPanel(objectName());
    invalidate();
}

void PreprocessingPanel::refresh()
{
    const FolderProgress progress;
    progress_->follow(progress);
    job_.start(
        [loaded = session().loaded(), folder = toPath(folder_), progress](const CancelFlag& cancel) {
            const Model& model = *loaded.model();
            const auto scores = classifierOutputOf(model, loaded.scenario().invocations.back().subgraph);
            return tryPreprocessing(loaded, folder, imageOptionsOf(loaded.scenario()),
                                    scores ? labelsFor(model, *scores) : std::vector<std::string>(), cancel, progress);
        },
        [this](const PreprocessingTrials& result) {
            const QString scope = tr(" Over %1 of the folder's %2 files; the answers are for the first.")
                                      .arg(result.inputCount)
                                      .arg(result.inputCount + result.skipped.size());
            showTrials(result, toMessage(result.verdict) + (folder_.isEmpty() ? QString() : scope));
        });
}

void PreprocessingPanel::showTrials(std::optional<PreprocessingTrials> result, const QString& summary)
{
    progress_->stop();
    rows_->setRowCount(0);
    shown_ = std::move(result).value_or(PreprocessingTrials());
    rows_->setRowCount(static_cast<int>(shown_.trials.size()));
    table_->setCurrentIndex(rows_->index(0, 0));
    table_->resizeColumnToContents(0);
    table_->resizeColumnToContents(1);
    use_->setEnabled(!shown_.trials.empty());
    summary_->setText(summary);
}

void PreprocessingPanel::useSelected()
{
    if (!table_->currentIndex().isValid()) {
        return;
    }
    session().changeScenario(
        [id = shown_.input, source = shown_.trials[table_->currentIndex().row()].source](Scenario& scenario) {
            std::erase_if(scenario.edits, [&](const Edit& edit) { return edit.tensor == id; });
            // An edit, unlike a value as the source, is kept in the workspace and can be undone.
            if (source.kind == InputSource::Kind::Value) {
                scenario.edits.push_back({id, storedAs(*scenario.model, id, {source.value, {}}), Moment()});
            } else if (InputSource& own = scenario.invocations.back().inputs[id.tensor]; own.kind == source.kind) {
                own.image = source.image;
            } else {
                own = source;
            }
        });
}

QVariant PreprocessingPanel::cell(int row, int column, int role) const
{
    const PreprocessingTrial& trial = shown_.trials.at(row);
    if (role != Qt::DisplayRole) {
        return {};
    }
    const auto percent = [](double share) { return QString::number(100 * share, 'f', 1) + '%'; };
    return QStringList{toText(trial.title) + (trial.isCurrent ? tr(" (current)") : QString()),
                       trial.answer ? QString("%1 ").arg(trial.answer->index) + toText(trial.answer->label) : QString(),
                       trial.answer ? QString::number(trial.score, 'f', 3) : QString(),
                       trial.accuracy ? percent(*trial.accuracy) : QString(), percent(trial.clippedShare)}
        .at(column);
}

} // namespace tensorstep::ui
