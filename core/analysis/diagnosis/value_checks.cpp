#include "core/analysis/causes/investigation.h"
#include "core/analysis/diagnosis/accuracy_checks.h"
#include "core/analysis/diagnosis/non_finite.h"
#include "core/analysis/diagnosis/state_checks.h"
#include "core/analysis/diagnosis/wording.h"
#include "core/scenario/player.h"

namespace tensorstep {
namespace {

using namespace diagnosis;

/// Says why a run ended early, and who made the operands.
class StopReporter {
public:
    StopReporter(const Player& player, const Fault& fault)
        : player_(&player),
          fault_(&fault),
          model_(&player.model()),
          node_(fault.node),
          links_(model_->subgraphs[node_.subgraph])
    {}

    Finding finding() const
    {
        Finding finding{.severity = Severity::Error,
                        .message = sentence(fault_->message),
                        .subgraph = node_.subgraph,
                        .node = node_.node,
                        .tensor = fault_->tensor,
                        .element = fault_->element,
                        .step = player_->execution().step,
                        .invocation = player_->invocation()};
        if (fault_->isStepLimit) {
            // It is best looked at from its start.
            finding.step = 0;
            finding.severity = Severity::Warning;
            finding.kind = FindingKind::EndlessLoop;
            finding.title = "Loop may never end";
            finding.advice = "Step into the loop and watch its condition, or allow more steps (--max-steps).";
        } else if (fault_->isNull) {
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
        if (player_->interpreter().graph(node_.subgraph).nodes[node_.node].registration.support.isNull()) {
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
        if (const auto [input, frames] = inputOfFrames(); frames > 0) {
            finding.kind = FindingKind::KernelFailure;
            finding.title = fmt::format("Input holds {} frames", frames);
            addSentence(finding.message, fmt::format("{} was given {} frames at once, but the model takes one",
                                                     nameOf(*model_, input), frames));
            finding.advice = "Stream them (--stream in place of --input), so that each is one invocation.";
            return;
        }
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

    /// An input that was given several of the values that it is made for, and how many; 0 when there is none.
    std::pair<TensorId, int64_t> inputOfFrames() const
    {
        const Frame& entry = player_->execution().frames.front();
        for (const int tensor : model_->subgraphs[entry.subgraph].inputs) {
            const TensorId id{entry.subgraph, tensor};
            const Tensor& value = entry.tensors[tensor].value;
            const Shape& declared = model_->at(id).shapeSignature;
            // Where the file says that the batch may grow, a failure is the model's fault.
            const bool batches = value && value.rank() == declared.rank() && !declared.empty() && declared[0] < 0;
            if (const int64_t frames = value && !batches ? framesIn(value.shape(), model_->at(id).shape) : 0) {
                return {id, frames};
            }
        }
        return {};
    }

    bool isBakedReshape() const
    {
        const std::vector<int>& inputs = model_->at(node_).inputs;
        if (model_->codeOf(node_).op != Op::Reshape || inputs.empty() || inputs[0] < 0 ||
            !player_->execution().slot({node_.subgraph, inputs[0]}).isWritten()) {
            return false;
        }
        const TensorId target{node_.subgraph, inputs.size() > 1 ? inputs[1] : -1};
        return target.tensor < 0 || model_->at(target).isConstant() || player_->execution().slot(target).constant;
    }

    std::string originOf(int tensor) const
    {
        const TensorId id{node_.subgraph, tensor};
        std::string origin = model_->at(id).isConstant() ? "is a constant in the file" : "is not written by any node";
        if (player_->execution().slot(id).supplied) {
            origin = "was supplied";
        } else if (const int producer = links_.producer(tensor); producer >= 0) {
            origin = "comes from " + nameOf(*model_, NodeId{node_.subgraph, producer});
        } else if (std::ranges::count(model_->subgraphs[node_.subgraph].inputs, tensor) > 0) {
            origin = player_->execution().frames.size() > 1 ? "is an argument of the subgraph" : "is a model input";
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
        const Frame& entry = player_->execution().frames.front();
        for (const int tensor : model_->subgraphs[entry.subgraph].inputs) {
            const TensorId id{entry.subgraph, tensor};
            if (const Tensor& value = entry.tensors[tensor].value; value && value.shape() != model_->at(id).shape) {
                return fmt::format("the input {} was resized from {} to {}", nameOf(*model_, id), model_->at(id).shape,
                                   value.shape());
            }
        }
        return {};
    }

    const Player* player_;
    const Fault* fault_;
    const Model* model_;
    NodeId node_;
    Links links_;
};

/// Shows the inputs and every node's outputs to the checks.
class ValueWatcher {
public:
    explicit ValueWatcher(const Player& player) : player_(&player), nonFinite_(player.model()) {}

    void checkInputs()
    {
        const Invocation& invocation = player_->loaded().at(player_->invocation());
        const std::vector<int>& inputs = player_->model().subgraphs[invocation.subgraph].inputs;
        for (const int tensor : inputs) {
            const TensorId id{invocation.subgraph, tensor};
            const Slot& slot = player_->execution().slot(id);
            const auto source = invocation.inputs.find(id.tensor);
            // What is fed back was checked as an output.
            const bool fed = source != invocation.inputs.end() && source->second.kind == InputSource::Kind::Feed;
            if (!slot.value || fed || faultyInputs_.contains(id)) {
                continue;
            }
            nonFinite_.checkInput(id, slot.value);
            if (noteInvocations()) {
                faultyInputs_.insert(id);
            }
        }
    }

    void afterNode(NodeId id)
    {
        nonFinite_.afterNode(id, player_->execution());
        noteInvocations();
    }

    Findings findings() const
    {
        Findings all = nonFinite_.findings();
        for (size_t i = 0; i < all.size(); ++i) {
            all[i].invocation = invocations_.at(i);
            if (player_->loaded().invocationCount() > 1 && all[i].step) {
                addSentence(all[i].message, fmt::format("it first happens in invocation {}", all[i].invocation));
            }
        }
        return all;
    }

private:
    /// Returns whether there are new findings.
    bool noteInvocations()
    {
        const size_t before = invocations_.size();
        invocations_.resize(nonFinite_.findingCount(), player_->invocation());
        return invocations_.size() > before;
    }

    const Player* player_;
    NonFiniteTracker nonFinite_;
    /// In which invocation each of its findings was made.
    std::vector<int64_t> invocations_;
    std::set<TensorId> faultyInputs_;
};

/// What one run shows by itself. `stops` is set when it does not get to its end.
Findings checkRun(const LoadedScenario& scenario, bool& stops, const CancelFlag& cancel)
{
    Player player(scenario);
    ValueWatcher watcher(player);
    StateChecker state(player);
    const std::optional<Fault> fault = player.play({.begun = [&] { watcher.checkInputs(); },
                                                    .afterNode = [&](NodeId id) { watcher.afterNode(id); },
                                                    .finished = [&] { state.afterInvocation(); }},
                                                   cancel);
    Findings findings = watcher.findings();
    std::ranges::move(state.findings(cancel), std::back_inserter(findings));
    if (fault) {
        stops = true;
        explainPlaceholder(scenario, findings.emplace_back(StopReporter(player, *fault).finding()), cancel);
    }
    return findings;
}

Findings withCaveats(Findings findings, bool hasRandomInput)
{
    for (Finding& finding : findings) {
        const bool holdsForAnyInput =
            finding.cause == Cause::PlaceholderShape || finding.cause == Cause::PerTensorWeights ||
            finding.kind == FindingKind::IncompleteRun || finding.kind == FindingKind::LeftoverState ||
            finding.kind == FindingKind::NonFiniteWeights || finding.kind == FindingKind::NullRegistration;
        if (hasRandomInput && !holdsForAnyInput) {
            addSentence(finding.message, "the run had random inputs, so this may not happen on real data");
        }
    }
    return findings;
}

} // namespace

Findings checkValues(const LoadedScenario& scenario, const CancelFlag& cancel)
{
    bool stops = false;
    Findings findings = checkRun(scenario, stops, cancel);
    std::ranges::move(checkAccuracy({scenario}, stops, cancel), std::back_inserter(findings));
    return withCaveats(std::move(findings), scenario.scenario().hasRandomInput());
}

FolderCheck checkFolder(const LoadedScenario& scenario, const Path& folder, const ImageOptions& image, Target target,
                        const CancelFlag& cancel, const DataSetProgress& progress)
{
    const auto load = [&](const Path& path) { return scenario.with(withInputFile(scenario.scenario(), path, image)); };
    FolderCheck check;
    bool stops = false;
    std::vector<Path> paths;
    std::set<std::pair<FindingKind, std::optional<NodeId>>> reported;
    const auto take = [&](const DataSetFile& file, Findings findings, bool stopped) {
        for (Finding& finding : findings) {
            if (reported.emplace(finding.kind, finding.nodeId()).second) {
                addSentence(finding.message, "it first happens on " + quotedName(file.name));
                check.findings.push_back(std::move(finding));
            }
        }
        stops = stops || stopped;
        paths.push_back(file.path);
    };
    const auto work = [&](int, const DataSetFile& file) {
        bool stopped = false;
        const Findings findings = checkRun(load(file.path), stopped, cancel);
        return std::bind_front(take, file, findings, stopped);
    };
    forEachInput(
        folder, workersFor(scenario.scenario()), work,
        [&](const DataSetFile&, const std::string& why) { check.skipped.push_back(why); }, cancel, progress);
    std::vector<LoadedScenario> samples;
    for (const size_t index : spreadOver(paths.size(), causes::kMostSamples)) {
        samples.push_back(load(paths[index]));
    }
    std::ranges::move(checkAccuracy(samples, stops, cancel), std::back_inserter(check.findings));
    check.runCount = std::ssize(paths);
    check.hasRandomInput = samples[0].scenario().hasRandomInput();
    check.findings = withCaveats(std::move(check.findings), check.hasRandomInput);
    for (const LoadedScenario& sample : samples) {
        if (Findings half = checkHalfPrecision(sample, target, cancel); !half.empty()) {
            std::ranges::move(half, std::back_inserter(check.findings));
            break;
        }
    }
    return check;
}

} // namespace tensorstep
