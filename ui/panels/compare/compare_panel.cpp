#include "ui/panels/compare/compare_panel.h"

#include "core/platform/atomic_file.h"
#include "ui/framework/panel/remedy_action.h"
#include "ui/framework/theme/icons.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/numerics_text.h"
#include "ui/framework/widgets/paths.h"
#include "ui/framework/widgets/text.h"
#include "ui/graph/overlays/overlay_catalog.h"
#include "ui/panels/compare/channel_errors.h"
#include "ui/panels/compare/comparison_tables.h"
#include "ui/panels/compare/data_set_views.h"
#include "ui/panels/compare/result_pair_view.h"
#include "ui/panels/compare/side_by_side_window.h"
#include "ui/panels/compare/snr_pictures.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QFileInfo>
#include <QInputDialog>
#include <QLabel>
#include <QMenu>
#include <QSplitter>
#include <QStackedWidget>
#include <QToolBar>
#include <QToolButton>

namespace tensorstep::ui {
namespace {

void addWithText(QToolBar& bar, QAction* action, const QString& text)
{
    action->setIconText(text);
    bar.addAction(action);
    qobject_cast<QToolButton*>(bar.widgetForAction(action))->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
}

/// The verdict, and what it must be read with.
QString summaryOf(const Comparison& comparison, const ComparisonRequest& request)
{
    QStringList sentences{toMessage(comparison.verdict)};
    if (!comparison.stopMessage.empty()) {
        sentences << toMessage(comparison.stopMessage) + '.';
    }
    if (!request.folder.empty()) {
        const auto used = std::ranges::count(comparison.samples, std::string(), &ComparedSample::problem);
        sentences << QObject::tr("Over %1 of the folder's %2 files.").arg(used).arg(comparison.samples.size());
    } else if (!comparison.b.isDump() && request.a.scenario().hasRandomInput()) {
        sentences << QObject::tr("These are random inputs; choose real ones in Inputs.");
    }
    return sentences.join(' ');
}

} // namespace

ComparePanel::ComparePanel(Session& session, OverlayCatalog& overlays, ResultChoices& results)
    : Panel(session, "compare", tr("Compare")),
      overlays_(&overlays),
      runner_(new ComparisonRunner(session, this)),
      pagePicker_(new QComboBox),
      verdict_(makePlainLabel()),
      invitation_(makePlainLabel(tr("Open a second model, such as this one's quantized twin, or an .npz file of this "
                                    "model's tensors from a device, to see where the two part. Under Numerics, compare "
                                    "it with itself as another runtime computes it."))),
      pages_(new QStackedWidget),
      gallery_(new FlippedGallery(*runner_)),
      confusion_(new ConfusionView),
      chart_(new Plot)
{
    makeActions();
    body().addWidget(makeBar());

    progress_ = new ProgressRow("compareProgress", cancel_);
    body().addWidget(progress_);

    nameControl(verdict_, "compareVerdict", tr("Verdict"));
    verdict_->setWordWrap(true);
    verdict_->setContentsMargins(8, 4, 8, 4);
    verdict_->setAutoFillBackground(true);
    verdict_->setTextInteractionFlags(Qt::TextSelectableByMouse);
    body().addWidget(verdict_);
    makePages(results);
    body().addWidget(pages_, 1);

    connect(runner_, &ComparisonRunner::resultChanged, this, &ComparePanel::takeResult);
    connect(runner_, &ComparisonRunner::runningChanged, this, &ComparePanel::updateControls);
    connect(runner_, &ComparisonRunner::memberRequired, this, &ComparePanel::askForMember, Qt::QueuedConnection);
    connect(&session.selection(), &Selection::changed, this, &ComparePanel::showSelection);
    connect(chart_, &Plot::clicked, this, [this](double x) { selectNearest(x); });
    updateControls();
}

void ComparePanel::makeActions()
{
    open_ = makeAction(
        this,
        {"compareWith", tr("&Compare With…"), tr("Choose B: a second model, or an .npz file of tensors"), icon("open")},
        [this] { askForOther(); });
    folder_ = makeAction(this,
                         {"compareFolder", tr("Compare Over a Folder…"),
                          tr("Compare on every input in a folder. Without a second file, B is this model in float.")},
                         [this] { askForFolder(); });
    oneInput_ = makeAction(
        this, {"compareOneInput", tr("Compare on the Current Input"), tr("Leave the folder"), icon("close")}, [this] {
            ComparisonRunner::Choice choice = runner_->choice();
            choice.folder.clear();
            runner_->start(choice);
        });
    openDumpFolder_ = makeAction(
        this, {"compareWithDumpFolder", tr("Compare With a Folder of Tensors…"), tr("Choose B: files such as t12.bin")},
        [this] { compareWithPath(askFolder(this, tr("Compare With a Folder of Tensors"), {})); });
    tolerance_ =
        makeAction(this, {"compareTolerance", tr("Comparison Tolerance…"), tr("The error that is never a fault")},
                   [this] { askForTolerance(); });
    again_ = makeAction(this, {"compareAgain", tr("Compare Again"), tr("Read B anew, and compare"), icon("restart")},
                        [this] { runner_->start(runner_->choice()); });
    divergence_ = makeAction(this,
                             {"runToDivergence", tr("Run to the First &Divergence"),
                              tr("Run through the first node where A and B part"), icon("run_to")},
                             [this] { runner_->runToDivergence(); });
    sideBySide_ = makeAction(this,
                             {"sideBySide", tr("Compare &Side by Side"),
                              tr("Both graphs, and both values with their difference"), icon("side_by_side")},
                             [this] { showSideBySide(); });
    export_ =
        makeAction(this, {"exportComparison", tr("Comparison as CSV…"), tr("Save the table as CSV"), icon("save")},
                   [this] { exportCsv(); });
    cancel_ = makeAction(this, {"compareCancel", tr("Cancel Comparing"), tr("Stop comparing")},
                         [this] { runner_->cancel(); });
    experiment_ = new RemedyAction(
        session(),
        {"compareExperiment", tr("Debug Experiment"),
         tr("Make the experiment in the debugger. If it changes B, the window opens B.")},
        tr("Undo Experiment"), [this] { runner_->applyExperiment(); }, this);
    numerics_ = new QMenu(tr("Compare With &Numerics"), this);
    for (const Numerics numerics : kAllNumerics) {
        const ActionSpec spec{"compareNumerics_" + toText(toString(numerics)), numericsTitle(numerics),
                              tr("Run B with %1").arg(toMessage(descriptionOf(numerics)))};
        numerics_->addAction(makeAction(this, spec, [this, numerics] { compareWithNumerics(numerics); }));
    }
}

void ComparePanel::compareWithNumerics(Numerics numerics)
{
    const bool isDump = runner_->result() && runner_->result()->b.isDump();
    ComparisonRunner::Choice choice = isDump ? ComparisonRunner::Choice() : runner_->latestChoice();
    choice.numerics = numerics;
    restored_ = {};
    session().showPanel(objectName());
    runner_->start(choice);
}

QToolBar* ComparePanel::makeBar()
{
    QToolBar* bar = makeControlBar(this);
    addWithText(*bar, open_, {});
    auto* numerics = new QToolButton;
    numerics->setDefaultAction(numerics_->menuAction());
    numerics->setPopupMode(QToolButton::InstantPopup);
    nameControl(numerics, "compareNumerics", tr("B's numerics"),
                tr("Run B with another runtime's arithmetic. Without a second file, B is this model."));
    bar->addWidget(numerics);
    addWithText(*bar, folder_, tr("Folder…"));
    bar->addAction(oneInput_);
    bar->addAction(again_);
    bar->addSeparator();
    nameControl(pagePicker_, "comparePage", tr("List"), tr("What the panel lists"));
    pagePicker_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    bar->addWidget(pagePicker_);
    bar->addSeparator();
    addWithText(*bar, experiment_->action(), {});
    bar->addAction(divergence_);
    addWithText(*bar, sideBySide_, tr("Side by Side"));
    bar->addAction(export_);
    return bar;
}

void ComparePanel::makePages(ResultChoices& results)
{
    using Kind = ComparisonTable::Kind;
    for (const auto& [kind, id, title] : {std::tuple(Kind::Tensors, "compareTensors", tr("Tensors")),
                                          std::tuple(Kind::Changes, "compareChanges", tr("Structure")),
                                          std::tuple(Kind::Unmatched, "compareUnmatched", tr("Not compared")),
                                          std::tuple(Kind::Samples, "compareSamples", tr("Inputs"))}) {
        tables_.push_back(new ComparisonTable(*runner_, kind));
        nameControl(tables_.back(), id, title);
        pagePicker_->addItem(title);
    }
    offerChart(chart_);
    nameControl(chart_, "compareChart", tr("SNR by node"),
                tr("The line is the SNR of each result. The bars are each node's own, with nothing inherited."));
    auto* split = new QSplitter;
    split->addWidget(tables_.front());
    split->addWidget(chart_);
    split->setSizes({6200, 3800});
    pages_->addWidget(split);
    std::for_each(tables_.begin() + 1, tables_.end(), [this](QWidget* table) { pages_->addWidget(table); });
    pagePicker_->addItem(tr("Results"));
    pages_->addWidget(new ResultPairView(*runner_, results));
    pagePicker_->addItems({gallery_->accessibleName(), tr("Accuracy by class"), tr("Error by channel")});
    pages_->addWidget(gallery_);
    pages_->addWidget(confusion_);
    pages_->addWidget(new ChannelErrors(*runner_));
    invitation_->setAlignment(Qt::AlignCenter);
    invitation_->setWordWrap(true);
    invitation_->setMargin(12);
    invitation_->setAutoFillBackground(true);
    invitation_->setBackgroundRole(QPalette::Base);
    invitation_->setForegroundRole(QPalette::PlaceholderText);
    pages_->addWidget(invitation_);
    connect(pagePicker_, &QComboBox::currentIndexChanged, this, &ComparePanel::updateControls);
}

void ComparePanel::addActions(const Menus& menus)
{
    menus.analyze->addSeparator();
    menus.analyze->addActions({open_, openDumpFolder_, numerics_->menuAction(), folder_, oneInput_, tolerance_, again_,
                               cancel_, sideBySide_, divergence_, experiment_->action()});
    menus.analyze->addSeparator();
    menus.exports->addAction(export_);
    stepping_ = {menus.shared.restart, menus.shared.stepBack, menus.shared.stepOver, menus.shared.run, divergence_};
}

QJsonObject ComparePanel::saveState() const
{
    const ComparisonRunner::Choice& choice = restored_.isEmpty() ? runner_->latestChoice() : restored_;
    QJsonObject state{
        {"path", choice.path}, {"member", choice.member}, {"folder", choice.folder}, {"tolerance", choice.tolerance}};
    if (choice.numerics) {
        state["numerics"] = toText(toString(*choice.numerics));
    }
    return choice.isEmpty() ? QJsonObject() : state;
}

void ComparePanel::restoreState(const QJsonObject& state)
{
    restored_ = {state["path"].toString(), state["member"].toString(), state["folder"].toString(),
                 numericsNamed(state["numerics"].toString().toStdString()),
                 std::max(state["tolerance"].toDouble(), 0.0)};
    invalidate();
}

void ComparePanel::forgetModel()
{
    restored_ = {};
    updateControls();
}

void ComparePanel::askForOther()
{
    compareWithPath(askOpenPath(this, tr("Compare With"),
                                tr("Models and tensors (*.tflite *.lite *.task *.litertlm *.npz);;All files (*)")));
}

void ComparePanel::compareWithPath(const QString& path)
{
    if (!path.isEmpty()) {
        restored_ = {};
        session().showPanel(objectName());
        runner_->start({path});
    }
}

void ComparePanel::askForFolder()
{
    ComparisonRunner::Choice choice = runner_->choice();
    choice.numerics = choice.isEmpty() ? Numerics::Real : choice.numerics;
    choice.folder = askFolder(this, tr("Compare Over a Folder of Inputs"), choice.folder);
    if (!choice.folder.isEmpty()) {
        session().showPanel(objectName());
        runner_->start(choice);
    }
}

void ComparePanel::askForTolerance()
{
    ComparisonRunner::Choice choice = runner_->choice();
    bool accepted = false;
    choice.tolerance = QInputDialog::getDouble(this, tr("Comparison Tolerance"),
                                               tr("A node's own error up to this, in real values, is no fault:"),
                                               choice.tolerance, 0, 1e9, 8, &accepted);
    if (accepted) {
        runner_->start(choice);
    }
}

void ComparePanel::askForMember(ComparisonRunner::Choice choice, const QStringList& members)
{
    QStringList shown;
    for (const QString& member : members) {
        shown << toText(member.toStdString());
    }
    bool accepted = false;
    const QString picked = QInputDialog::getItem(this, tr("Compare With"), tr("The file holds several models:"), shown,
                                                 0, false, &accepted);
    if (accepted && shown.contains(picked)) {
        choice.member = members[shown.indexOf(picked)];
        runner_->start(choice);
    }
}

void ComparePanel::exportCsv()
{
    const ComparisonPtr comparison = runner_->result();
    const QString path = askSavePath(this, tr("Export the Comparison"), "comparison.csv", tr("CSV (*.csv)"));
    if (comparison && !path.isEmpty()) {
        session().attempt([&] { writeFileAtomically(toPath(path), toCsv(*comparison)); });
    }
}

void ComparePanel::showSideBySide()
{
    if (window_ == nullptr) {
        window_ = new SideBySideWindow(*runner_, stepping_, this);
    }
    window_->show();
    window_->raise();
    window_->activateWindow();
}

void ComparePanel::takeResult()
{
    const ComparisonPtr& comparison = runner_->result();
    OverlayCatalog& overlays = *overlays_;
    for (const SnrKind kind : {SnrKind::Total, SnrKind::Own}) {
        if (comparison) {
            overlays.offer(snrOverlay(comparison, kind));
        } else {
            overlays.withdraw(snrOverlayId(kind));
        }
    }
    if (!std::exchange(hadResult_, comparison != nullptr) && comparison) {
        overlays.choose(snrOverlayId(SnrKind::Total));
        if (comparison->suspect) {
            runner_->select(comparison->rows[comparison->suspect->row]);
        }
    }
    for (int page = 0; page < std::ssize(tables_); ++page) {
        ComparisonTable& table = *tables_[page];
        table.reload();
        pagePicker_->setItemText(page,
                                 table.accessibleName() + (comparison ? QString(" (%1)").arg(table.entryCount()) : ""));
    }
    pagePicker_->setItemText(pages_->indexOf(gallery_),
                             QString("%1 (%2)").arg(gallery_->accessibleName()).arg(gallery_->reload()));
    confusion_->setComparison(comparison);
    updateControls();
    invalidate();
}

void ComparePanel::updateControls()
{
    const ComparisonPtr& comparison = runner_->result();
    open_->setEnabled(session().model() != nullptr);
    numerics_->menuAction()->setEnabled(session().model() != nullptr);
    const std::optional<Numerics> numerics = comparison ? runner_->choice().numerics : std::nullopt;
    numerics_->menuAction()->setIconText(numerics ? numericsTitle(*numerics) : tr("Numerics"));
    const QString path = runner_->choice().path;
    const QString name = path.isEmpty() ? tr("this model") : toText(QFileInfo(path).fileName().toStdString());
    open_->setIconText(comparison ? toMenuText(tr("B: %1").arg(fontMetrics().elidedText(name, Qt::ElideMiddle, 150)))
                                  : tr("Compare With…"));
    for (QAction* action : {again_, tolerance_, divergence_, sideBySide_, export_}) {
        action->setEnabled(comparison != nullptr);
    }
    experiment_->setOffered(comparison && comparison->suspect &&
                            !comparison->suspect->experiment.value_or(Experiment()).remedy.isEmpty());
    openDumpFolder_->setEnabled(open_->isEnabled());
    folder_->setEnabled(open_->isEnabled() && !(comparison && comparison->b.isDump()));
    oneInput_->setVisible(!runner_->choice().folder.isEmpty());
    pagePicker_->setEnabled(comparison != nullptr);
    runner_->isRunning() ? progress_->follow(runner_->progress()) : progress_->stop();
    verdict_->setVisible(comparison != nullptr);
    pages_->setCurrentIndex(comparison ? pagePicker_->currentIndex() : pages_->indexOf(invitation_));
}

void ComparePanel::refresh()
{
    if (!restored_.isEmpty() && (restored_.path.isEmpty() || QFileInfo::exists(restored_.path))) {
        runner_->start(std::exchange(restored_, {}));
    }
    const ComparisonPtr& comparison = runner_->result();
    if (!comparison) {
        return;
    }
    const bool complete =
        comparison->stopMessage.empty() && !comparison->sizesDiffer && !comparison->partsAt && !comparison->isDoubtful;
    QPalette colours;
    colours.setColor(QPalette::Window, mix(theme().surface,
                                           comparison->suspect ? theme().error
                                           : complete          ? theme().done
                                                               : theme().warning,
                                           0.12));
    verdict_->setPalette(colours);
    verdict_->setText(summaryOf(*comparison, runner_->request()));
    chart_->setContent(snrChart(*comparison));
    showSelection();
}

void ComparePanel::showSelection()
{
    if (!isOnScreen()) {
        invalidate();
    } else if (runner_->result()) {
        const int row = runner_->selectedRow();
        tables_.front()->showEntry(row);
        chart_->setMarkers(snrMarkers(*runner_->result(), row));
    }
}

void ComparePanel::selectNearest(double node)
{
    if (const ComparisonPtr comparison = runner_->result(); comparison && !comparison->rows.empty()) {
        runner_->select(*std::ranges::min_element(comparison->rows, {}, [&](const ComparisonRow& row) {
            return std::pair(row.subgraph != comparison->a.subgraph, std::abs(row.node - node));
        }));
    }
}

} // namespace tensorstep::ui
