#include "ui/panels/profile/profile_panel.h"

#include "ui/framework/panel/analysis_controls.h"
#include "ui/framework/theme/icons.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/peak_series.h"
#include "ui/framework/widgets/text.h"
#include "ui/graph/overlays/metric.h"
#include "ui/graph/overlays/overlay_catalog.h"
#include "ui/panels/profile/profile_table.h"

#include <QComboBox>
#include <QHeaderView>
#include <QLabel>
#include <QMenu>
#include <QScopedValueRollback>
#include <QSpinBox>
#include <QSplitter>
#include <QToolBar>
#include <QVBoxLayout>

#include <cmath>

namespace tensorstep::ui {
namespace {

struct Measurement {
    Profile profile;
    std::optional<Fault> fault;
};

Measurement timeModel(const LoadedScenario& scenario, TimingOptions options, const CancelFlag& cancel)
{
    const Timing timing = timeInference(scenario, options, cancel);
    return {measuredProfile(*scenario.model(), scenario.scenario().invocations[options.item].subgraph, timing),
            timing.fault};
}

/// Scales counts to thousands, millions and so on, and returns the title of their axis.
QString scaleForAxis(std::vector<double>& values, int metric)
{
    static const std::vector<std::pair<double, QString>> kCounts = {{1e9, ", G"}, {1e6, ", M"}, {1e3, ", k"}};
    static const std::vector<std::pair<double, QString>> kSizes = {{1 << 20, ", MiB"}, {1 << 10, ", KiB"}};
    static const std::vector<std::pair<double, QString>> kTimes = {{1, ", ms"}, {1e-3, ", µs"}, {1e-6, ", ns"}};
    const double greatest = values.empty() ? 0 : std::ranges::max(values);
    for (const auto& [unit, name] : metric == kTimeMetric ? kTimes : metric == kBytesMetric ? kSizes : kCounts) {
        if (greatest >= unit) {
            for (double& value : values) {
                value /= unit;
            }
            return metrics()[metric].heading + name;
        }
    }
    return metrics()[metric].heading;
}

} // namespace

ProfilePanel::ProfilePanel(Session& session, OverlayCatalog& overlays)
    : Panel(session, "profile", tr("Profile")),
      overlays_(&overlays),
      grouping_(new QComboBox),
      metric_(new QComboBox),
      runs_(new QSpinBox),
      table_(new ProfileTable),
      plot_(new Plot),
      summary_(makeRemark()),
      open_(makeAction(this, {"showProfile", tr("&Profile"), tr("See what each node and operator type costs")},
                       [this] { this->session().showPanel(objectName()); })),
      measure_(makeAction(this, {"measureTime", {}, tr("Time every node, with the current inputs and kernels")},
                          [this] { measure(); })),
      saveCsv_(makeAction(
          this, {"exportProfileCsv", tr("Profile as CSV…"), tr("Save each node's cost and measured time as CSV")},
          [this] { save({tr("Export the Profile"), "_profile.csv", tr("CSV (*.csv)")}, writeProfileCsv); })),
      saveTrace_(makeAction(
          this, {"exportTrace", tr("Chrome Trace…"), tr("Save the measured times for Perfetto or chrome://tracing")},
          [this] { save({tr("Export a Trace"), "_trace.json", tr("Chrome trace (*.json)")}, writeChromeTrace); }))
{
    buildControls();
    offerChart(plot_);
    nameControl(plot_, "profileChart", tr("Cost by node"));
    nameControl(summary_, "profileSummary", tr("Totals"));
    summary_->setMargin(3);
    auto* splitter = new QSplitter;
    splitter->addWidget(table_);
    splitter->addWidget(plot_);
    splitter->setStretchFactor(0, 1);
    splitter->setStretchFactor(1, 1);
    splitter->setSizes({400, 200});
    body().addWidget(splitter, 1);
    body().addWidget(summary_);

    connectViews();
    connect(&estimating_, &Job::failed, &session, &Session::reportError);
    connect(&measuring_, &Job::failed, this, [this](const QString& message) {
        updateActions();
        this->session().reportError(message);
    });
    connect(&session, &Session::inputsChanged, this, [this] {
        if (entry_ != this->session().entry()) {
            forgetModel();
            invalidate();
        }
    });
    // Times of other kernels would mislead.
    connect(&session, &Session::engineChanged, this, [this] {
        forgetModel();
        invalidate();
    });
    refreshOn(session.selection(), &Selection::changed);
    updateActions();
}

void ProfilePanel::buildControls()
{
    nameControl(grouping_, "profileGrouping", tr("Rows"), tr("A row for each operator type, or for each node"));
    grouping_->addItems({tr("By operator"), tr("By node")});
    nameControl(metric_, "profileMetric", tr("Figure"), tr("What to sort by, and to show in the chart"));
    for (const Metric& metric : metrics()) {
        metric_->addItem(metric.title);
    }
    nameControl(runs_, "profileRuns", tr("Runs"), tr("Inferences to time, after one warm-up"));
    runs_->setRange(1, 999);
    runs_->setValue(TimingOptions().runs);
    runs_->setSuffix(tr(" runs"));

    QToolBar* bar = makeControlBar(this);
    bar->addWidget(grouping_);
    bar->addWidget(metric_);
    bar->addSeparator();
    bar->addAction(measure_);
    bar->addWidget(runs_);
    bar->addWidget(makeRemark());
    showOverlay_ = makeAction(this,
                              {"showProfileOverlay", tr("Show the Profile on the Graph"),
                               tr("Colour the graph by this figure"), icon("overlay")},
                              [this] { overlays_->choose(metrics()[chosenMetric()].id); });
    bar->addAction(showOverlay_);
    addExportButton(*bar, {saveCsv_, saveTrace_});
    body().addWidget(bar);
}

void ProfilePanel::connectViews()
{
    refreshOn(*grouping_, &QComboBox::currentIndexChanged);
    connect(metric_, &QComboBox::currentIndexChanged, this, [this](int chosen) {
        if (chosen == kTimeMetric && !isMeasured() && !measuring_.isRunning()) {
            measure();
        }
        invalidate();
    });
    connect(table_->header(), &QHeaderView::sectionClicked, this, [this](int column) {
        if (column > 0 && column <= metric_->count()) {
            metric_->setCurrentIndex(column - 1);
        }
    });
    connect(table_->selectionModel(), &QItemSelectionModel::selectionChanged, this, [this] {
        const ProfileRow* chosen = pointing_ ? nullptr : table_->currentRow();
        if (chosen == nullptr) {
            return;
        }
        // An operator type leads to its costliest node.
        const Model& model = *session().model();
        const std::string name = model.codeOf(chosen->id).name();
        const auto value = metrics()[chosenMetric()].value;
        const ProfileRow* costliest = profile_->find(chosen->id);
        for (const ProfileRow& row : profile_->nodes) {
            if (chosen->nodes > 1 && row.*value > costliest->*value && model.codeOf(row.id).name() == name) {
                costliest = &row;
            }
        }
        session().selection().selectNode(costliest->id);
    });
    connect(plot_, &Plot::clicked, this, [this](double x, double /*y*/) {
        const double node = std::clamp<double>(std::round(x), -1, std::numeric_limits<int>::max());
        if (charted_ && session().model()->contains(NodeId{charted_->first, static_cast<int>(node)})) {
            session().selection().selectNode({charted_->first, static_cast<int>(node)});
        }
    });
}

void ProfilePanel::addActions(const Menus& menus)
{
    menus.analyze->addActions({open_, measure_, showOverlay_});
    menus.exports->addActions({saveCsv_, saveTrace_});
}

void ProfilePanel::forgetModel()
{
    estimating_.cancel();
    measuring_.cancel();
    entry_ = session().model() ? session().entry() : -1;
    table_->setContent({});
    profile_ = nullptr;
    charted_.reset();
    if (metric_->currentIndex() == kTimeMetric) {
        metric_->setCurrentIndex(kMacsMetric);
    }
    overlays_->withdraw(metrics()[kTimeMetric].id);
    updateActions();
}

void ProfilePanel::updateActions()
{
    for (QAction* action : {open_, measure_, showOverlay_, saveCsv_}) {
        action->setEnabled(session().model() != nullptr);
    }
    saveTrace_->setEnabled(isMeasured());
    measure_->setText(measuring_.isRunning() ? tr("Stop Measuring") : tr("Measure Time"));
}

void ProfilePanel::estimate()
{
    estimating_.start(
        [model = session().model(), entry = entry_](const CancelFlag&) { return estimateProfile(*model, entry); },
        [this](Profile profile) { adopt(std::move(profile)); });
}

void ProfilePanel::measure()
{
    session().showPanel(objectName());
    if (measuring_.isRunning()) {
        measuring_.cancel();
    } else {
        measuring_.start(
            [scenario = session().loaded(),
             options = TimingOptions{session().loaded().itemOf(session().snapshot()->invocation), runs_->value()}](
                const CancelFlag& cancel) { return timeModel(scenario, options, cancel); },
            [this](Measurement result) {
                if (result.fault) {
                    session().reportNotice(
                        tr("The times cover only the nodes before the stop: %1").arg(toMessage(result.fault->message)));
                }
                if (!result.profile.nodes.empty()) {
                    adopt(std::move(result.profile));
                    metric_->setCurrentIndex(kTimeMetric);
                    overlays_->offer(timeOverlay(session().model(), profile_));
                }
                updateActions();
            });
    }
    updateActions();
}

void ProfilePanel::adopt(Profile profile)
{
    estimating_.cancel();
    table_->setContent({});
    profile_ = std::make_shared<const Profile>(std::move(profile));
    charted_.reset();
    invalidate();
}

int ProfilePanel::chosenMetric() const
{
    return metric_->currentIndex() == kTimeMetric && !isMeasured() ? kMacsMetric : metric_->currentIndex();
}

void ProfilePanel::refresh()
{
    if (!profile_) {
        estimate();
        showHint(tr("Counting…"));
        return;
    }
    if (profile_->nodes.empty()) {
        showHint(tr("This subgraph has no operators."));
        return;
    }
    const QScopedValueRollback pointing(pointing_, true);
    table_->setContent({session().model(), profile_, grouping_->currentIndex() == 0, chosenMetric()});
    table_->point(session().selection().node());
    showChart();
    showSummary();
}

void ProfilePanel::showChart()
{
    const Model& model = *session().model();
    const int shown = session().selection().subgraph();
    const int subgraph = profile_->find({shown, 0}) != nullptr ? shown : entry_;
    std::vector<double> values = valuesByNode(model, *profile_, subgraph, metrics()[chosenMetric()]);
    PlotContent content{.xLabel = subgraph == 0 ? tr("Node") : tr("Node of subgraph %1").arg(subgraph),
                        .yLabel = scaleForAxis(values, chosenMetric()),
                        .countsX = true};
    const std::optional<NodeId> selected = session().selection().node();
    const bool highlights = selected && selected->subgraph == subgraph;
    const QColor plain = mix(theme().surface, theme().accent, highlights ? 0.35 : 0.7);
    content.series.push_back(peakSeries(values, 0, PlotSeries::Style::Bars, plain));
    if (highlights) {
        const std::string name = model.codeOf(*selected).name();
        for (int node = 0; node < std::ssize(values); ++node) {
            const bool inRow =
                grouping_->currentIndex() == 0 ? model.codeOf({subgraph, node}).name() == name : node == selected->node;
            values[node] = inRow ? values[node] : 0;
        }
        content.series.push_back(peakSeries(values, 0, PlotSeries::Style::Bars, theme().accent));
        content.markers.push_back(
            {.position = static_cast<double>(selected->node), .label = "#" + QString::number(selected->node)});
    }
    const std::pair view(subgraph, chosenMetric());
    plot_->setContent(std::move(content), std::exchange(charted_, view) == view);
}

void ProfilePanel::showSummary()
{
    const auto total = [this](int index) { return metrics()[index].format(profile_->total.*metrics()[index].value); };
    const QString counts =
        tr("%1 MACs · %2 parameters · %3 moved").arg(total(kMacsMetric), total(kParametersMetric), total(kBytesMetric));
    const std::optional<double> median = profile_->medianMilliseconds;
    summary_->setText(
        median ? tr("%1 in this interpreter on this machine · %2").arg(metrics()[kTimeMetric].format(*median), counts)
               : tr("From shapes: %1").arg(counts));
    summary_->setToolTip(ui::toolTip(summary_->text() + (median ? "\n" + toText(kTimingCaveat) : "")));
}

void ProfilePanel::save(const SaveRequest& request, Writer write)
{
    saveInBackground(
        session(), this, request,
        [model = session().model(), entry = entry_, known = profile_, write](const Path& path, const CancelFlag&) {
            write(*model, known ? *known : estimateProfile(*model, entry), path);
        });
}

} // namespace tensorstep::ui
