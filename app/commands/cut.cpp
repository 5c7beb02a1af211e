#include "app/cli/json_output.h"
#include "app/cli/scenario_arguments.h"
#include "app/cli/usage.h"
#include "app/commands/commands.h"
#include "core/base/text.h"
#include "core/debug/cut_out.h"
#include "core/model/node_list.h"
#include "core/model/write_model.h"

namespace tensorstep::app {
namespace {

class CutCommand : public Command {
public:
    CommandHelp help() const override
    {
        return {"cut",
                "Write some nodes as a model of their own, with their values in a run",
                {"tensorstep cut model.tflite --nodes 4-7,9 --output cut.tflite",
                 "tensorstep cut model.tflite --input cat.jpg --nodes 12 --output cut.tflite --save cut.npz --script "
                 "check.py",
                 "tensorstep cut model.tflite --nodes 12 --strip-names --random-weights --output cut.tflite"}};
    }

    void declare(Parser& parser) override
    {
        parser.required("file", "FILE", scenario_.model.path, "The model, or a workspace");
        parser.required("--nodes", "NODES", nodes_, "The nodes to keep, as in 4-7,9");
        parser.required("--output", "X.tflite|X.cc", request_.modelPath, "The new model");
        parser.option("--save", "X.npz", request_.valuesPath,
                      "Write its inputs and outputs as they were in the run, keyed by its own indices");
        parser.option("--script", "X.py", request_.scriptPath,
                      "Write a script that compares those with the stock runtime's");
        parser.flag("--strip-names", request_.stripsNames, "Number the tensors, subgraphs and variables instead");
        parser.flag("--random-weights", request_.randomizesWeights,
                    "Replace the weights, and compute the outputs anew");
        parser.integer("--at-invocation", invocation_, 0, std::numeric_limits<int64_t>::max(),
                       "Take the values of this invocation; the first, or the workspace's, if absent");
        scenario_.declare(parser);
        parser.flag("--json", json_, "Write one JSON document");
    }

    ExitCode run() override
    {
        if (!request_.scriptPath.empty() && (request_.valuesPath.empty() || isSourcePath(request_.modelPath))) {
            throw UsageError("--script needs the values of --save, and a .tflite file for --output");
        }
        const Workspace workspace = scenario_.open();
        const LoadedScenario scenario = scenario_.load(workspace);
        request_.moment = invocation_                                                         ? Moment{*invocation_}
                          : scenario.scenario().invocations == workspace.scenario.invocations ? workspace.position
                                                                                              : Moment();
        request_.subgraph = scenario.at(request_.moment.invocation).subgraph;
        request_.nodes = asUsage([&] { return parseNodeList(*scenario.model(), request_.subgraph, nodes_); });
        if (!request_.valuesPath.empty()) {
            printInputNotices(scenario);
        }
        const SavedCut cut = saveCut(scenario, request_);
        for (const std::string& note : cut.notes) {
            printNotice("note: " + note);
        }
        if (json_) {
            printJson({{"output", request_.modelPath},
                       {"nodes", request_.nodes},
                       {"inputs", toJson(cut.inputs)},
                       {"outputs", toJson(cut.outputs)},
                       {"notes", cut.notes}});
            return ExitCode::Done;
        }
        fmt::print("Wrote {} with {}\n", printable(request_.modelPath.string()),
                   countOf(std::ssize(request_.nodes), "node"));
        print("input", cut.inputs);
        print("output", cut.outputs);
        return ExitCode::Done;
    }

private:
    static Json toJson(const std::vector<SavedCut::Port>& ports)
    {
        Json list = Json::array();
        for (const SavedCut::Port& port : ports) {
            list.push_back({{"tensor", port.tensor},
                            {"origin", port.origin},
                            {"type", toString(port.type)},
                            {"shape", std::vector<int64_t>(port.shape)}});
        }
        return list;
    }

    static void print(std::string_view role, const std::vector<SavedCut::Port>& ports)
    {
        for (const SavedCut::Port& port : ports) {
            fmt::print("  {:<6} t{}, {} {}, was t{}\n", role, port.tensor, port.type, port.shape, port.origin);
        }
    }

    ScenarioArguments scenario_;
    CutRequest request_;
    std::string nodes_;
    std::optional<int64_t> invocation_;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> makeCutCommand()
{
    return std::make_unique<CutCommand>();
}

} // namespace tensorstep::app
