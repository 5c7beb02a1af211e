// An edit changes the past, so the timeline is replayed from before it, up to the first node that would notice.

#include "core/debug/debugger.h"

#include "core/model/links.h"

namespace tensorstep {
namespace {

bool isSameEdit(const Edit& a, const Edit& b)
{
    return a.tensor == b.tensor && a.writtenAt == b.writtenAt && a.value.isSameAs(b.value);
}

/// Those added and those removed.
std::vector<Edit> changedEdits(const std::vector<Edit>& before, const std::vector<Edit>& after)
{
    std::vector<Edit> changed;
    const auto addMissing = [&](const std::vector<Edit>& from, const std::vector<Edit>& in) {
        std::ranges::copy_if(from, std::back_inserter(changed), [&](const Edit& edit) {
            return std::ranges::none_of(in, [&](const Edit& other) { return isSameEdit(edit, other); });
        });
    };
    addMissing(before, after);
    addMissing(after, before);
    return changed;
}

bool lists(const std::vector<int>& indices, int index)
{
    return std::ranges::find(indices, index) != indices.end();
}

/// Marks the finished nodes that read a changed tensor or call a changed subgraph, and those after them.
std::vector<bool> downstreamNodes(const Model& model, const Frame& frame, const std::vector<Edit>& changed,
                                  const std::vector<int>& changedSubgraphs)
{
    const Subgraph& subgraph = model.subgraphs[frame.subgraph];
    std::vector<bool> tensors(subgraph.tensors.size());
    for (const Edit& edit : changed) {
        if (edit.tensor.subgraph == frame.subgraph) {
            tensors[edit.tensor.tensor] = true;
        }
    }
    std::vector<bool> nodes(subgraph.operators.size());
    for (int node = 0; node < frame.next; ++node) {
        const Operator& op = subgraph.operators[node];
        nodes[node] = std::ranges::any_of(op.inputs, [&](int tensor) { return tensor >= 0 && tensors[tensor]; }) ||
                      std::ranges::any_of(calledSubgraphs(model, op),
                                          [&](int called) { return lists(changedSubgraphs, called); });
        for (const int tensor : op.outputs) {
            if (tensor >= 0 && nodes[node]) {
                tensors[tensor] = true;
            }
        }
    }
    return nodes;
}

/// The subgraphs that hold a changed tensor, and all that call them.
std::vector<int> subgraphsAffectedBy(const Model& model, const std::vector<Edit>& changed)
{
    std::vector<int> affected;
    std::ranges::transform(changed, std::back_inserter(affected),
                           [](const Edit& edit) { return edit.tensor.subgraph; });
    for (size_t i = 0; i < affected.size(); ++i) {
        const int callee = affected[i];
        const auto calls = [&](const Operator& op) { return lists(calledSubgraphs(model, op), callee); };
        for (int caller = 0; caller < std::ssize(model.subgraphs); ++caller) {
            if (!lists(affected, caller) && std::ranges::any_of(model.subgraphs[caller].operators, calls)) {
                affected.push_back(caller);
            }
        }
    }
    return affected;
}

} // namespace

void Debugger::edit(TensorId id, const Tensor& value, const CancelFlag& cancel)
{
    const Slot& slot = execution().slot(id);
    const bool replacesOneWrite = slot.isWritten() && !model_->at(id).isConstant();
    std::vector<Edit> edits = edits_;
    edits.push_back({id, value, replacesOneWrite ? std::optional(slot.writtenAt) : std::nullopt});
    setEdits(std::move(edits), cancel);
}

void Debugger::setEdits(std::vector<Edit> edits, const CancelFlag& cancel)
{
    for (const Edit& edit : edits) {
        require(model_->contains(edit.tensor), "subgraph {} has no tensor {} to edit", edit.tensor.subgraph,
                edit.tensor.tensor);
        const TensorInfo& info = model_->at(edit.tensor);
        require(edit.value.type() == info.type, "{} holds {}, but the value for it is {}",
                describe(edit.tensor.tensor, info), info.type, edit.value.type());
    }
    const std::vector<Edit> changed = changedEdits(edits_, edits);
    edits_ = std::move(edits);
    applyOverrides();
    if (!hasBegun() || changed.empty()) {
        return;
    }

    const int64_t position = execution().step;
    int64_t firstChangedStep = position + 1;
    for (const Edit& edit : changed) {
        const TensorInfo& info = model_->at(edit.tensor);
        const bool stillToCome =
            edit.tensor.subgraph == entry_ && !info.isConstant() && !execution().slot(edit.tensor).isWritten();
        firstChangedStep = std::min(firstChangedStep, edit.writtenAt.value_or(stillToCome ? position + 1 : 0));
    }
    markStale(changed);
    if (firstChangedStep <= 0) {
        beginTimeline();
    } else {
        history_.rewindBefore(firstChangedStep);
        breakpoints_.forgetHitsFrom(firstChangedStep);
    }
    replayUntilAffected(changed, position, cancel);
}

void Debugger::applyOverrides()
{
    std::vector<Override> overrides;
    overrides.reserve(edits_.size());
    for (const Edit& edit : edits_) {
        overrides.push_back({edit.tensor, edit.value, edit.writtenAt});
    }
    interpreter_.setOverrides(overrides);
}

void Debugger::markStale(const std::vector<Edit>& changed)
{
    std::map<int, std::vector<bool>> stale = stale_ ? *stale_ : std::map<int, std::vector<bool>>();
    const std::vector<int> affected = subgraphsAffectedBy(*model_, changed);
    for (const int subgraph : affected) {
        if (const Frame* frame = execution().frameOf(subgraph)) {
            const std::vector<bool> nodes = downstreamNodes(*model_, *frame, changed, affected);
            std::vector<bool>& marks = stale[subgraph];
            marks.resize(nodes.size());
            std::transform(nodes.begin(), nodes.end(), marks.begin(), marks.begin(), std::logical_or());
        }
    }
    stale_ = std::make_shared<const std::map<int, std::vector<bool>>>(std::move(stale));
}

bool Debugger::isAboutToUse(const Edit& edit) const
{
    const Frame& frame = execution().frames.back();
    if (frame.subgraph != edit.tensor.subgraph || execution().step < edit.writtenAt.value_or(0)) {
        return false;
    }
    if (const std::optional<NodeId> next = nodeAboutToRun()) {
        return lists(model_->at(*next).inputs, edit.tensor.tensor);
    }
    return lists(model_->subgraphs[frame.subgraph].outputs, edit.tensor.tensor);
}

void Debugger::replayUntilAffected(const std::vector<Edit>& changed, int64_t limit, const CancelFlag& cancel)
{
    const auto affected = [&](const Edit& edit) { return isAboutToUse(edit); };
    try {
        // A fault ends it too: a node that was skipped for its supplied outputs is in the way again.
        while (execution().step < limit && !interpreter_.finished() && std::ranges::none_of(changed, affected) &&
               !interpreter_.step(cancel).fault) {
            history_.recordStep();
            cancel.throwIfRequested();
        }
        settle(StopReason::Stepped);
    } catch (const Cancelled&) {
        settle(StopReason::Paused);
    }
}

} // namespace tensorstep
