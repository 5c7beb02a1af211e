#include "core/debug/cut_out.h"

#include "core/base/list_text.h"
#include "core/base/path.h"
#include "core/debug/cut_script.h"
#include "core/debug/debugger.h"
#include "core/io/npy.h"
#include "core/io/npz.h"
#include "core/rewrite/anonymize.h"
#include "core/rewrite/cut.h"
#include "core/rewrite/writer.h"
#include "core/runtime/real_values.h"
#include "core/scenario/changes.h"

#include <filesystem>

namespace tensorstep {
namespace {

class Cutter {
public:
    Cutter(const LoadedScenario& scenario, const CutRequest& request, const CancelFlag& cancel)
        : scenario_(scenario), request_(request), cancel_(cancel), cut_(scenario.model())
    {}

    SavedCut save()
    {
        cutWithValues();
        if (request_.exposesTensors) {
            applyChange(cut_, change::Outputs{});
        }
        if (request_.stripsNames) {
            note(stripNames(cut_));
        }
        if (request_.randomizesWeights) {
            note(randomizeWeights(cut_, scenario_.engine().options().seed));
        }
        result_.inputs = portsOf(graph().inputs);
        result_.outputs = portsOf(graph().outputs);
        // The values appear only once the model has.
        std::optional<NpzWriter> archive;
        if (!request_.valuesPath.empty()) {
            addValues(archive.emplace(request_.valuesPath));
        } else if (!obstacle_.empty()) {
            note({"some shapes are the file's and not the run's, which " + obstacle_});
        }
        cancel_.throwIfRequested();
        note(saveDraft(cut_, request_.modelPath));
        if (archive) {
            archive->commit();
        }
        if (!request_.scriptPath.empty()) {
            writeFileAtomically(request_.scriptPath,
                                cutScript(request_.scriptPath, request_.modelPath, request_.valuesPath,
                                          scenario_.engine().options().numerics));
        }
        return std::move(result_);
    }

private:
    const Subgraph& graph() const { return cut_.model().subgraphs[0]; }
    void note(const std::vector<std::string>& notes) { std::ranges::copy(notes, std::back_inserter(result_.notes)); }

    /// By its index in the whole model.
    Tensor valueOf(int origin) const { return values_.contains(origin) ? values_.at(origin) : Tensor(); }

    void cutWithValues()
    {
        const Model& model = *scenario_.model();
        Draft whole = withEditedConstants(scenario_);
        // The first cut tells which values the second needs.
        std::vector<TensorId> needed;
        cutNodes(whole, request_.subgraph, request_.nodes, [&](int tensor) {
            needed.push_back({request_.subgraph, tensor});
            return Tensor();
        });
        Debugger debugger(scenario_);
        runPastNodes(debugger);
        debugger.forEachValue(
            needed, [&](TensorId id, const Tensor& value) { values_[id.tensor] = storedForm(model.at(id), value); },
            cancel_);
        cut_ = cutNodes(std::move(whole), request_.subgraph, request_.nodes, std::bind_front(&Cutter::valueOf, this));
    }

    void runPastNodes(Debugger& debugger)
    {
        const NodeId last{request_.subgraph, *request_.nodes.rbegin()};
        debugger.begin();
        debugger.goTo(request_.moment, cancel_);
        debugger.rewindFor(last, cancel_);
        if (debugger.snapshot()->stateOf(last) != NodeState::Next) {
            debugger.run({.kind = Goal::Kind::EndOfInvocation, .until = Breakpoint{.node = last}}, cancel_);
        }
        if (debugger.snapshot()->stateOf(last) == NodeState::Next) {
            debugger.run({.kind = Goal::Kind::StepOver}, cancel_);
        }
        cancel_.throwIfRequested();
        if (debugger.snapshot()->stateOf(last) != NodeState::Done) {
            const Stop& stop = debugger.stop();
            obstacle_ = stop.reason == StopReason::Finished ? "does not reach those nodes" : "stops: " + stop.message;
        }
        require(debugger.moment().invocation == request_.moment.invocation, "there is no invocation {}: the run {}",
                request_.moment.invocation, obstacle_.empty() ? "ends before it" : obstacle_);
    }

    std::vector<SavedCut::Port> portsOf(const std::vector<int>& tensors) const
    {
        std::vector<SavedCut::Port> ports;
        for (const int tensor : tensors) {
            const TensorInfo& info = graph().tensors[tensor];
            ports.push_back({tensor, cut_.originOf(TensorId{0, tensor})->tensor, info.type, info.shape});
        }
        return ports;
    }

    void addValues(NpzWriter& archive)
    {
        const auto add = [&](const SavedCut::Port& port, const Tensor& value) {
            if (hasNumpyForm(value.type())) {
                archive.add(fmt::format("t{}", port.tensor), value);
            } else {
                note({fmt::format("t{} is not saved: NumPy has no {} type", port.tensor, value.type())});
            }
        };
        std::vector<Tensor> inputs;
        for (const SavedCut::Port& port : result_.inputs) {
            require(values_.contains(port.origin), "the cut's input, {}, has no value, because {}",
                    describe(port.origin, scenario_.model()->at(TensorId{request_.subgraph, port.origin})),
                    obstacle_.empty() ? "nothing writes it" : "the run " + obstacle_);
            add(port, inputs.emplace_back(values_[port.origin]));
        }
        if (!obstacle_.empty()) {
            note({"outputs are missing from the values, because the run " + obstacle_});
        }
        const std::vector<Tensor> alone = runAlone(inputs);
        std::vector<std::string> differing;
        for (size_t position = 0; position < result_.outputs.size(); ++position) {
            const SavedCut::Port& port = result_.outputs[position];
            const Tensor own = alone.empty() ? Tensor() : storedForm(graph().tensors[port.tensor], alone[position]);
            const Tensor expected = request_.randomizesWeights ? own : valueOf(port.origin);
            if (expected) {
                add(port, expected);
            }
            if (expected && own && expected != own) {
                differing.push_back(fmt::format("t{}", port.tensor));
            }
        }
        if (!differing.empty()) {
            note(
                {fmt::format("alone, the cut gives other values for {} than the run did, which had a state, an edit or "
                             "other numerics inside it",
                             listText(differing))});
        }
    }

    /// Nothing if it fails.
    std::vector<Tensor> runAlone(const std::vector<Tensor>& inputs)
    {
        Scenario alone{buildModel(cut_), scenario_.engine().options()};
        alone.engine.nodeNumerics.clear();
        for (size_t position = 0; position < inputs.size(); ++position) {
            alone.invocations[0].inputs[graph().inputs[position]] = InputSource::of(inputs[position]);
        }
        Player player(scenario_.with(std::move(alone), {}, cancel_));
        if (const std::optional<Fault> fault = player.play({}, cancel_)) {
            note({"alone, the cut stops: " + fault->message});
            return {};
        }
        if (!obstacle_.empty()) {
            note({"alone, the cut does not stop"});
        }
        std::vector<Tensor> outputs;
        for (const int tensor : graph().outputs) {
            outputs.push_back(player.interpreter().value({0, tensor}));
        }
        return outputs;
    }

    const LoadedScenario& scenario_;
    const CutRequest& request_;
    const CancelFlag& cancel_;
    Draft cut_;
    std::map<int, Tensor> values_;
    /// Why the last node has not run, as what the run does; empty if it has.
    std::string obstacle_;
    SavedCut result_;
};

} // namespace

SavedCut saveCut(const LoadedScenario& scenario, const CutRequest& request, const CancelFlag& cancel)
{
    std::set<Path> paths;
    for (const Path& path : {request.modelPath, request.valuesPath, request.scriptPath}) {
        require(path.empty() || paths.insert(std::filesystem::absolute(path).lexically_normal()).second,
                "{} is named for two of the cut's files", path);
        WriteProtection::check(path);
    }
    return Cutter(scenario, request, cancel).save();
}

} // namespace tensorstep
