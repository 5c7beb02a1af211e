// Commands that change the model, and undoing. A changed model is another Model, so everything starts over with it, and
// is then put back where it was.

#include "ui/framework/session/session_private.h"

#include "core/debug/workspace_move.h"
#include "core/model/model_source.h"
#include "core/scenario/changes.h"

namespace tensorstep::ui {
namespace {

auto appending(ModelChange change)
{
    return [change = std::move(change)](std::vector<ModelChange>& changes, const Model&) {
        changes.push_back(change);
        return std::nullopt;
    };
}

} // namespace

void Session::Private::changeModel(
    std::function<std::optional<ModelChange>(std::vector<ModelChange>&, const Model&)> alter)
{
    if (!model) {
        return;
    }
    interruptRuns();
    // Not `post`, which would drop it if an earlier change is still under way.
    postRaw(Kind::Change, [this, original = originalOf(model), alter = std::move(alter)](const Context& context) {
        if (!context.target.debugger || originalOf(context.debugger().loaded().model()) != original) {
            return;
        }
        const LoadedScenario before = context.debugger().loaded();
        std::vector<ModelChange> changes = changesOf(before);
        const std::optional<ModelChange> removed = alter(changes, *original);
        const Scenario kept = withoutLooseChanges(before.scenario());
        const Scenario moved = movedTo(kept, withChanges(original, std::move(changes)));
        const auto table = context.startDebugger(before.with(moved));
        context.tell([this, table, removed, first = context.target.snapshot, dropsEdits = moved.edits != kept.edits] {
            adoptChanged(table, first);
            if (removed) {
                undoneEdits.emplace_back(*removed);
                emit owner->snapshotChanged();
            }
            if (dropsEdits) {
                owner->reportNotice(
                    tr("Edits of computed values are dropped, because they were made on the earlier model."));
            }
        });
    });
}

void Session::Private::adoptChanged(std::shared_ptr<const SupportTable> table, SnapshotPtr first)
{
    emit owner->modelAboutToChange();
    const SnapshotPtr before = snapshot;
    const ModelPtr from = model;
    const ModelPtr to = first->model;
    const Workspace kept = movedTo(Workspace{{from}, sources, breakpoints, watches}, to);
    const Place place = selection.place();
    auto undone = std::move(undoneEdits);
    engine = first->loaded->engine().options();
    adopt(to, std::move(table), std::move(first));

    undoneEdits = std::move(undone);
    sources = kept.spareInputs;
    sources[snapshot->entry] = snapshot->loaded->at(0).inputs;
    owner->setBreakpoints(kept.breakpoints);
    owner->setWatches(kept.watches);
    const std::optional<NodeId> selected = place.node ? counterpartOf(*place.node, from, to) : std::nullopt;
    selection.go(selected ? selection.placeOf(*selected)
                          : Place{.subgraph = place.subgraph,
                                  .tensor = place.tensor ? counterpartOf(*place.tensor, from, to) : std::nullopt});
    if (before->moment() == Moment()) {
        return;
    }
    // A conversion that a change added or removed has no counterpart; the node after it has.
    std::optional<NodeId> next;
    for (NodeId id = before->nextNode().value_or(NodeId{-1, 0}); !next && from->contains(id); ++id.node) {
        next = counterpartOf(id, from, to);
    }
    post(Kind::QuietRun, [invocation = before->invocation, next](const Context& context) {
        Debugger& debugger = context.debugger();
        debugger.begin();
        debugger.goTo({invocation}, context.cancel);
        if (debugger.snapshot()->nextNode() != next) {
            context.runToStop({.kind = Goal::Kind::EndOfInvocation,
                               .until = next ? std::optional(Breakpoint{.node = next}) : std::nullopt,
                               .useBreakpoints = false});
        }
    });
}

void Session::addChange(ModelChange change)
{
    private_->undoneEdits.clear();
    private_->changeModel(appending(std::move(change)));
}

void Session::removeChange(size_t index)
{
    private_->undoneEdits.clear();
    private_->changeModel([index](std::vector<ModelChange>& changes, const Model& original) {
        return takeChange(changes, index, original);
    });
}

void Session::afterPendingEdits(std::function<void(const LoadedScenario&)> use)
{
    if (private_->pendingCommands == private_->pendingRuns) {
        use(loaded());
        return;
    }
    private_->interruptRuns();
    private_->postRaw(
        Private::Kind::Change, [original = originalOf(model()), use = std::move(use)](const Private::Context& context) {
            require(context.target.debugger && originalOf(context.debugger().loaded().model()) == original,
                    "{} is no longer open", original->path);
            context.tell([use, scenario = context.debugger().loaded()] { use(scenario); });
        });
}

bool Session::canUndoEdit() const
{
    return !snapshot()->edits().empty() || !changeLogOf(model()).changes.empty();
}

void Session::undoEdit()
{
    if (model() && snapshot()->edits().empty() && canUndoEdit()) {
        private_->changeModel([](std::vector<ModelChange>& changes, const Model& original) {
            return changes.empty() ? std::nullopt : std::optional(takeChange(changes, changes.size() - 1, original));
        });
        return;
    }
    changeScenario([this](Scenario& scenario) {
        if (!scenario.edits.empty()) {
            QMetaObject::invokeMethod(
                this, [this, undone = scenario.edits.back()] { private_->undoneEdits.emplace_back(undone); },
                Qt::QueuedConnection);
            scenario.edits.pop_back();
        }
    });
}

bool Session::canRedoEdit() const
{
    return !private_->undoneEdits.empty();
}

void Session::redoEdit()
{
    if (!canRedoEdit()) {
        return;
    }
    const std::variant<Edit, ModelChange> redone = private_->undoneEdits.back();
    private_->undoneEdits.pop_back();
    if (const Edit* edit = std::get_if<Edit>(&redone)) {
        changeScenario([edit = *edit](Scenario& scenario) { scenario.edits.push_back(edit); });
    } else {
        private_->changeModel(appending(std::get<ModelChange>(redone)));
    }
}

} // namespace tensorstep::ui
