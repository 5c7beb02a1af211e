// Commands that apply an experiment or a repair in the debugger, and take it back as a whole.

#include "ui/framework/session/session_private.h"

#include "core/analysis/causes/lab.h"
#include "core/rewrite/changed_model.h"

#include <utility>

namespace tensorstep::ui {
namespace {

bool endsWith(const std::vector<ModelChange>& all, const std::vector<ModelChange>& last)
{
    return !last.empty() && all.size() >= last.size() && std::equal(last.rbegin(), last.rend(), all.rbegin());
}

} // namespace

void Session::applyRemedy(const Remedy& remedy)
{
    private_->remedy = {};
    if (!remedy.constants.empty()) {
        // A run holds a constant as it is stored, so finer values need the nodes in float in the model itself.
        std::vector<ModelChange> changes{change::InFloat{remedy.inFloat}};
        for (const auto& [id, values] : remedy.constants) {
            changes.emplace_back(change::Values{id, values});
        }
        applyRemedy(std::move(changes));
    } else if (!remedy.inFloat.empty() || remedy.numerics) {
        EngineOptions options = engine();
        for (const NodeId id : remedy.inFloat) {
            options.nodeNumerics[id] = Numerics::Real;
        }
        if (remedy.numerics && remedy.numerics != options.numerics) {
            private_->remedy.replacedNumerics = std::exchange(options.numerics, *remedy.numerics);
        }
        setEngine(options);
    }
    if (!remedy.inputs.empty()) {
        private_->interruptRuns();
        private_->postRaw(
            Private::Kind::Change, [this, remedy, original = originalOf(model())](const Private::Context& context) {
                if (!context.target.debugger || originalOf(context.debugger().loaded().model()) != original) {
                    return;
                }
                const std::vector<Edit> edits = causes::inputEditsFor(context.debugger().loaded(), remedy);
                Scenario scenario = context.debugger().scenario();
                scenario.edits.insert(scenario.edits.end(), edits.begin(), edits.end());
                context.debugger().change(std::move(scenario), {}, context.cancel);
                context.tell([this, edits] { private_->remedy.edits = edits; });
                context.publishSnapshot(false);
            });
    }
}

void Session::applyRemedy(std::vector<ModelChange> changes)
{
    for (ModelChange& change : changes) {
        if (auto* inFloat = std::get_if<change::InFloat>(&change)) {
            inFloat->nodes = inOriginal(inFloat->nodes, model());
        }
    }
    private_->remedy = {.changes = changes};
    private_->undoneEdits.clear();
    private_->changeModel([changes](std::vector<ModelChange>& all, const Model&) {
        all.insert(all.end(), changes.begin(), changes.end());
        return std::nullopt;
    });
}

bool Session::hasRemedy() const
{
    const Private::AppliedRemedy& applied = private_->remedy;
    return model() && (!engine().nodeNumerics.empty() || endsWith(changeLogOf(model()).changes, applied.changes) ||
                       std::ranges::find_first_of(scenario().edits, applied.edits) != scenario().edits.end());
}

void Session::undoRemedy()
{
    const Private::AppliedRemedy applied = std::exchange(private_->remedy, {});
    if (!applied.edits.empty()) {
        changeScenario([edits = applied.edits](Scenario& scenario) {
            std::erase_if(scenario.edits, [&](const Edit& edit) { return std::ranges::count(edits, edit) > 0; });
        });
    }
    if (EngineOptions options = engine(); !options.nodeNumerics.empty() || applied.replacedNumerics) {
        options.nodeNumerics.clear();
        options.numerics = applied.replacedNumerics.value_or(options.numerics);
        setEngine(options);
    }
    if (endsWith(changeLogOf(model()).changes, applied.changes)) {
        const size_t kept = changeLogOf(model()).changes.size() - applied.changes.size();
        private_->changeModel([kept, count = applied.changes.size()](std::vector<ModelChange>& all, const Model&) {
            const auto first = all.begin() + static_cast<ptrdiff_t>(std::min(kept, all.size()));
            all.erase(first, first + std::min(static_cast<ptrdiff_t>(count), all.end() - first));
            return std::nullopt;
        });
    }
}

} // namespace tensorstep::ui
