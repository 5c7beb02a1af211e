#include "app/cli/arguments.h"
#include "app/cli/input_arguments.h"
#include "app/cli/json_output.h"
#include "app/cli/supplied_arguments.h"
#include "app/commands/commands.h"
#include "core/analysis/results/predictions.h"
#include "core/base/text.h"
#include "core/debug/debugger.h"
#include "core/debug/value_summary.h"
#include "core/io/npy.h"
#include "core/io/npz.h"
#include "core/runtime/elements.h"

namespace tensorstep::app {
namespace {

struct Outcome {
    const char* status;
    ExitCode exitCode;
};

Outcome outcomeOf(StopReason reason)
{
    switch (reason) {
    case StopReason::Finished: return {"finished", ExitCode::Done};
    case StopReason::Breakpoint: return {"breakpoint", ExitCode::Stopped};
    case StopReason::NullRegistration: return {"null_registration", ExitCode::NullRegistration};
    default: return {"error", ExitCode::Failed};
    }
}

/// "t7 int8 [1, 10] -0.5 to 3.25"
std::string traceOf(const Model& model, TensorId id, const Tensor& value)
{
    const ValueSummary summary = summarize(value, RealMapping(model, id, value.shape()));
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
                 "tensorstep run model.tflite --inputs in.npz --save-all all.npz",
                 "tensorstep run model.tflite --break-on nan --break-on 'absmax > 1e4'",
                 "tensorstep run model.tflite --set t12=value.npy"}};
    }

    void declare(Parser& parser) override
    {
        constexpr int64_t kMost = std::numeric_limits<int64_t>::max();
        model_.declare(parser);
        entry_.declare(parser);
        inputs_.declare(parser);
        labels_.declare(parser);
        engine_.declare(parser);
        parser.option("--save", "X.npz", save_, "Write the outputs, keyed t<index>");
        parser.option("--save-all", "X.npz", saveAll_, "Write every input and computed tensor, also after a stop");
        parser.option("--until", "NODE", until_, "Stop before this node: NODE or SUBGRAPH:NODE");
        parser.repeated("--break-on", "nan|saturation|EXPR", conditions_, "Stop after a node whose output meets this");
        supplied_.declare(parser);
        parser.integer("--invocations", invocations_, 1, kMost, "Invoke this many times, keeping the state");
        parser.integer("--max-steps", maxSteps_, 1, kMost, "Give up after this many steps, as in an endless loop");
        parser.integer("--top", top_, 0, 1 << 20, "How many of each output's highest values to show");
        parser.flag("--trace", trace_, "List each node as it runs");
        parser.flag("--json", json_, "Write one JSON document");
    }

    ExitCode run() override
    {
        const ModelPtr model = model_.open();
        const int subgraph = entry_.resolve(*model);
        Debugger debugger(model, engine_.options());
        debugger.setBreakpoints(breakpoints(*model, subgraph));
        debugger.setStepLimit(maxSteps_.value_or(0));
        const PreparedInputs inputs = inputs_.prepare(*model, subgraph, engine_.options().seed);
        debugger.begin(subgraph, inputs.values);
        supplied_.apply(debugger, subgraph);
        if (trace_) {
            debugger.setObserver([&](NodeId id) { trace(debugger, id); });
        }
        for (int64_t done = 1; debugger.run().reason == StopReason::Finished && done < invocations_; ++done) {
            debugger.invokeAgain(subgraph, inputs.values);
        }

        const Subgraph& graph = model->subgraphs[subgraph];
        if (!debugger.stop().message.empty()) {
            printNotice(debugger.stop().message);
        }
        save(debugger, subgraph, save_, graph.outputs);
        save(debugger, subgraph, saveAll_, writtenTensors(debugger, subgraph));
        if (json_) {
            printJson(report(debugger, subgraph, inputs.notices));
        } else {
            print(debugger, subgraph);
        }
        return outcomeOf(debugger.stop().reason).exitCode;
    }

private:
    std::vector<Breakpoint> breakpoints(const Model& model, int subgraph) const
    {
        std::vector<Breakpoint> all;
        for (const std::string& condition : conditions_) {
            try {
                Condition::parse(condition);
            } catch (const Error& error) {
                throw UsageError(error.what());
            }
            all.push_back({.condition = condition});
        }
        if (!until_.empty()) {
            all.push_back({.node = parseNode(model, subgraph, until_)});
        }
        return all;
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

    static void save(Debugger& debugger, int subgraph, const std::string& path, std::vector<int> tensors)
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

    Json report(Debugger& debugger, int subgraph, const std::vector<std::string>& notices) const
    {
        const Model& model = debugger.model();
        const Stop& stop = debugger.stop();
        Json result{{"status", outcomeOf(stop.reason).status}, {"message", stop.message}, {"stopped_at", nullptr},
                    {"steps", debugger.execution().step},      {"notices", notices},      {"outputs", Json::array()}};
        if (stop.node) {
            result["stopped_at"] = {{"subgraph", stop.node->subgraph},
                                    {"node", stop.node->node},
                                    {"op", model.codeOf(*stop.node).name()},
                                    {"tensor", jsonOrNull(stop.tensor)},
                                    {"element", jsonOrNull(stop.element)}};
        }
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

    void print(Debugger& debugger, int subgraph) const
    {
        const Model& model = debugger.model();
        const std::optional<NodeId> stoppedAt = debugger.stop().node;
        fmt::print("{} after {}\n",
                   stoppedAt ? "Stopped at " + describe(*stoppedAt, model.codeOf(*stoppedAt)) : "Finished",
                   countOf(debugger.execution().step, "step"));
        int position = 0;
        for (const int tensor : model.subgraphs[subgraph].outputs) {
            const TensorId id{subgraph, tensor};
            const Tensor value = debugger.value(id);
            fmt::print("Output {}: {}, {}{}\n", position++, describe(tensor, model.at(id)),
                       value ? fmt::format("{} {}", value.type(), value.shape()) : "not computed",
                       debugger.execution().slot(id).dependsOnSupplied ? ", depends on supplied values" : "");
            for (const auto& [index, label, real] : value ? top(model, id, value) : std::vector<TopValue>()) {
                fmt::print("  {:>8}  {:<{}.6g}{}\n", fmt::format("[{}]", index), real, label.empty() ? 1 : 13,
                           printable(label));
            }
            for (int64_t i = 0; value && !isNumeric(value.type()) && i < std::min(value.count(), top_.value_or(0));
                 ++i) {
                fmt::print("  {:>8}  {}\n", fmt::format("[{}]", i), elementText(value, i));
            }
        }
    }

    ModelArguments model_;
    EntryArguments entry_;
    InputArguments inputs_;
    LabelArguments labels_;
    EngineArguments engine_;
    SuppliedArguments supplied_;
    std::string save_;
    std::string saveAll_;
    std::string until_;
    std::vector<std::string> conditions_;
    std::optional<int64_t> invocations_ = 1;
    std::optional<int64_t> maxSteps_ = 10'000'000;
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
