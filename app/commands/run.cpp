#include "app/cli/folder_run.h"
#include "app/cli/json_output.h"
#include "app/cli/result_output.h"
#include "app/cli/scenario_arguments.h"
#include "app/cli/stop_arguments.h"
#include "app/commands/commands.h"
#include "core/analysis/results/predictions.h"
#include "core/base/text.h"
#include "core/debug/debugger.h"
#include "core/debug/value_summary.h"
#include "core/io/data_file.h"
#include "core/io/npy.h"
#include "core/io/npz.h"
#include "core/model/names.h"
#include "core/runtime/elements.h"
#include "core/scenario/tensor_stack.h"

namespace tensorstep::app {
namespace {

/// "t7 int8 [1, 10] -0.5 to 3.25"
std::string traceOf(const Model& model, TensorId id, const Tensor& value)
{
    const ValueSummary summary = summarize(value, RealMapping::ofValue(model, id, value));
    return fmt::format("t{} {} {}{}{}", id.tensor, value.type(), value.shape(),
                       summary.min <= summary.max ? fmt::format(" {:.6g} to {:.6g}", summary.min, summary.max) : "",
                       summary.nonFinite > 0 ? fmt::format(", {} not finite", summary.nonFinite) : "");
}

class RunCommand : public Command {
public:
    CommandHelp help() const override
    {
        return {"run",
                "Run a model, and show or save its tensors",
                {"tensorstep run model.tflite --input cat.jpg",
                 "tensorstep run yolo.tflite --input street.jpg --resize pad --show-as boxes --min-score 0.25",
                 "tensorstep run model.tflite --inputs in.npz --save-all all.npz",
                 "tensorstep run model.tflite --break-on nan --break-on 'absmax > 1e4'",
                 "tensorstep run model.tflite --stream speech.wav --hop 160 --feed auto --save scores.npz",
                 "tensorstep run model.tflite --set t12=value.npy"}};
    }

    void declare(Parser& parser) override
    {
        parser.required("file", "FILE", scenario_.model.path, "The model, or a workspace");
        scenario_.declare(parser);
        labels_.declare(parser);
        shown_.declare(parser);
        parser.option("--save", "X.npz", save_,
                      "Write the outputs, keyed t<index>; of a stream, stacked along a new first axis");
        parser.option("--save-all", "X.npz", saveAll_, "Write every input and computed tensor, also after a stop");
        parser.option("--input-folder", "FOLDER", folder_, "Run on every file in it; subfolders name the true classes");
        stops_.declare(parser);
        parser.integer("--top", top_, 0, 1 << 20, "How many of each output's highest values to show");
        parser.flag("--trace", trace_, "List each node as it runs");
        parser.flag("--json", json_, "Write one JSON document");
    }

    ExitCode run() override
    {
        const Workspace workspace = scenario_.open();
        if (!folder_.empty()) {
            return runFolder(scenario_.load(workspace));
        }
        ResultOptions options = shown_.options(labels_.path);
        options.topCount = static_cast<int>(top_.value_or(0));
        Debugger debugger(scenario_.load(workspace));
        const Invocation& last = debugger.scenario().invocations.back();
        std::vector<Breakpoint> breakpoints = stops_.breakpoints(debugger.model(), last.subgraph);
        breakpoints.insert(breakpoints.end(), workspace.breakpoints.begin(), workspace.breakpoints.end());
        debugger.setBreakpoints(breakpoints);
        printInputNotices(debugger.loaded());
        const bool stacks = !save_.empty() && last.has(InputSource::Kind::Stream);
        Player::Observer observer;
        if (trace_) {
            observer.afterNode = [&](NodeId id) { trace(debugger, id); };
        }
        if (stacks) {
            observer.finished = [&] { stackOutputs(debugger, last.subgraph); };
        }
        debugger.setObserver(observer);
        debugger.run();
        debugger.freeKernels();

        const int subgraph = debugger.execution().frames[0].subgraph;
        if (!debugger.stop().message.empty()) {
            printNotice(debugger.stop().message);
        }
        stacks ? saveStacks() : save(debugger, subgraph, save_, debugger.model().subgraphs[subgraph].outputs);
        save(debugger, subgraph, saveAll_, writtenTensors(debugger, subgraph));
        const Results results = decode(debugger, subgraph, options);
        if (json_) {
            printJson(report(debugger, subgraph, results));
        } else {
            print(debugger, subgraph, results);
        }
        if (!results.refusal.empty()) {
            throw UsageError(results.refusal);
        }
        return exitCodeOf(debugger.stop().reason);
    }

private:
    ExitCode runFolder(const LoadedScenario& scenario) const
    {
        const int subgraph = scenario.scenario().invocations.back().subgraph;
        if (!save_.empty() || !saveAll_.empty() || trace_ || !stops_.breakpoints(*scenario.model(), subgraph).empty()) {
            throw UsageError("--input-folder cannot save, trace or stop; for that, give one file with --input");
        }
        return runOverFolder(scenario, folder_, scenario_.inputs.imageOptions(), labels_, json_);
    }

    void stackOutputs(Debugger& debugger, int subgraph)
    {
        const std::vector<int>& outputs = debugger.model().subgraphs[subgraph].outputs;
        if (debugger.execution().frames[0].subgraph != subgraph) {
            return;
        }
        for (const int tensor : std::set(outputs.begin(), outputs.end())) {
            if (const Tensor value = debugger.value({subgraph, tensor}); value && hasNumpyForm(value.type())) {
                naming(fmt::format("t{}", tensor), [&] { stacks_[tensor].add(value); });
            }
        }
    }

    void saveStacks() const
    {
        NpzWriter archive(save_);
        for (const auto& [tensor, stack] : stacks_) {
            archive.add(fmt::format("t{}", tensor), stack.stacked());
        }
        archive.commit();
    }

    void trace(const Debugger& debugger, NodeId id)
    {
        const Model& model = debugger.model();
        std::string outputs;
        for (const int tensor : model.at(id).outputs) {
            if (const TensorId written{id.subgraph, tensor}; tensor >= 0) {
                outputs +=
                    (outputs.empty() ? "" : "; ") + traceOf(model, written, debugger.execution().slot(written).value);
            }
        }
        const std::vector<Frame>& frames = debugger.execution().frames;
        if (json_) {
            traced_.push_back({{"subgraph", id.subgraph},
                               {"node", id.node},
                               {"op", model.codeOf(id).name()},
                               {"invocation", debugger.moment().invocation},
                               {"iteration", frames.back().iteration},
                               {"summary", outputs}});
        } else {
            fmt::print("{:{}}{}: {}\n", "", 2 * (frames.size() - 1), describe(id, model.codeOf(id)), outputs);
        }
    }

    std::vector<int> writtenTensors(const Debugger& debugger, int subgraph) const
    {
        const Subgraph& graph = debugger.model().subgraphs[subgraph];
        std::vector<int> tensors = graph.outputs;
        for (int tensor = 0; !saveAll_.empty() && tensor < std::ssize(graph.tensors); ++tensor) {
            if (debugger.execution().slot({subgraph, tensor}).isWritten()) {
                tensors.push_back(tensor);
            }
        }
        return tensors;
    }

    static void save(Debugger& debugger, int subgraph, const Path& path, std::vector<int> tensors)
    {
        if (path.empty()) {
            return;
        }
        std::ranges::sort(tensors);
        tensors.erase(std::unique(tensors.begin(), tensors.end()), tensors.end());
        std::vector<TensorId> ids;
        std::ranges::transform(tensors, std::back_inserter(ids),
                               [&](int tensor) { return TensorId{subgraph, tensor}; });
        NpzWriter archive(path);
        debugger.forEachValue(ids, [&](TensorId id, const Tensor& value) {
            if (hasNumpyForm(value.type())) {
                archive.add(fmt::format("t{}", id.tensor), value);
            } else {
                printNotice(fmt::format("t{} is not saved: NumPy has no {} type", id.tensor, value.type()));
            }
        });
        archive.commit();
    }

    std::vector<TopValue> top(const Model& model, TensorId id, const Tensor& value) const
    {
        return topValues(model, id, value, labels_.labels(model, id), static_cast<int>(top_.value_or(0)));
    }

    static Results decode(Debugger& debugger, int subgraph, const ResultOptions& options)
    {
        std::vector<Tensor> outputs;
        for (const int tensor : debugger.model().subgraphs[subgraph].outputs) {
            outputs.push_back(debugger.value({subgraph, tensor}));
        }
        const InputsPtr inputs = debugger.snapshot()->inputs;
        const std::optional<Scene> scene =
            inputs ? sceneOf(debugger.loaded(), debugger.moment().invocation, *inputs, WithPicture::No) : std::nullopt;
        return decodeResults(debugger.model(), subgraph, outputs, scene, options);
    }

    Json report(Debugger& debugger, int subgraph, const Results& results) const
    {
        const Model& model = debugger.model();
        Json result = stopJson(debugger);
        result.update({{"steps", debugger.execution().step},
                       {"invocations", debugger.moment().invocation + 1},
                       {"notices", debugger.loaded().notices()},
                       {"outputs", Json::array()},
                       {"results", resultsJson(results)}});
        for (const int tensor : model.subgraphs[subgraph].outputs) {
            const TensorId id{subgraph, tensor};
            const Tensor value = debugger.value(id);
            Json highest = Json::array();
            for (const auto& [index, label, real] : value ? top(model, id, value) : std::vector<TopValue>()) {
                const bool single =
                    bitsOf(value.type()) <= 32 && (isFloat(value.type()) || model.at(id).quantization.isAffine());
                highest.push_back({{"index", index},
                                   {"label", label.empty() ? Json() : Json(label)},
                                   {"value", single ? jsonNumber(static_cast<float>(real)) : jsonNumber(real)}});
            }
            result["outputs"].push_back({{"tensor", tensor},
                                         {"name", model.at(id).name},
                                         {"type", toString(model.at(id).type)},
                                         {"shape", std::vector<int64_t>(value ? value.shape() : model.at(id).shape)},
                                         {"computed", static_cast<bool>(value)},
                                         {"depends_on_supplied", debugger.execution().slot(id).dependsOnSupplied},
                                         {"top", std::move(highest)}});
        }
        if (trace_) {
            result["trace"] = traced_;
        }
        return result;
    }

    void print(Debugger& debugger, int subgraph, const Results& results) const
    {
        const Model& model = debugger.model();
        const std::optional<NodeId> stoppedAt = debugger.stop().node;
        fmt::print("{} after {}{}\n",
                   stoppedAt ? "Stopped at " + describe(*stoppedAt, model.codeOf(*stoppedAt))
                   : debugger.stop().reason == StopReason::Finished ? "Finished"
                                                                    : "Stopped",
                   countOf(debugger.execution().step, "step"),
                   debugger.loaded().invocationCount() > 1
                       ? fmt::format(" of invocation {} (0 to {})", debugger.moment().invocation,
                                     debugger.loaded().invocationCount() - 1)
                       : "");
        int position = 0;
        for (const int tensor : model.subgraphs[subgraph].outputs) {
            const TensorId id{subgraph, tensor};
            const Tensor value = debugger.value(id);
            const std::string_view signatureName = signatureNameOf(model, id);
            fmt::print("Output {}{}: {}, {}{}\n", position++,
                       signatureName.empty() ? "" : " " + quotedName(signatureName), describe(tensor, model.at(id)),
                       value ? fmt::format("{} {}", value.type(), value.shape()) : "not computed",
                       debugger.execution().slot(id).dependsOnSupplied ? ", depends on supplied values" : "");
            // The highest coordinates of boxes say nothing.
            const Result* result = results.of(tensor);
            if (result != nullptr && result->kind != ResultKind::Values && result->kind != ResultKind::Classes) {
                continue;
            }
            for (const auto& [index, label, real] : value ? top(model, id, value) : std::vector<TopValue>()) {
                fmt::print("  {:>8}  {:<{}.6g}{}\n", fmt::format("[{}]", index), real, label.empty() ? 1 : 13,
                           printable(label));
            }
            for (int64_t i = 0; value && !isNumeric(value.type()) && i < std::min(value.count(), top_.value_or(0));
                 ++i) {
                fmt::print("  {:>8}  {}\n", fmt::format("[{}]", i), elementText(value, i));
            }
        }
        for (const Result& result : results.all) {
            // The highest values are listed above, though not calibrated.
            if (result.kind != ResultKind::Values && (result.kind != ResultKind::Classes || !result.notes.empty())) {
                printResult(result);
            }
        }
    }

    ScenarioArguments scenario_;
    LabelArguments labels_;
    ResultArguments shown_;
    Path folder_;
    Path save_;
    Path saveAll_;
    StopArguments stops_;
    /// By output, for a stream.
    std::map<int, TensorStack> stacks_;
    std::optional<int64_t> top_ = 5;
    bool trace_ = false;
    bool json_ = false;
    Json traced_ = Json::array();
};

} // namespace

std::unique_ptr<Command> makeRunCommand()
{
    return std::make_unique<RunCommand>();
}

} // namespace tensorstep::app
