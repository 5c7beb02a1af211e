#include "core/analysis/causes/preprocessing.h"

#include "app/cli/data_set_output.h"
#include "app/cli/scenario_arguments.h"
#include "app/commands/commands.h"
#include "core/base/text.h"

namespace tensorstep::app {
namespace {

Json trialJson(const PreprocessingTrial& trial)
{
    return {{"title", trial.title},
            {"options", trial.options},
            {"current", trial.isCurrent},
            {"class", trial.answer ? Json(trial.answer->index) : Json()},
            {"label", trial.answer ? Json(trial.answer->label) : Json()},
            {"score", trial.answer ? Json(trial.score) : Json()},
            {"clipped_share", trial.clippedShare},
            {"accuracy", jsonOrNull(trial.accuracy)}};
}

void printTrials(const PreprocessingTrials& result)
{
    constexpr std::string_view kLine = "{:1} {:<33} {:>6} {:>8} {:>8}  {:<20} {}\n";
    const auto percent = [](double share) { return fmt::format("{:.1f}%", 100 * share); };
    fmt::print(kLine, "", "Preprocessing", "Score", "Accuracy", "Clipped",
               result.inputCount > 1 ? "First answer" : "Answer", "Options");
    for (const PreprocessingTrial& trial : result.trials) {
        fmt::print(kLine, trial.isCurrent ? "*" : "", trial.title,
                   trial.answer ? fmt::format("{:.3f}", trial.score) : "",
                   trial.accuracy ? percent(*trial.accuracy) : "", percent(trial.clippedShare),
                   trial.answer ? fmt::format("{} {}", trial.answer->index, printable(trial.answer->label)) : "",
                   trial.options);
    }
    fmt::print("\nThe current one has a star. {}\n", result.verdict);
}

class PreprocessingCommand : public Command {
public:
    CommandHelp help() const override
    {
        return {"preprocessing",
                "Run a picture in the usual ranges, colour orders and layouts, side by side",
                {"tensorstep preprocessing model.tflite --input cat.jpg",
                 "tensorstep preprocessing model.tflite --input-folder pictures"}};
    }

    void declare(Parser& parser) override
    {
        parser.required("file", "FILE", scenario_.model.path, "The model, or a workspace");
        scenario_.declare(parser);
        labels_.declare(parser);
        parser.option("--input-folder", "FOLDER", folder_, "Run on every file in it; subfolders name the true classes");
        parser.flag("--json", json_, "Write one JSON document");
    }

    ExitCode run() override
    {
        const LoadedScenario loaded = scenario_.load(scenario_.open());
        const Model& model = *loaded.model();
        const std::optional<TensorId> scores = classifierOutputOf(model, loaded.scenario().invocations.back().subgraph);
        const PreprocessingTrials result = tryPreprocessing(
            loaded, folder_, scenario_.inputs.imageOptions(),
            scores ? labels_.labels(model, *scores) : std::vector<std::string>(), CancelFlag::never(), printProgress);
        for (const std::string& problem : result.skipped) {
            printNotice("skipped: " + problem);
        }
        if (json_) {
            Json trials = Json::array();
            std::ranges::transform(result.trials, std::back_inserter(trials), trialJson);
            printJson({{"tensor", result.input.tensor}, {"trials", std::move(trials)}, {"verdict", result.verdict}});
        } else {
            printTrials(result);
        }
        return ExitCode::Done;
    }

private:
    ScenarioArguments scenario_;
    LabelArguments labels_;
    Path folder_;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> makePreprocessingCommand()
{
    return std::make_unique<PreprocessingCommand>();
}

} // namespace tensorstep::app
