#include "core/analysis/bisect/bisect.h"

#include "app/cli/json_output.h"
#include "app/cli/scenario_arguments.h"
#include "app/cli/usage.h"
#include "app/commands/commands.h"
#include "core/analysis/bisect/external_runner.h"
#include "core/base/text.h"
#include "core/model/node_list.h"
#include "core/platform/atomic_file.h"

namespace tensorstep::app {
namespace {

Json bisectionJson(const Bisection& bisection, const Model& model)
{
    Json trials = Json::array();
    for (const RunnerTrial& trial : bisection.trials) {
        trials.push_back({{"model", trial.model},
                          {"symptom", toString(trial.symptom)},
                          {"result", trial.result},
                          {"seconds", trial.seconds}});
    }
    const std::optional<NodeId>& suspect = bisection.suspect;
    const RunnerTrial evidence = bisection.evidence ? bisection.trials[*bisection.evidence] : RunnerTrial();
    return {{"outcome", toString(bisection.outcome)},
            {"suspect",
             suspect
                 ? Json{{"subgraph", suspect->subgraph}, {"node", suspect->node}, {"op", model.codeOf(*suspect).name()}}
                 : Json()},
            {"nodes", bisection.nodes},
            {"symptom", toString(evidence.symptom)},
            {"verdict", bisection.verdict},
            {"runner_output", evidence.output},
            {"notes", bisection.notices},
            {"runs", bisection.trials.size()},
            {"trials", std::move(trials)}};
}

class BisectCommand : public Command {
public:
    CommandHelp help() const override
    {
        return {
            "bisect",
            "Find the node that another runtime gets wrong or dies on",
            {"tensorstep bisect model.tflite --input cat.jpg --runner 'tensorstep-run-litert --delegate xnnpack'",
             "tensorstep bisect model.tflite --runner 'tensorstep-run-adb --use_gpu=true' --output bug.tflite --save "
             "bug.npz"}};
    }

    void declare(Parser& parser) override
    {
        parser.required("file", "FILE", scenario_.model.path, "The model, or a workspace");
        parser.required("--runner", "COMMAND", command_,
                        "Called as COMMAND MODEL INPUTS.npz OUTPUTS.npz, without a shell");
        parser.real(
            "--timeout", "SECONDS", timeout_,
            fmt::format("A longer run is a hang; --kernel-timeout if absent, or else {}", kRunnerTimeout.count()));
        parser.option("--output", "X.tflite|X.cc", modelPath_, "Write the smallest model that shows the fault");
        parser.option("--save", "X.npz", valuesPath_, "Write that model's inputs and right outputs");
        scenario_.declare(parser);
        parser.flag("--json", json_, "Write one JSON document");
    }

    ExitCode run() override
    {
        asUsage([&] { return splitCommand(command_); });
        if (!(timeout_.value_or(1) > 0)) {
            throw UsageError("--timeout takes a number of seconds above 0");
        }
        if (!valuesPath_.empty() && modelPath_.empty()) {
            throw UsageError("--save needs --output, whose values it writes");
        }
        BisectRequest request{scenario_.load(scenario_.open()), command_};
        if (const double seconds = timeout_.value_or(scenario_.engine.kernelTimeoutSeconds.value_or(0)); seconds > 0) {
            request.timeout = std::chrono::duration<double>(seconds);
        }
        WriteProtection::check(modelPath_);
        WriteProtection::check(valuesPath_);
        printInputNotices(request.scenario);
        int runs = 0;
        const Bisection result = bisect(request, CancelFlag::never(), [&](const RunnerTrial& trial) {
            printNotice(fmt::format("run {}, {}: {}", ++runs, trial.model, trial.result));
        });
        for (const std::string& notice : result.notices) {
            printNotice("note: " + notice);
        }
        // The verdict first, which a failure to write must not lose.
        json_ ? printJson(bisectionJson(result, *request.scenario.model())) : print(result);
        if (!modelPath_.empty()) {
            save(result);
        }
        return exitCodeOf(result.outcome);
    }

private:
    static ExitCode exitCodeOf(Bisection::Outcome outcome)
    {
        using enum Bisection::Outcome;
        return outcome == Healthy     ? ExitCode::Done
               : outcome == Found     ? ExitCode::Stopped
               : outcome == Unchecked ? ExitCode::NullRegistration
                                      : ExitCode::Failed;
    }

    static void print(const Bisection& result)
    {
        fmt::print("{}\n", result.verdict);
        if (result.suspect) {
            fmt::print("Smallest cut: --nodes {}\n", nodeListText(result.cut.nodes));
        }
        fmt::print("The runner was called {}.\n", countOf(std::ssize(result.trials), "time"));
        if (const RunnerTrial* evidence = result.evidence ? &result.trials[*result.evidence] : nullptr;
            evidence != nullptr && hasDied(evidence->symptom) && !evidence->output.empty()) {
            fmt::print("\nOn {}, it printed:\n{}{}", evidence->model, printableLines(evidence->output),
                       evidence->output.ends_with('\n') ? "" : "\n");
        }
    }

    void save(const Bisection& result) const
    {
        if (!result.scenario) {
            printNotice(modelPath_.string() + " was not written, because there is no suspect");
            return;
        }
        CutRequest request = result.cut;
        request.modelPath = modelPath_;
        request.valuesPath = valuesPath_;
        for (const std::string& note : saveCut(*result.scenario, request).notes) {
            printNotice("note: " + note);
        }
        printNotice("wrote " + modelPath_.string());
    }

    ScenarioArguments scenario_;
    std::string command_;
    std::optional<double> timeout_;
    Path modelPath_;
    Path valuesPath_;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> makeBisectCommand()
{
    return std::make_unique<BisectCommand>();
}

} // namespace tensorstep::app
