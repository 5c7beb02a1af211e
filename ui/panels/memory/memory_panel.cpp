#include "ui/panels/memory/memory_panel.h"

#include "core/base/text.h"
#include "core/model/names.h"
#include "core/rewrite/writer.h"
#include "core/scenario/changes.h"
#include "ui/framework/panel/analysis_controls.h"
#include "ui/framework/panel/details_view.h"
#include "ui/framework/theme/icons.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/text.h"
#include "ui/graph/overlays/memory_overlay.h"
#include "ui/graph/overlays/overlay_catalog.h"
#include "ui/panels/memory/memory_text.h"

#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QSplitter>
#include <QToolBar>
#include <QVBoxLayout>

namespace tensorstep::ui {
namespace {

/// More take too long to paint 30 times a second.
constexpr size_t kMostAnimatedBlocks = 5000;

} // namespace

MemoryPanel::MemoryPanel(Session& session, OverlayCatalog& overlays)
    : Panel(session, "memory", tr("Memory")),
      overlays_(&overlays),
      plans_(new QComboBox),
      budget_(new QLineEdit),
      plot_(new Plot),
      details_(new DetailsView(session.selection())),
      open_(makeAction(this, {"showMemory", tr("&Memory Plan"), tr("See whether the model fits on a device")},
                       [this] { this->session().showPanel(objectName()); })),
      saveCsv_(makeAction(
          this, {"exportMemoryCsv", tr("Memory Plan as CSV…"), tr("Save each tensor's lifetime and offsets as CSV")},
          [this] { save({tr("Export the Memory Plan"), "_memory.csv", tr("CSV (*.csv)")}, writeMemoryCsv); })),
      saveModel_(makeAction(this,
                            {"exportPlannedModel", tr("Model with Tighter Plan…"),
                             tr("Save a copy of the model that tells TFLite Micro to use the tighter plan")},
                            [this] {
                                save({tr("Save a Copy with the Plan"), "_planned.tflite", tr("Models (*.tflite)")},
                                     writeTighterModel);
                            }))
{
    buildControls();
    offerChart(plot_);
    nameControl(plot_, "arenaChart", tr("Arena"));
    nameControl(details_, "memoryDetails", tr("Memory figures"));
    auto* splitter = new QSplitter;
    splitter->addWidget(plot_);
    splitter->addWidget(details_);
    splitter->setStretchFactor(0, 1);
    splitter->setSizes({380, 220});
    body().addWidget(splitter, 1);

    connect(plot_, &Plot::clicked, this, &MemoryPanel::selectAt);
    connect(plot_, &Plot::hovered, this, &MemoryPanel::describeAt);
    connect(&session, &Session::snapshotChanged, this, &MemoryPanel::followExecution);
    connect(&job_, &Job::failed, this, [this](const QString& message) {
        problem_ = message;
        invalidate();
    });
    refreshOn(session, &Session::stopped);
    refreshOn(session, &Session::inputsChanged);
    refreshOn(session.selection(), &Selection::changed);
    refreshOn(*plans_, &QComboBox::currentIndexChanged);
    refreshOn(*budget_, &QLineEdit::textChanged);
    MemoryPanel::forgetModel();
}

void MemoryPanel::buildControls()
{
    nameControl(plans_, "memoryPlans", tr("Plan"), tr("TFLite Micro's own plan, or the tightest that a search found"));
    plans_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    nameControl(budget_, "memoryBudget", tr("Budget"), tr("The memory that the arena may take: 128K, 2M or bytes"));
    budget_->setPlaceholderText(tr("Budget: 128K"));
    budget_->setMaximumWidth(110);
    QLabel* caveat = makeRemark(tr("CMSIS-NN needs more scratch."));
    nameControl(caveat, "memoryCaveat", caveat->text(), ui::toolTip(toText(kArenaCaveat)));

    QToolBar* bar = makeControlBar(this);
    bar->addWidget(plans_);
    bar->addWidget(budget_);
    bar->addWidget(caveat);
    showOverlay_ = makeAction(this,
                              {"showMemoryOverlay", tr("Show Live Bytes on the Graph"),
                               tr("Colour the graph by live bytes"), icon("overlay")},
                              [this] { overlays_->choose(liveBytesOverlay().id); });
    bar->addAction(showOverlay_);
    addExportButton(*bar, {saveCsv_, saveModel_});
    body().addWidget(bar);
}

void MemoryPanel::addActions(const Menus& menus)
{
    menus.analyze->addActions({open_, showOverlay_});
    menus.exports->addActions({saveCsv_, saveModel_});
}

QJsonObject MemoryPanel::saveState() const
{
    return budget_->text().isEmpty() ? QJsonObject() : QJsonObject{{"budget", budget_->text()}};
}

void MemoryPanel::restoreState(const QJsonObject& state)
{
    budget_->setText(state["budget"].toString());
}

void MemoryPanel::forgetModel()
{
    job_.cancel();
    entry_ = -1;
    report_ = nullptr;
    problem_.clear();
    keepsZoom_ = false;
    for (QAction* action : {open_, showOverlay_, saveCsv_, saveModel_}) {
        action->setEnabled(session().model() != nullptr);
    }
}

void MemoryPanel::analyze()
{
    forgetModel();
    entry_ = session().entry();
    job_.start([model = session().model(),
                entry = entry_](const CancelFlag& cancel) { return analyzeMemory(*model, entry, cancel); },
               [this](MemoryReport report) {
                   report_ = std::make_shared<const MemoryReport>(std::move(report));
                   listPlans();
                   invalidate();
               });
}

void MemoryPanel::listPlans()
{
    plans_->clear();
    plans_->addItem((report_->fixedBlocks() > 0 ? tr("Offline plan: %1") : tr("Greedy plan: %1"))
                        .arg(toText(formatBytes(report_->greedy.bytes))));
    if (report_->savedBytes() > 0) {
        plans_->addItem(tr("Tighter plan: %1").arg(toText(formatBytes(report_->tighter().bytes))));
    }
}

const ArenaPlan& MemoryPanel::plan() const
{
    return plans_->currentIndex() == 1 ? report_->tighter() : report_->greedy;
}

void MemoryPanel::refresh()
{
    if (entry_ != session().entry()) {
        analyze();
    }
    if (!report_) {
        showHint(problem_.isEmpty() ? tr("Planning the arena…") : problem_);
        return;
    }
    if (report_->lifetimes.blocks.empty()) {
        showHint(tr("This subgraph has no activations of a fixed size, so there is nothing to plan."));
        return;
    }
    const std::optional<TensorId> tensor = session().selection().tensor();
    const std::optional<int> chosen = tensor ? report_->lifetimes.blockOf(*tensor) : std::nullopt;
    PlotContent content = chart().content(chosen, std::max(report_->greedy.bytes, report_->lifetimes.peakBytes()));
    content.markers = markers();
    plot_->setContent(std::move(content), std::exchange(keepsZoom_, true));

    const Model& model = *session().model();
    const QString summary = budgetHtml(model, *report_, budget_->text()) + memorySummaryHtml(model, *report_);
    details_->showHtml(chosen ? blockHtml(model, report_->lifetimes, plan(), *chosen) + "<hr>" + summary : summary,
                       false);
}

std::vector<PlotMarker> MemoryPanel::markers() const
{
    const std::optional<NodeId> next = session().snapshot()->nextNode();
    return chart().markers(next ? report_->lifetimes.stepOf(*next) : std::nullopt, report_->tighter().bytes);
}

void MemoryPanel::followExecution()
{
    if (report_ && isOnScreen() && report_->lifetimes.blocks.size() <= kMostAnimatedBlocks) {
        plot_->setMarkers(markers());
    }
}

void MemoryPanel::selectAt(double x, double y)
{
    if (!report_) {
        return;
    }
    if (const std::optional<int> block = chart().blockAt({x, y})) {
        session().selection().selectTensor(report_->lifetimes.blocks[*block].id);
    } else if (const std::optional<NodeId> node = chart().nodeAt(x)) {
        session().selection().selectNode(*node);
    }
}

void MemoryPanel::describeAt(double x, double y)
{
    QString text;
    if (const std::optional<int> index = report_ ? chart().blockAt({x, y}) : std::nullopt) {
        const Block& block = report_->lifetimes.blocks[*index];
        text = tensorNumber(block.id) + ", " + toText(formatBytes(block.size)) + "\n" +
               toText(shownNameOf(*session().model(), block.id));
    }
    plot_->surface()->setToolTip(ui::toolTip(text));
}

void MemoryPanel::save(const SaveRequest& request, Writer write)
{
    const int entry = session().entry();
    saveInBackground(session(), this, request,
                     [run = session().loaded(), entry, known = entry == entry_ ? report_ : nullptr,
                      write](const Path& path, const CancelFlag& cancel) {
                         const ModelPtr model =
                             run.scenario().edits.empty() ? run.model() : buildModel(withEditedConstants(run));
                         write(*model, known ? *known : analyzeMemory(*model, entry, cancel), path);
                     });
}

} // namespace tensorstep::ui
