#include "ui/shell/status_line.h"

#include "core/base/text.h"
#include "core/scenario/feeds.h"
#include "ui/framework/session/session.h"
#include "ui/framework/widgets/controls.h"
#include "ui/framework/widgets/node_state.h"
#include "ui/framework/widgets/text.h"

#include <QLabel>
#include <QSlider>
#include <QTimer>
#include <QToolButton>

namespace tensorstep::ui {
namespace {

/// Steps for each position of the slider, which counts in int.
int64_t stepsPerTick(const Snapshot& snapshot)
{
    return snapshot.furthestStep / std::numeric_limits<int>::max() + 1;
}

QString whereAndWhy(const Snapshot& snapshot, std::optional<NodeId> running)
{
    if (running) {
        return StatusLine::tr("Running %1").arg(nodeTitle(*snapshot.model, *running));
    }
    const std::optional<NodeId> next = snapshot.nextNode();
    if (!next) {
        return snapshot.hasNextInvocation() ? StatusLine::tr("At the end of the invocation")
                                            : StatusLine::tr("Finished");
    }
    const QString node = nodeTitle(*snapshot.model, *next);
    const std::vector<Frame>& frames = snapshot.execution.frames;
    switch (snapshot.stop.reason) {
    case StopReason::Running: return StatusLine::tr("Running %1").arg(node);
    case StopReason::Error: return StatusLine::tr("Failed at %1").arg(node);
    case StopReason::NullRegistration: return StatusLine::tr("Cannot run %1").arg(node);
    default: break;
    }
    if (!frames.empty() && !snapshot.model->contains(NodeId{frames.back().subgraph, frames.back().next})) {
        return StatusLine::tr("Paused before returning to %1").arg(node);
    }
    return (snapshot.stop.reason == StopReason::Breakpoint ? StatusLine::tr("Breakpoint, before %1")
                                                           : StatusLine::tr("Paused before %1"))
        .arg(node);
}

} // namespace

StatusLine::StatusLine(Session& session)
    : session_(&session),
      position_(makePlainLabel()),
      timeline_(new QSlider(Qt::Horizontal)),
      step_(makePlainLabel()),
      counts_(new QToolButton)
{
    setSizeGripEnabled(false);
    nameControl(position_, "status", tr("Status"));
    nameControl(timeline_, "timeline", tr("Step"), tr("Drag to any step that has run"));
    nameControl(
        counts_, "registrationCounts", tr("Nodes that need more than the stock runtime"),
        tr("A Flex node is a TensorFlow operator, for which an app needs the Flex delegate. A node cannot run "
           "here when no kernel is registered for it: a null registration. Click for the Registrations panel."));
    position_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    position_->setIndent(6);
    timeline_->setMaximumWidth(280);
    timeline_->setMinimumWidth(60);
    step_->setMinimumWidth(step_->fontMetrics().horizontalAdvance(tr("Step 8888 of 8888")));
    counts_->setAutoRaise(true);
    addWidget(position_, 3);
    addPermanentWidget(timeline_, 1);
    addPermanentWidget(step_);
    addPermanentWidget(counts_);

    connect(timeline_, &QSlider::valueChanged, this, &StatusLine::scrubTo);
    connect(counts_, &QToolButton::clicked, this, [this] { session_->showPanel("registrations"); });
    for (const auto signal : {&Session::modelChanged, &Session::snapshotChanged, &Session::busyChanged}) {
        connect(session_, signal, this, &StatusLine::showPosition);
    }
    for (const auto signal : {&Session::modelChanged, &Session::engineChanged}) {
        connect(session_, signal, this, &StatusLine::showCounts);
    }
    // A long kernel publishes nothing, so the node that it works on has to be asked for.
    auto* poll = new QTimer(this);
    poll->setInterval(100);
    connect(poll, &QTimer::timeout, this, &StatusLine::showPosition);
    connect(session_, &Session::busyChanged, poll,
            [this, poll] { session_->isRunning() ? poll->start() : poll->stop(); });
    showPosition();
    showCounts();
}

void StatusLine::showPosition()
{
    const SnapshotPtr& snapshot = session_->snapshot();
    timeline_->setVisible(snapshot != nullptr);
    step_->setVisible(snapshot != nullptr);
    if (!snapshot) {
        position_->setText(session_->isBusy() ? tr("Opening…") : tr("No model"));
        return;
    }
    const std::vector<Frame>& frames = snapshot->execution.frames;
    const int subgraph = frames.empty() ? snapshot->entry : frames.back().subgraph;
    QStringList parts{whereAndWhy(*snapshot, session_->runningNode()),
                      tr("%1 of %2 nodes")
                          .arg(toText(formatCount(frames.empty() ? 0 : frames.back().next)),
                               toText(formatCount(std::ssize(snapshot->model->subgraphs[subgraph].operators))))};
    if (const int64_t count = snapshot->loaded->invocationCount(); count > 1) {
        parts << tr("invocation %1 (0 to %2)").arg(snapshot->invocation).arg(count - 1);
    }
    if (!snapshot->edits().empty()) {
        parts << QString::fromStdString(countOf(std::ssize(snapshot->edits()), "edit"));
    }
    const InputSources& sources = snapshot->loaded->at(snapshot->invocation).inputs;
    if (hasRandomInput(*snapshot->model, snapshot->entry, sources)) {
        parts << (likelyFeeds(*snapshot->model, snapshot->entry, sources).empty()
                      ? tr("random input (seed %1)")
                      : tr("random state (seed %1): feed it back in Inputs"))
                     .arg(session_->engine().seed);
    }
    position_->setText(parts.join(" · "));
    step_->setText(tr("Step %1 of %2").arg(snapshot->execution.step).arg(snapshot->furthestStep));
    if (!timeline_->isSliderDown()) {
        const QSignalBlocker quiet(timeline_);
        timeline_->setRange(0, static_cast<int>(snapshot->furthestStep / stepsPerTick(*snapshot)));
        if (!session_->isBusy() || snapshot->stop.reason == StopReason::Running) {
            timeline_->setValue(static_cast<int>(snapshot->execution.step / stepsPerTick(*snapshot)));
        }
    }
    timeline_->setEnabled(snapshot->furthestStep > 0);
}

void StatusLine::showCounts()
{
    int64_t flex = 0;
    int64_t null = 0;
    for (const std::vector<Support>& subgraph :
         session_->model() ? std::span(*session_->supportTable()) : std::span<const std::vector<Support>>()) {
        flex += std::ranges::count(subgraph, StockKind::Flex, &Support::stock);
        null += std::ranges::count_if(subgraph, &Support::isNull);
    }
    const QStringList parts = unusualNodeCounts(flex, null);
    counts_->setText(parts.join(" · "));
    counts_->setVisible(!parts.isEmpty());
}

void StatusLine::scrubTo(int position)
{
    if (const SnapshotPtr& snapshot = session_->snapshot()) {
        session_->seek(position * stepsPerTick(*snapshot));
    }
}

} // namespace tensorstep::ui
