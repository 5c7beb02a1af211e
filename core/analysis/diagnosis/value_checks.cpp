#include "core/analysis/diagnosis/non_finite.h"
#include "core/analysis/diagnosis/ranges.h"
#include "core/analysis/diagnosis/wording.h"
#include "core/debug/debugger.h"

namespace tensorstep {
namespace {

using namespace diagnosis;

/// Says why a run ended early, and who made the operands.
class StopReporter {
public:
    StopReporter(const Debugger& debugger, NodeId node)
        : debugger_(&debugger), model_(&debugger.model()), node_(node), links_(model_->subgraphs[node.subgraph])
    {}

    Finding finding() const
    {
        const Stop& stop = debugger_->stop();
        Finding finding{.severity = Severity::Error,
                        .message = sentence(stop.message),
                        .subgraph = node_.subgraph,
                        .node = node_.node,
                        .tensor = stop.tensor,
                        .element = stop.element,
                        .step = debugger_->execution().step};
        if (stop.reason == StopReason::StepLimit) {
            finding.severity = Severity::Warning;
            finding.kind = FindingKind::EndlessLoop;
            finding.title = "Loop may never end";
            finding.advice = "Step into the loop and watch its condition, or allow more steps (--max-steps).";
        } else if (stop.reason == StopReason::NullRegistration) {
            describeNull(finding);
        } else {
            describeFailure(finding);
        }
        return finding;
    }

private:
    void describeNull(Finding& finding) const
    {
        finding.advice = "Supply the node's outputs (--set) to check the rest.";
        // The checks of the file know of it, unless the kernel gave up only on seeing its operands.
        if (debugger_->supportTable()[node_.subgraph][node_.node].isNull()) {
            finding.severity = Severity::Note;
            finding.kind = FindingKind::IncompleteRun;
            finding.title = "Run is incomplete";
            finding.message = fmt::format("Values were checked only up to {}.", nameOf(*model_, node_));
        } else {
            finding.kind = FindingKind::NullRegistration;
            finding.title = "No kernel for this use of " + model_->codeOf(node_).name();
        }
    }

    void describeFailure(Finding& finding) const
    {
        const std::vector<int>& inputs = model_->at(node_).inputs;
        const std::string resized = resizedInput();
        if (isBakedReshape()) {
            finding.kind = FindingKind::BakedReshape;
            finding.title = "RESHAPE with a baked-in shape";
            addSentence(finding.message, "that shape is fixed in the file, and does not follow the input");
            finding.advice = "Keep the stored input shape, or use -1 in the reshape and convert again.";
        } else {
            finding.kind = FindingKind::KernelFailure;
            finding.title = model_->codeOf(node_).name() + " fails";
            const bool blamesInput = finding.tensor && std::ranges::count(inputs, *finding.tensor) > 0;
            constexpr size_t kMostNamed = 3;
            for (size_t position = 0, named = 0; position < inputs.size() && named < kMostNamed; ++position) {
                if (inputs[position] >= 0 && (!blamesInput || inputs[position] == finding.tensor)) {
                    addSentence(finding.message, originOf(inputs[position]));
                    named += blamesInput ? kMostNamed : 1;
                }
            }
            finding.advice = adviceOn(blamesInput ? finding.tensor : std::nullopt, !resized.empty());
        }
        addSentence(finding.message, resized);
    }

    bool isBakedReshape() const
    {
        const std::vector<int>& inputs = model_->at(node_).inputs;
        if (model_->codeOf(node_).op != Op::Reshape || inputs.empty() || inputs[0] < 0 ||
            !debugger_->execution().slot({node_.subgraph, inputs[0]}).isWritten()) {
            return false;
        }
        const TensorId target{node_.subgraph, inputs.size() > 1 ? inputs[1] : -1};
        return target.tensor < 0 || model_->at(target).isConstant() || debugger_->execution().slot(target).constant;
    }

    std::string originOf(int tensor) const
    {
        const TensorId id{node_.subgraph, tensor};
        std::string origin = model_->at(id).isConstant() ? "is a constant in the file" : "is not written by any node";
        if (debugger_->execution().slot(id).supplied) {
            origin = "was supplied";
        } else if (const int producer = links_.producer(tensor); producer >= 0) {
            origin = "comes from " + nameOf(*model_, NodeId{node_.subgraph, producer});
        } else if (std::ranges::count(model_->subgraphs[node_.subgraph].inputs, tensor) > 0) {
            origin = debugger_->execution().frames.size() > 1 ? "is an argument of the subgraph" : "is a model input";
        }
        return nameOf(*model_, id) + " " + origin;
    }

    std::string adviceOn(std::optional<int> culprit, bool resized) const
    {
        if (resized) {
            return "Try the stored input shape: the model may not be made for another.";
        }
        if (const int producer = culprit ? links_.producer(*culprit) : -1; producer >= 0) {
            return fmt::format("Look at the inputs of {}, which made the bad operand.",
                               nameOf(*model_, NodeId{node_.subgraph, producer}));
        }
        return "Check the inputs against what the model expects. If they are right, convert the model again.";
    }

    /// Empty when all of the model's inputs have their stored shapes.
    std::string resizedInput() const
    {
        const Frame& entry = debugger_->execution().frames.front();
        for (const int tensor : model_->subgraphs[entry.subgraph].inputs) {
            const TensorId id{entry.subgraph, tensor};
            if (const Tensor& value = entry.tensors[tensor].value; value && value.shape() != model_->at(id).shape) {
                return fmt::format("the input {} was resized from {} to {}", nameOf(*model_, id), model_->at(id).shape,
                                   value.shape());
            }
        }
        return {};
    }

    const Debugger* debugger_;
    const Model* model_;
    NodeId node_;
    Links links_;
};

/// Shows the inputs and every node's outputs to the checks.
class ValueWatcher {
public:
    ValueWatcher(const Model& model, const CheckedRun& run) : nonFinite_(model), ranges_(model, run.randomInputs)
    {
        const std::vector<int>& inputs = model.subgraphs.at(run.subgraph).inputs;
        for (size_t position = 0; position < std::min(inputs.size(), run.inputs.values.size()); ++position) {
            const TensorId id{run.subgraph, inputs[position]};
            const auto edit = std::ranges::find(run.edits.rbegin(), run.edits.rend(), id, &Edit::tensor);
            const bool prepared = edit == run.edits.rend() && position < run.inputs.reals.size();
            const Tensor& value = edit == run.edits.rend() ? run.inputs.values[position] : edit->value;
            nonFinite_.checkInput(id, value);
            ranges_.checkInput(id, value, prepared ? run.inputs.reals[position] : Tensor(),
                               prepared ? run.inputs.clippedShares.at(position) : 0);
        }
    }

    void beginInvocation() { runs_.clear(); }
    int64_t runsOf(NodeId id) const { return runs_.contains(id) ? runs_.at(id) : 0; }

    void afterNode(NodeId id, const Execution& execution)
    {
        const int64_t occurrence = ++runs_[id];
        const size_t before = findingCount();
        ranges_.afterNode(id, execution, nonFinite_.afterNode(id, execution));
        if (findingCount() > before) {
            occurrences_.try_emplace(id, occurrence);
        }
    }

    Findings findings() const
    {
        Findings all = nonFinite_.findings();
        all.insert(all.end(), ranges_.findings().begin(), ranges_.findings().end());
        for (Finding& finding : all) {
            if (const std::optional<NodeId> id = finding.nodeId(); id && occurrences_.contains(*id)) {
                finding.occurrence = occurrences_.at(*id);
            }
        }
        return all;
    }

private:
    size_t findingCount() const { return nonFinite_.findingCount() + ranges_.findings().size(); }

    NonFiniteTracker nonFinite_;
    RangeChecker ranges_;
    std::map<NodeId, int64_t> runs_;
    /// The run at which a node got its finding.
    std::map<NodeId, int64_t> occurrences_;
};

void runInvocations(Debugger& debugger, const CheckedRun& run, ValueWatcher& watcher, const CancelFlag& cancel)
{
    std::vector<Edit> lasting = run.edits;
    std::erase_if(lasting, [](const Edit& edit) { return edit.writtenAt.has_value(); });
    debugger.setEdits(lasting);
    debugger.begin(run.subgraph, run.inputs.values);
    for (int64_t done = 1; done < run.invocations; ++done) {
        if (debugger.run({}, cancel).reason != StopReason::Finished) {
            return;
        }
        debugger.invokeAgain(run.subgraph, run.inputs.values);
        watcher.beginInvocation();
    }
    debugger.setEdits(run.edits);
    debugger.run({}, cancel);
}

} // namespace

bool hasRandomInput(const Subgraph& subgraph, const std::map<int, InputSource>& sources)
{
    return std::ranges::any_of(subgraph.inputs, [&](int tensor) {
        const auto source = sources.find(tensor);
        return source == sources.end() || source->second.kind == InputSource::Kind::Random;
    });
}

Findings checkValues(const ModelPtr& model, const CheckedRun& run, const CancelFlag& cancel)
{
    ValueWatcher watcher(*model, run);
    Debugger debugger(model, run.engine);
    debugger.setStepLimit(run.stepLimit);
    debugger.setObserver([&](NodeId id) { watcher.afterNode(id, debugger.execution()); });
    runInvocations(debugger, run, watcher, cancel);
    cancel.throwIfRequested();

    Findings findings = watcher.findings();
    if (const std::optional<NodeId> stoppedAt = debugger.stop().node) {
        findings.push_back(StopReporter(debugger, *stoppedAt).finding());
        // An endless loop is best looked at from its start.
        findings.back().occurrence =
            debugger.stop().reason == StopReason::StepLimit ? 1 : watcher.runsOf(*stoppedAt) + 1;
    }
    for (Finding& finding : findings) {
        const bool holdsForAnyInput = finding.kind == FindingKind::IncompleteRun ||
                                      finding.kind == FindingKind::NonFiniteWeights ||
                                      finding.kind == FindingKind::NullRegistration;
        if (run.randomInputs && !holdsForAnyInput) {
            addSentence(finding.message, "the run had random inputs, so this may not happen on real data");
        }
    }
    return findings;
}

} // namespace tensorstep
