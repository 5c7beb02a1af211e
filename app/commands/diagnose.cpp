#include "app/cli/data_set_output.h"
#include "app/cli/experiment_json.h"
#include "app/cli/json_output.h"
#include "app/cli/scenario_arguments.h"
#include "app/cli/target_argument.h"
#include "app/commands/commands.h"
#include "core/analysis/diagnosis/diagnosis.h"
#include "core/analysis/targets/registrations.h"
#include "core/base/text.h"

namespace tensorstep::app {
namespace {

Json findingJson(const Finding& finding)
{
    Json others = Json::array();
    for (const NodeId id : finding.alsoAt) {
        others.push_back({{"subgraph", id.subgraph}, {"node", id.node}});
    }
    Json json{{"severity", toString(finding.severity)},
              {"kind", toString(finding.kind)},
              {"cause", toString(finding.cause)},
              {"subgraph", finding.subgraph},
              {"node", jsonOrNull(finding.node)},
              {"tensor", jsonOrNull(finding.tensor)},
              {"element", jsonOrNull(finding.element)},
              {"invocation", finding.step ? Json(finding.invocation) : Json()},
              {"title", finding.title},
              {"message", finding.message},
              {"advice", finding.advice},
              {"also_at", std::move(others)}};
    addExperiment(json, finding.experiment);
    return json;
}

void printFinding(const Finding& finding)
{
    fmt::print("{}: {}\n  {}\n", toString(finding.severity), finding.title, finding.message);
    if (finding.experiment) {
        fmt::print("  Experiment: {}.\n", finding.experiment->description);
    }
    if (!finding.alsoAt.empty()) {
        fmt::print("  Also at {}: {}\n", countOf(std::ssize(finding.alsoAt), "more node"), nodeList(finding.alsoAt));
    }
    fmt::print("  What to try: {}\n\n", finding.advice);
}

class DiagnoseCommand : public Command {
public:
    CommandHelp help() const override
    {
        return {"diagnose",
                "Check a model, run it, and say which node is at fault",
                {"tensorstep diagnose model.tflite --input cat.jpg",
                 "tensorstep diagnose model.tflite --inputs in.npz --json",
                 "tensorstep diagnose model.tflite --target tflm --no-run"}};
    }

    void declare(Parser& parser) override
    {
        parser.required("file", "FILE", scenario_.model.path, "The model, or a workspace");
        scenario_.declare(parser);
        target_.declare(parser);
        parser.option("--input-folder", "FOLDER", folder_, "Run on every file in it, each as one input");
        parser.flag("--no-run", noRun_, "Check only the file and its weights");
        parser.flag("--json", json_, "Write one JSON document");
    }

    ExitCode run() override
    {
        const Target target = target_.resolve();
        // The file's warnings become findings.
        scenario_.printsWarnings = false;
        const Workspace workspace = scenario_.open();
        const ModelPtr model = workspace.scenario.model;
        const LoadedScenario loaded =
            noRun_ ? LoadedScenario({model, workspace.scenario.engine}) : scenario_.load(workspace);
        const SupportTable support = supportTableOf(*model, loaded.engine().resolver());
        std::vector<Findings> lists{checkFile(*model, support, target), checkWeights(*model)};
        bool randomInputs = !noRun_ && loaded.scenario().hasRandomInput();
        std::string runs = "a run";
        if (!noRun_ && !folder_.empty()) {
            FolderCheck check = checkFolder(loaded, folder_, scenario_.inputs.imageOptions(), target,
                                            CancelFlag::never(), printProgress);
            for (const std::string& problem : check.skipped) {
                printNotice("skipped: " + problem);
            }
            runs = countOf(check.runCount, "run");
            randomInputs = check.hasRandomInput;
            lists.push_back(std::move(check.findings));
        } else if (!noRun_) {
            printInputNotices(loaded);
            lists.push_back(checkValues(loaded));
            lists.push_back(checkHalfPrecision(loaded, target));
        }
        const Findings findings = rankFindings(*model, lists);
        if (json_) {
            Json list = Json::array();
            std::ranges::transform(findings, std::back_inserter(list), findingJson);
            printJson({{"target", toString(target)},
                       {"not_checked", blindSpotsOf(target)},
                       {"ran", !noRun_},
                       {"random_inputs", randomInputs},
                       {"findings", list}});
        } else {
            std::ranges::for_each(findings, printFinding);
            const std::string scope = fmt::format("the file and {}{}", runs, randomInputs ? " on random inputs" : "");
            fmt::print("Checked {}: {}.\n", noRun_ ? "the file" : scope, summaryOf(findings));
            fmt::print("Target: {}. {}\n", titleOf(target), blindSpotsOf(target));
        }
        return !findings.empty() && findings.front().severity == Severity::Error ? ExitCode::Stopped : ExitCode::Done;
    }

private:
    ScenarioArguments scenario_;
    TargetArgument target_;
    Path folder_;
    bool noRun_ = false;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> makeDiagnoseCommand()
{
    return std::make_unique<DiagnoseCommand>();
}

} // namespace tensorstep::app
