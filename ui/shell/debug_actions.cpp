#include "ui/shell/debug_actions.h"

#include "core/layout/grouping.h"
#include "ui/framework/theme/icons.h"
#include "ui/framework/widgets/controls.h"
#include "ui/shell/engine_dialog.h"
#include "ui/shell/main_window.h"
#include "ui/shell/numerics_menu.h"

#include <QMenu>
#include <QToolBar>

namespace tensorstep::ui {
namespace {

/// Makes actions that are enabled only while a model is open and a condition holds.
class DebugActions : public QObject {
public:
    DebugActions(MainWindow& window, const Menus& menus)
        : QObject(&window), window_(&window), session_(&window.session())
    {
        addRunning(menus);
        addStepping(menus);
        addRunTo(menus);
        addInspecting(menus);
        addEditing(menus);
        addEngine(menus);
        for (const auto signal : {&Session::modelChanged, &Session::snapshotChanged, &Session::busyChanged}) {
            connect(session_, signal, this, &DebugActions::updateEnabled);
        }
        connect(&session_->selection(), &Selection::changed, this, &DebugActions::updateEnabled);
        updateEnabled();
    }

    const SharedActions& shared() const { return shared_; }

private:
    using Condition = std::function<bool()>;

    QAction* add(QMenu* menu, const ActionSpec& spec, Condition enabled, const std::function<void()>& triggered)
    {
        QAction* action = makeAction(this, spec, triggered);
        menu->addAction(action);
        conditions_.emplace_back(action, std::move(enabled));
        return action;
    }

    void updateEnabled()
    {
        for (const auto& [action, enabled] : conditions_) {
            action->setEnabled(session_->model() && enabled());
        }
    }

    /// Steps pressed in quick succession queue up, so only a long run disables them.
    Condition whenPaused() const
    {
        return [this] { return session_->snapshot()->stop.reason != StopReason::Running; };
    }

    Condition whenUnfinished() const
    {
        return [this] { return whenPaused()() && !isAtTheEnd(); };
    }

    bool isAtTheEnd() const { return session_->snapshot()->finished() && !session_->snapshot()->hasNextInvocation(); }

    /// The selected node, the one that writes the selected tensor, or the first or `last` of the selected group.
    std::optional<NodeId> selectedNode(bool last = false) const
    {
        const Selection& selection = session_->selection();
        if (const auto& group = selection.place().group) {
            return NodeId{selection.subgraph(), last ? group->nodes.back() : group->nodes.front()};
        }
        if (selection.node() || !selection.tensor()) {
            return selection.node();
        }
        const int producer = session_->links(selection.subgraph()).producer(selection.tensor()->tensor);
        return producer >= 0 ? std::optional(NodeId{selection.subgraph(), producer}) : std::nullopt;
    }

    void runFromStartIfFinished(const Goal& goal)
    {
        if (isAtTheEnd()) {
            session_->goTo({});
        }
        session_->run(goal);
    }

    void addRunning(const Menus& menus)
    {
        shared_.run =
            add(menus.debug,
                {"run", tr("&Run"), tr("Run to the end or the next breakpoint"), icon("run", &Theme::done), Qt::Key_F5},
                whenPaused(), [this] { runFromStartIfFinished({}); });
        QAction* pause = add(
            menus.debug, {"pause", tr("&Pause"), tr("Pause the run"), icon("pause"), Qt::Key_F6},
            [this] { return session_->isBusy(); }, [this] { session_->pause(); });
        shared_.restart = add(
            menus.debug,
            {"restart", tr("Res&tart"), tr("Go to the start, and reset all variables"), icon("restart"),
             tr("Ctrl+Shift+F5")},
            [] { return true; }, [this] { session_->restart(); });
        shared_.invokeAgain =
            add(menus.debug,
                {"invokeAgain", tr("Invoke &Again"),
                 tr("Finish this invocation and start the next, keeping the variables"), icon("again"), tr("Ctrl+F5")},
                whenPaused(), [this] { session_->invokeAgain(); });
        menus.toolBar->addActions({shared_.run, pause, shared_.restart});
        menus.debug->addSeparator();
        menus.toolBar->addSeparator();
    }

    void addStepping(const Menus& menus)
    {
        const auto addStep = [&](const ActionSpec& spec, const QString& brief, Condition enabled,
                                 const std::function<void()>& triggered) {
            QAction* action = add(menus.debug, spec, std::move(enabled), triggered);
            action->setIconText(brief);
            menus.toolBar->addAction(action);
            return action;
        };
        const auto step = [this](Goal::Kind kind) { return [this, kind] { session_->run({kind}); }; };
        shared_.stepBack = addStep(
            {"stepBack", tr("Step &Back"), tr("Undo the last step"), icon("back"), tr("Shift+F10")}, tr("Step Back"),
            [this] { return whenPaused()() && session_->snapshot()->moment() > Moment(); },
            [this] { session_->stepBack(); });
        shared_.stepOver = addStep({"stepOver", tr("&Step"), tr("Run the next node, or a collapsed group"),
                                    icon("step", &Theme::accent), Qt::Key_F10},
                                   tr("Step"), whenUnfinished(), step(Goal::Kind::StepOver));
        addStep({"stepInto", tr("Step &Into"), tr("Step into the subgraph that the next node calls"), icon("into"),
                 Qt::Key_F11},
                tr("Into"), whenUnfinished(), step(Goal::Kind::StepInto));
        addStep(
            {"stepOut", tr("Step &Out"), tr("Finish the node that called this subgraph"), icon("out"), tr("Shift+F11")},
            tr("Out"), [this] { return whenPaused()() && session_->snapshot()->execution.frames.size() > 1; },
            step(Goal::Kind::StepOut));
        menus.debug->addSeparator();
        menus.toolBar->addSeparator();
    }

    void addRunTo(const Menus& menus)
    {
        const auto hasNode = [this] { return selectedNode().has_value(); };
        shared_.runToSelection =
            add(menus.debug,
                {"runToSelection", tr("Run to Se&lection"),
                 tr("Stop before the selected node, going back if it has run"), icon("run_to"), tr("Ctrl+F10")},
                hasNode, [this] { runToSelection(); });
        add(menus.debug,
            {"runThroughSelection", tr("Run T&hrough Selection"),
             tr("Stop after the selected node, going back if it has run")},
            hasNode, [this] { session_->goAfter(*selectedNode(true)); });
        const auto addSearch = [&](const ActionSpec& spec, const QString& brief, const QString& sought,
                                   const Goal& goal, bool fromStart) {
            QAction* action = add(menus.debug, spec, whenPaused(), [=, this] {
                if (fromStart && !isAtTheEnd()) {
                    session_->goTo({});
                }
                searchedFor_ = sought;
                runFromStartIfFinished(goal);
            });
            action->setIconText(brief);
            menus.toolBar->addAction(action);
        };
        const auto when = [](const char* condition) {
            return Goal{.until = Breakpoint{.condition = condition}, .useBreakpoints = false};
        };
        addSearch({"runToNan", tr("Run to First &NaN or Infinity"),
                   tr("Run from the start to the first node that writes a NaN or an infinity"), icon("run_to")},
                  tr("To NaN"), tr("NaN"), when("nan"), true);
        addSearch({"runToSaturation", tr("Run to Sat&uration"),
                   tr("Run to the next node whose quantized output is clipped"), icon("run_to")},
                  tr("To Saturation"), tr("saturation"), when("saturation"), false);
        addSearch({"runToFlex", tr("Run to Next &Flex or Null Node"),
                   tr("Run to the next TensorFlow (Flex) operator, or node that nothing can run"), icon("run_to")},
                  tr("To Flex"), tr("Flex operator or node that cannot run"),
                  {.kind = Goal::Kind::FlexOrNull, .useBreakpoints = false}, false);
        connect(session_, &Session::busyChanged, this, [this] {
            if (session_->isBusy()) {
                return;
            }
            const QString sought = std::exchange(searchedFor_, {});
            if (!sought.isEmpty() && session_->model() && session_->snapshot()->stop.reason == StopReason::Finished) {
                session_->reportNotice(tr("The run reached the end, and met no %1.").arg(sought));
            }
        });
        menus.debug->addSeparator();
        shared_.toggleBreakpoint =
            add(menus.debug,
                {"toggleBreakpoint", tr("Toggle Brea&kpoint"), tr("Stop before the selected node, or no longer"),
                 icon("breakpoint", &Theme::error), Qt::Key_F9},
                hasNode, [this] { session_->toggleBreakpoint(*selectedNode()); });
        QAction* follow = makeAction(
            this,
            {"followExecution", tr("Follo&w Execution"), tr("Select each node as it runs, so that the views follow")},
            {});
        follow->setCheckable(true);
        follow->setChecked(session_->followsExecution());
        connect(follow, &QAction::toggled, session_, &Session::setFollowsExecution);
        menus.debug->addAction(follow);
    }

    void runToSelection()
    {
        const NodeId node = *selectedNode();
        const Snapshot& snapshot = *session_->snapshot();
        // A node of a loop's body may come again.
        const bool passed =
            node.subgraph == snapshot.entry ? snapshot.stateOf(node) >= NodeState::Next : snapshot.finished();
        if (passed) {
            session_->goBefore(node);
        } else {
            session_->run(Goal::before(node));
        }
    }

    void addInspecting(const Menus& menus)
    {
        shared_.toggleWatch = add(
            menus.debug,
            {"toggleWatch", tr("Toggle Watch"), tr("Keep the selected tensor in view, or no longer"), icon("watch"),
             tr("Shift+F9")},
            [this] { return session_->selection().tensor().has_value(); },
            [this] { session_->toggleWatch(*session_->selection().tensor()); });
        shared_.explainValue = add(
            menus.analyze,
            {"explainValue",
             tr("E&xplain This Value"),
             tr("Show the operands and the arithmetic that made the selected element"),
             {},
             Qt::Key_F4},
            [] { return true; }, [this] { session_->showPanel("explain"); });
    }

    void addEditing(const Menus& menus)
    {
        add(
            menus.edit,
            {"undoEdit",
             tr("&Undo Edit"),
             tr("Take back the last change of a value or of the model"),
             {},
             QKeySequence::Undo},
            [this] { return session_->canUndoEdit(); }, [this] { session_->undoEdit(); });
        add(
            menus.edit, {"redoEdit", tr("&Redo Edit"), tr("Make the undone change again"), {}, tr("Ctrl+Shift+Z")},
            [this] { return session_->canRedoEdit(); }, [this] { session_->redoEdit(); });
        menus.edit->addSeparator();
    }

    void addEngine(const Menus& menus)
    {
        menus.engine->addAction(makeAction(
            this, {"engineSettings", tr("&Settings…"), tr("Choose the kernels, threads, seed and memory budget")},
            [this] { showEngineDialog(*session_, window_); }));
        addNumericsMenu(*session_, menus);
        menus.engine->addSeparator();
    }

    MainWindow* window_;
    Session* session_;
    std::vector<std::pair<QAction*, Condition>> conditions_;
    SharedActions shared_;
    QString searchedFor_;
};

} // namespace

SharedActions addDebugActions(MainWindow& window, const Menus& menus)
{
    return (new DebugActions(window, menus))->shared();
}

} // namespace tensorstep::ui
