#include "ui/panels/findings/findings_panel.h"

#include "core/base/text.h"
#include "ui/framework/panel/details_view.h"
#include "ui/framework/panel/remedy_action.h"
#include "ui/framework/panel/target_choice.h"
#include "ui/framework/session/known_findings.h"
#include "ui/framework/theme/icons.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/paths.h"
#include "ui/framework/widgets/progress_row.h"
#include "ui/framework/widgets/row_model.h"
#include "ui/framework/widgets/text.h"
#include "ui/panels/findings/finding_text.h"

#include <QDir>
#include <QHeaderView>
#include <QLabel>
#include <QMenu>
#include <QSplitter>
#include <QStatusBar>
#include <QToolBar>
#include <QToolButton>
#include <QTreeView>
#include <QVBoxLayout>

namespace tensorstep::ui {
namespace {

bool endsRun(const Snapshot& snapshot)
{
    const StopReason reason = snapshot.stop.reason;
    return (reason == StopReason::Finished && !snapshot.hasNextInvocation()) || reason == StopReason::Error ||
           reason == StopReason::NullRegistration || reason == StopReason::StepLimit;
}

} // namespace

void FindingsPanel::Check::reset()
{
    job.cancel();
    result.reset();
}

FindingsPanel::FindingsPanel(Session& session, TargetChoice& target)
    : Panel(session, "findings", tr("Findings")),
      target_(&target),
      rows_(new RowModel({tr("Finding"), tr("Where")}, std::bind_front(&FindingsPanel::cell, this), this))
{
    buildWidgets();
    followSession();
    for (Check* check : {&file_, &weights_, &values_}) {
        connect(&check->job, &Job::failed, this, [this, check](const QString& message) {
            check->result = {{Severity::Warning, FindingKind::IncompleteRun, "A check could not finish",
                              message.toStdString(), "Correct that, and run the checks again."}};
            advance();
        });
    }
}

void FindingsPanel::buildWidgets()
{
    const ActionSpec spec{"runChecks", tr("Run &Checks"),
                          tr("Run the model apart from the debugger, and check its values"), icon("run"),
                          QKeySequence(Qt::Key_F7)};
    runChecks_ = makeAction(this, spec, [this] { runChecksOn({}); });
    checkFolder_ = makeAction(
        this, {"checkFolder", tr("Run Checks on a Folder…"), tr("Check the values on every input in a folder")},
        [this] {
            if (const QString folder = askFolder(this, tr("Run Checks on a Folder"), folder_); !folder.isEmpty()) {
                runChecksOn(folder);
            }
        });
    checkFolder_->setIconText(tr("Folder…"));
    checkFolder_->setEnabled(false);
    cancelChecks_ = makeAction(this, {"cancelChecks", tr("Cancel Checks"), tr("Stop checking the folder")}, [this] {
        checked_.reset();
        values_.reset();
        advance();
    });
    progress_ = new ProgressRow("findingsProgress", cancelChecks_);
    runChecks_->setEnabled(false);
    connect(target_, &TargetChoice::changed, this, [this] {
        file_.reset();
        values_.reset();
        advance();
    });
    count_ = new QToolButton(this);
    nameControl(count_, "findingsCount", tr("Number of findings"), tr("Show the Findings panel"));
    count_->setAutoRaise(true);
    count_->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    connect(count_, &QToolButton::clicked, this, [this] { session().showPanel(objectName()); });
    summary_ = makePlainLabel();
    summary_->setObjectName("findingsSummary");
    summary_->setContentsMargins(8, 0, 8, 4);
    summary_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    QToolBar* bar = makeControlBar(this);
    bar->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    bar->addActions({runChecks_, checkFolder_});
    experiment_ = new RemedyAction(
        session(),
        {"applyExperiment", tr("Apply Experiment"),
         tr("Make the finding's experiment in the debugger, or take it back")},
        tr("Undo Experiment"), [this] { session().applyRemedy(selectedRemedy()); }, this);
    target_->addControls(*bar, "findingsTarget");
    bar->addAction(experiment_->action());

    list_ = new QTreeView;
    nameControl(list_, "findingsList", tr("Findings"));
    list_->setModel(rows_);
    styleAsTable(list_);
    list_->header()->setStretchLastSection(false);
    list_->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    list_->setColumnWidth(1, 96);
    const auto goToRow = [this](const QModelIndex& index) { goTo(shown_.at(index.row())); };
    connect(list_, &QTreeView::clicked, this, goToRow);
    connect(list_, &QTreeView::activated, this, goToRow);
    connect(list_->selectionModel(), &QItemSelectionModel::currentRowChanged, this, &FindingsPanel::showDetails);
    details_ = new DetailsView(session().selection());
    nameControl(details_, "findingDetails", tr("Finding in detail"));
    auto* splitter = new QSplitter;
    splitter->addWidget(list_);
    splitter->addWidget(details_);
    splitter->setSizes({2000, 3000});
    body().addWidget(bar);
    body().addWidget(progress_);
    body().addWidget(summary_);
    body().addWidget(splitter, 1);
}

void FindingsPanel::followSession()
{
    connect(&session(), &Session::scenarioChanged, this, &FindingsPanel::dropOutdatedValueFindings);
    connect(&session(), &Session::engineChanged, this, [this] {
        file_.reset();
        advance();
    });
    connect(&session(), &Session::stopped, this, [this] {
        selectEvidence();
        if (!checked_ && endsRun(*session().snapshot())) {
            requestValueChecks();
        }
    });
    connect(&session(), &Session::busyChanged, this, [this] {
        if (!session().isBusy()) {
            destination_.reset();
        }
    });
}

void FindingsPanel::addActions(const Menus& menus)
{
    menus.analyze->addActions({runChecks_, checkFolder_, cancelChecks_, experiment_->action()});
    menus.statusBar->addPermanentWidget(count_);
    count_->hide();
}

QJsonObject FindingsPanel::saveState() const
{
    return {{"target", toText(toString(target_->target()))}};
}

void FindingsPanel::restoreState(const QJsonObject& state)
{
    target_->setTarget(parseTarget(state["target"].toString().toStdString()).value_or(target_->target()));
}

void FindingsPanel::forgetModel()
{
    for (Check* check : {&file_, &weights_, &values_}) {
        check->reset();
    }
    checked_.reset();
    destination_.reset();
    shown_.clear();
    rows_->setRowCount(0);
    details_->showHtml({});
    runChecks_->setEnabled(session().model() != nullptr);
    checkFolder_->setEnabled(runChecks_->isEnabled());
    progress_->stop();
    weightsWanted_ = false;
    experiment_->setOffered(false);
    count_->hide();
    advance();
}

void FindingsPanel::dropOutdatedValueFindings()
{
    if (checked_ && checked_ != session().loaded()) {
        checked_.reset();
        values_.reset();
        advance();
    }
}

void FindingsPanel::requestValueChecks()
{
    checked_ = session().loaded();
    advance();
}

void FindingsPanel::runChecksOn(const QString& folder)
{
    folder_ = folder;
    values_.reset();
    requestValueChecks();
    session().showPanel(objectName());
}

void FindingsPanel::startValueChecks(const LoadedScenario& scenario)
{
    const FolderProgress progress;
    progress_->follow(progress);
    start(values_, [=, folder = toPath(folder_), target = target_->target()](const CancelFlag& cancel) {
        if (folder.empty()) {
            Findings findings = checkValues(scenario, cancel);
            std::ranges::move(checkHalfPrecision(scenario, target, cancel), std::back_inserter(findings));
            return findings;
        }
        FolderCheck check =
            checkFolder(scenario, folder, imageOptionsOf(scenario.scenario()), target, cancel, progress);
        if (!check.skipped.empty()) {
            check.findings.push_back({Severity::Note, FindingKind::IncompleteRun,
                                      countOf(std::ssize(check.skipped), "file") + " skipped",
                                      "The first: " + printable(check.skipped[0]), "Keep only inputs in the folder."});
        }
        return check.findings;
    });
}

void FindingsPanel::start(Check& check, std::function<Findings(const CancelFlag&)> work)
{
    if (check.isIdle()) {
        check.job.start(std::move(work), [this, &check](Findings findings) {
            check.result = std::move(findings);
            advance();
        });
    }
}

void FindingsPanel::refresh()
{
    weightsWanted_ = true;
    advance();
}

void FindingsPanel::advance()
{
    const ModelPtr model = session().model();
    if (!model) {
        return;
    }
    start(file_, [model, support = session().supportTable(), target = target_->target()](const CancelFlag&) {
        return checkFile(*model, *support, target);
    });
    if (weightsWanted_ || checked_) {
        start(weights_, [model](const CancelFlag& cancel) { return checkWeights(*model, cancel); });
    }
    if (!checked_) {
        folder_.clear();
    } else if (values_.isIdle()) {
        startValueChecks(*checked_);
    }
    if (folder_.isEmpty() || !values_.job.isRunning()) {
        progress_->stop();
    }
    showFindings();
}

void FindingsPanel::showFindings()
{
    std::vector<Findings> lists;
    for (const Check* check : {&file_, &weights_, &values_}) {
        lists.push_back(check->result.value_or(Findings()));
    }
    Findings ranked = rankFindings(*session().model(), lists);
    const bool same = std::ranges::equal(ranked, shown_, {}, &Finding::message, &Finding::message);
    if (!same) {
        rows_->setRowCount(0);
    }
    shown_ = std::move(ranked);
    rows_->setRowCount(static_cast<int>(shown_.size()));
    if (!same) {
        list_->setCurrentIndex(rows_->index(0, 0));
    }
    list_->setVisible(!shown_.empty());
    const QString counts = toText(summaryOf(shown_));
    summary_->setText(capitalized(counts) + " · " + progressText());
    summary_->setToolTip(ui::toolTip(toText(blindSpotsOf(target_->target()))));
    count_->setText(counts);
    count_->setIcon(shown_.empty() ? QIcon() : severityIcon(shown_.front().severity));
    count_->setVisible(!shown_.empty());
    session().setFindings({shown_, progressText()});
    showDetails();
}

QString FindingsPanel::progressText() const
{
    if (file_.result && weights_.isIdle()) {
        return tr("weights and values not checked yet");
    }
    if (!file_.result || !weights_.result) {
        return tr("checking the file…");
    }
    if (!checked_) {
        return tr("values not checked yet");
    }
    if (!values_.result) {
        return tr("checking values…");
    }
    if (!folder_.isEmpty()) {
        return tr("file checked, and values over %1").arg(toText(QDir(folder_).dirName().toStdString()));
    }
    return checked_->scenario().hasRandomInput() ? tr("values checked on random inputs")
                                                 : tr("file and values checked");
}

Remedy FindingsPanel::selectedRemedy() const
{
    const int row = list_->currentIndex().row();
    return row >= 0 && row < std::ssize(shown_) ? shown_[row].experiment.value_or(Experiment()).remedy : Remedy();
}

void FindingsPanel::showDetails()
{
    experiment_->setOffered(!selectedRemedy().isEmpty());
    const auto blindSpotsAfter = [this](const QString& verdict) {
        return html::muted(verdict) + "<p>" + html::muted(toText(blindSpotsOf(target_->target()))) + "</p>";
    };
    if (const int row = list_->currentIndex().row(); row >= 0 && row < std::ssize(shown_)) {
        details_->showHtml(findingHtml(*session().model(), shown_[row]), false);
    } else if (!values_.result || !checked_) {
        details_->showHtml(
            blindSpotsAfter(tr("Nothing found so far. Values are checked when a run (F5) ends, or with Run "
                               "Checks (F7).")));
    } else {
        details_->showHtml(
            blindSpotsAfter(folder_.isEmpty() && checked_->scenario().hasRandomInput()
                                ? tr("Nothing found. Real data, chosen in the Inputs panel, tells more than "
                                     "random inputs.")
                                : tr("Nothing found in the file, or in the values for these inputs.")));
    }
}

QVariant FindingsPanel::cell(int row, int column, int role) const
{
    if (row >= std::ssize(shown_)) {
        return {};
    }
    const Finding& finding = shown_[row];
    switch (role) {
    case Qt::DisplayRole: return column == 0 ? toText(finding.title) : findingPlace(*session().model(), finding);
    case Qt::DecorationRole: return column == 0 ? severityIcon(finding.severity) : QVariant();
    case Qt::ToolTipRole: return ui::toolTip(toText(toString(finding.severity) + ": " + finding.title));
    default: return {};
    }
}

void FindingsPanel::goTo(const Finding& finding)
{
    destination_ = finding;
    selectEvidence();
    const std::optional<NodeId> node = finding.nodeId();
    if (finding.step) {
        session().goTo({finding.invocation, *finding.step});
        if (finding.kind == FindingKind::EndlessLoop) {
            session().run({.until = Breakpoint{.node = node}, .useBreakpoints = false});
        }
    } else if (!node) {
        destination_.reset();
    } else if (finding.afterNode) {
        session().goAfter(*node);
    } else {
        session().goBefore(*node);
    }
}

void FindingsPanel::selectEvidence()
{
    if (!destination_) {
        return;
    }
    const Finding finding = *destination_;
    if (const std::optional<TensorId> tensor = finding.tensorId()) {
        session().selection().selectTensor(*tensor, finding.element);
    } else if (const std::optional<NodeId> node = finding.nodeId()) {
        session().selection().selectNode(*node);
    }
}

} // namespace tensorstep::ui
