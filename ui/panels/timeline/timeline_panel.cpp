#include "ui/panels/timeline/timeline_panel.h"

#include "core/analysis/results/predictions.h"
#include "ui/framework/panel/analysis_controls.h"
#include "ui/framework/tensor_display/ports.h"
#include "ui/framework/theme/icons.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/text.h"
#include "ui/panels/timeline/stream_strip.h"

#include <QComboBox>
#include <QLabel>
#include <QMenu>
#include <QSpinBox>
#include <QToolBar>
#include <QVBoxLayout>

#include <cmath>

namespace tensorstep::ui {
namespace {

PlotSeries seriesOf(const TraceLine& line, const QString& name, PlotSeries::Style style)
{
    PlotSeries series{.style = line.size() == 1 ? PlotSeries::Style::Points : style,
                      .name = name,
                      .x = std::vector<double>(line.size()),
                      .y = {line.begin(), line.end()}};
    std::iota(series.x.begin(), series.x.end(), 0);
    return series;
}

/// Values that span many powers of ten, as those of a state that runs away, are unreadable on a linear axis.
bool wantsLogarithm(const TraceLine& line)
{
    constexpr double kWideSpan = 1e6;
    float least = std::numeric_limits<float>::max();
    float greatest = 0;
    for (const float value : line) {
        least = std::fmin(least, value);
        greatest = std::fmax(greatest, value);
    }
    return least > 0 && greatest > kWideSpan * least && greatest > kWideSpan;
}

} // namespace

TimelinePanel::TimelinePanel(Session& session)
    : Panel(session, "timeline", tr("Timeline")),
      probeChoice_(
          makeNarrowChoice("timelineProbe", tr("Value"), tr("An output, a watched tensor (Shift+F9) or a variable"))),
      measure_(new QComboBox),
      invocation_(new QSpinBox),
      plot_(new Plot),
      remark_(makeRemark())
{
    makeControls();
    offerChart(plot_);
    nameControl(plot_, "timelineChart", tr("Timeline"), tr("Click to go to the end of an invocation; the wheel zooms"));
    nameControl(remark_, "timelineRemark", tr("Progress"));
    remark_->setMargin(3);
    body().addWidget(plot_, 1);
    body().addWidget(remark_);

    connect(plot_, &Plot::clicked, this, [this](double x) { goToInvocation(std::llround(std::clamp(x, 0.0, 9e18))); });
    connect(&tracing_, &Job::failed, this, [this](const QString& message) {
        poll_.stop();
        showHint(message);
    });
    poll_.setInterval(100);
    connect(&poll_, &QTimer::timeout, this, [this] {
        remark_->setText(tr("Running invocation %1 of %2…").arg(done_->load()).arg(wanted_->first.invocationCount()));
        remark_->show();
    });
    connect(&session, &Session::scenarioChanged, this, [this] {
        if (const bool isSequence =
                this->session().scenario().isSequence() && this->session().loaded().invocationCount() > 1;
            !std::exchange(wasSequence_, isSequence) && isSequence) {
            this->session().showPanel(objectName());
        }
    });
    connect(&session, &Session::historyRequested, this, [this](StateKey variable) {
        probe_ = variable;
        this->session().showPanel(objectName());
        invalidate();
    });
    for (const auto signal : {&Session::snapshotChanged, &Session::watchesChanged, &Session::breakpointsChanged}) {
        refreshOn(session, signal);
    }
}

void TimelinePanel::makeControls()
{
    probeChoice_->setMinimumContentsLength(14);
    nameControl(measure_, "timelineMeasure", tr("Measure"), tr("What to plot of it, in real values"));
    measure_->addItems(
        {tr("Values"), tr("Maximum"), tr("Minimum"), tr("Mean"), tr("Largest magnitude"), tr("Index of the maximum")});
    nameControl(invocation_, "timelineInvocation", tr("Invocation"), tr("Go to the end of this invocation"));
    invocation_->setPrefix(tr("Invocation "));
    invocation_->setKeyboardTracking(false);
    breakHere_ =
        makeAction(this,
                   {"breakAtInvocation", tr("Break at This Invocation"),
                    tr("Stop a run as this invocation begins, or no longer"), icon("breakpoint", &Theme::error)},
                   [this] { toggleBreak(); });
    resetHere_ = makeAction(this,
                            {"resetAtInvocation", tr("Reset State at This Invocation"),
                             tr("Start this invocation from a reset state, or no longer"), icon("restart")},
                            [this] { toggleReset(); });
    QToolBar* bar = makeControlBar(this);
    bar->addWidget(probeChoice_);
    bar->addWidget(measure_);
    bar->addSeparator();
    bar->addWidget(invocation_);
    bar->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    for (const auto& [action, brief] : {std::pair(breakHere_, tr("Break")), std::pair(resetHere_, tr("Reset state"))}) {
        action->setCheckable(true);
        action->setIconText(brief);
        action->setEnabled(false);
        bar->addAction(action);
    }
    body().addWidget(bar);

    connect(probeChoice_, &QComboBox::activated, this, [this](int index) {
        probe_ = probes_.at(index);
        invalidate();
    });
    connect(measure_, &QComboBox::currentIndexChanged, this, [this] { showTrace(); });
    connect(invocation_, &QSpinBox::valueChanged, this, &TimelinePanel::goToInvocation);
}

void TimelinePanel::addActions(const Menus& menus)
{
    menus.debug->addActions({breakHere_, resetHere_});
    connect(menus.debug, &QMenu::aboutToShow, this, &TimelinePanel::showPosition);
}

QJsonObject TimelinePanel::saveState() const
{
    QJsonObject state{{"measure", measure_->currentIndex()}};
    if (const TensorId* tensor = probe_ ? std::get_if<TensorId>(&*probe_) : nullptr) {
        state["subgraph"] = tensor->subgraph;
        state["tensor"] = tensor->tensor;
    }
    return state;
}

void TimelinePanel::restoreState(const QJsonObject& state)
{
    measure_->setCurrentIndex(std::clamp(state["measure"].toInt(), 0, measure_->count() - 1));
    if (const TensorId id{state["subgraph"].toInt(), state["tensor"].toInt(-1)}; session().model()->contains(id)) {
        probe_ = id;
    }
}

void TimelinePanel::forgetModel()
{
    tracing_.cancel();
    poll_.stop();
    probe_.reset();
    traced_.reset();
    wanted_.reset();
    wasSequence_ = false;
    showPosition();
}

void TimelinePanel::refresh()
{
    if (session().loaded().invocationCount() == 1) {
        showHint(tr("With several invocations, this plots a value over them. Drop a long recording, a log or a folder "
                    "of frames on the window, choose Stream in Inputs, or invoke again (Ctrl+F5)."));
        return;
    }
    listProbes();
    if (!probe_) {
        showHint(tr("The model has no outputs. Watch a tensor (Shift+F9) to plot it."));
        return;
    }
    startTrace();
    showPosition();
}

void TimelinePanel::listProbes()
{
    const Model& model = *session().model();
    QStringList titles;
    probes_.clear();
    const auto add = [&](Probe probe, const QString& title) {
        if (std::ranges::count(probes_, probe) == 0) {
            probes_.push_back(probe);
            titles << title;
        }
    };
    std::set<int> invoked;
    std::ranges::transform(session().scenario().invocations, std::inserter(invoked, invoked.end()),
                           &Invocation::subgraph);
    // Results come before the outputs that are only state.
    for (const bool fed : {false, true}) {
        for (const int subgraph : invoked) {
            const auto fedOutputs = session().loaded().fedOutputs(subgraph);
            for (const int tensor : model.subgraphs[subgraph].outputs) {
                if ((std::ranges::count(fedOutputs, tensor, &std::pair<std::string, int>::second) > 0) == fed) {
                    add(TensorId{subgraph, tensor}, portTitle(model, {subgraph, tensor}));
                }
            }
        }
    }
    for (const TensorId watch : session().watches()) {
        add(watch, portTitle(model, watch));
    }
    for (const auto& [key, name] : traced_ ? traced_->trace.variables : std::map<StateKey, std::string>()) {
        add(key, toText(name));
    }
    // A variable that was asked for is listed once the run has met it.
    const bool awaited = probe_ && std::holds_alternative<StateKey>(*probe_);
    if (!awaited && (!probe_ || std::ranges::count(probes_, *probe_) == 0)) {
        probe_ = probes_.empty() ? std::nullopt : std::optional(probes_.front());
    }
    setChoices(*probeChoice_, titles, static_cast<int>(std::ranges::find(probes_, probe_) - probes_.begin()));
}

void TimelinePanel::startTrace()
{
    const std::pair wanted(session().loaded(), *probe_);
    if (std::exchange(wanted_, wanted) == wanted) {
        return;
    }
    done_ = std::make_shared<std::atomic<int64_t>>(0);
    poll_.start();
    tracing_.start(
        [wanted, done = done_, ink = theme().accent](const CancelFlag& cancel) {
            const auto& [scenario, probe] = wanted;
            return Traced{scenario, probe, traceProbe(scenario, probe, cancel, done.get()),
                          streamStrip(scenario, ink, cancel)};
        },
        [this](Traced traced) {
            poll_.stop();
            traced_ = std::move(traced);
            showTrace();
            invalidate();
        });
}

void TimelinePanel::showTrace()
{
    if (!traced_) {
        return;
    }
    using Style = PlotSeries::Style;
    const Trace& trace = traced_->trace;
    const auto last = static_cast<double>(traced_->scenario.invocationCount() - 1);
    PlotContent content{.strip = traced_->strip, .countsX = true, .xRange = {{-0.5, last + 0.5}}};
    const int measure = measure_->currentIndex() - 1;
    if (measure >= 0) {
        content.series = {
            seriesOf(trace.statistics.at(measure), {}, measure == Trace::TopIndex ? Style::Steps : Style::Line)};
        content.logarithmicY = wantsLogarithm(trace.statistics.at(measure));
    } else if (trace.elements.empty()) {
        for (const Trace::Statistic statistic : {Trace::Max, Trace::Mean, Trace::Min}) {
            content.series.push_back(
                seriesOf(trace.statistics.at(statistic), measure_->itemText(statistic + 1), Style::Line));
        }
    } else {
        const TensorId* tensor = std::get_if<TensorId>(&traced_->probe);
        const std::vector<std::string> labels =
            tensor != nullptr ? labelsFor(*traced_->scenario.model(), *tensor) : std::vector<std::string>();
        for (size_t element = 0; element < trace.elements.size(); ++element) {
            const QString name =
                labels.size() == trace.elements.size() ? toText(labels[element]) : QString("[%1]").arg(element);
            content.series.push_back(
                seriesOf(trace.elements[element], trace.elements.size() > 1 ? name : QString(), Style::Line));
        }
    }
    plot_->setContent(std::move(content));
    const QString remark = !trace.stopMessage.empty() ? toSentence("the run stops early: " + trace.stopMessage)
                           : trace.statistics[Trace::Max].empty() ? tr("No invocation gives it numbers.")
                                                                  : QString();
    remark_->setText(remark);
    remark_->setToolTip(ui::toolTip(remark));
    remark_->setVisible(!remark.isEmpty());
    showPosition();
}

void TimelinePanel::showPosition()
{
    const bool several = session().model() && session().loaded().invocationCount() > 1;
    breakHere_->setEnabled(several);
    resetHere_->setEnabled(several);
    if (!several) {
        return;
    }
    const int64_t now = session().snapshot()->invocation;
    const QSignalBlocker quiet(invocation_);
    invocation_->setMaximum(
        static_cast<int>(std::min<int64_t>(session().loaded().invocationCount() - 1, std::numeric_limits<int>::max())));
    invocation_->setValue(static_cast<int>(std::min<int64_t>(now, invocation_->maximum())));
    resetHere_->setChecked(session().scenario().resets.contains(now));
    breakHere_->setChecked(std::ranges::count(session().breakpoints(), Breakpoint{.invocation = now}) > 0);

    std::vector<PlotMarker> markers;
    for (const int64_t reset : session().scenario().resets) {
        markers.push_back({static_cast<double>(reset), tr("reset"), theme().warning});
    }
    for (const Breakpoint& breakpoint : session().breakpoints()) {
        if (breakpoint.enabled && breakpoint.invocation) {
            markers.push_back({static_cast<double>(*breakpoint.invocation), tr("break"), theme().error});
        }
    }
    if (traced_ && traced_->trace.firstNonFinite) {
        markers.push_back({static_cast<double>(*traced_->trace.firstNonFinite), tr("not finite"), theme().error});
    }
    markers.push_back({static_cast<double>(now), {}, theme().text});
    plot_->setMarkers(std::move(markers));
}

void TimelinePanel::goToInvocation(int64_t invocation)
{
    session().goTo({invocation, std::numeric_limits<int64_t>::max()}, session().selection().tensor().has_value());
}

void TimelinePanel::toggleBreak()
{
    const Breakpoint here{.invocation = session().snapshot()->invocation};
    std::vector<Breakpoint> breakpoints = session().breakpoints();
    if (std::erase(breakpoints, here) == 0) {
        breakpoints.push_back(here);
    }
    session().setBreakpoints(std::move(breakpoints));
}

void TimelinePanel::toggleReset()
{
    session().changeScenario([here = session().snapshot()->invocation](Scenario& scenario) {
        if (scenario.resets.erase(here) == 0) {
            scenario.resets.insert(here);
        }
    });
}

} // namespace tensorstep::ui
