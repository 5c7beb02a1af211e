#include "core/analysis/repair/repair.h"

#include "app/cli/data_set_output.h"
#include "app/cli/scenario_arguments.h"
#include "app/commands/commands.h"
#include "core/analysis/statistics/difference.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/rewrite/writer.h"

#include <filesystem>

namespace tensorstep::app {
namespace {

Json repairJson(const Repair& repair)
{
    Json changes = Json::array();
    for (const RepairStep& step : repair.steps) {
        changes.push_back({{"cause", toString(step.cause)},
                           {"subgraph", step.node ? Json(step.node->subgraph) : Json()},
                           {"node", step.node ? Json(step.node->node) : Json()},
                           {"description", step.description},
                           {"before_db", jsonNumber(step.beforeDb)},
                           {"after_db", jsonNumber(step.afterDb)},
                           {"added_bytes", step.addedBytes},
                           {"added_ms", step.addedMilliseconds}});
    }
    return {{"changes", std::move(changes)},
            {"before_db", jsonNumber(repair.beforeDb)},
            {"after_db", jsonNumber(repair.afterDb)},
            {"inference_ms", repair.milliseconds},
            {"fitted", repair.fittedCount},
            {"held_out", repair.heldOutCount},
            {"verdict", repair.verdict},
            {"notices", repair.notices}};
}

class RepairCommand : public Command {
public:
    CommandHelp help() const override
    {
        return {
            "repair",
            "Write a copy of a quantized model in which the proven faults are mended",
            {"tensorstep repair int8.tflite --reference float.tflite --input-folder pictures --output mended.tflite",
             "tensorstep repair int8.tflite --input-folder pictures --integer-only --output mended.tflite"}};
    }

    void declare(Parser& parser) override
    {
        parser.required("file", "FILE", scenario_.model.path, "The quantized model");
        parser.required("--input-folder", "FOLDER", folder_, "Real inputs: two thirds to fit, the others to judge");
        parser.required("--output", "X.tflite", output_, "Where to write the mended model");
        parser.option("--reference", "FLOAT", reference_, "The float model that it was made from");
        parser.flag("--integer-only", integerOnly_, "Add no node that computes in float");
        scenario_.declare(parser);
        parser.flag("--json", json_, "Write one JSON document");
    }

    ExitCode run() override
    {
        const RepairRequest request{
            .scenario = scenario_.load(scenario_.open()),
            .folder = folder_,
            .reference =
                reference_.empty() ? nullptr : openModel(reference_, {{}, scenario_.model.options.allowOutsideWeights}),
            .image = scenario_.inputs.imageOptions(),
            .integerOnly = integerOnly_};
        if (std::error_code absent; std::filesystem::equivalent(reference_, output_, absent)) {
            fail("{} is the float model, which is never written over", output_);
        }
        Repair result = repair(request, CancelFlag::never(), printProgress);
        if (!result.steps.empty()) {
            Draft draft(request.scenario.model());
            applyChanges(draft, result.changes);
            for (const std::string& loss : saveDraft(draft, output_)) {
                result.notices.push_back(loss);
            }
        }
        for (const std::string& notice : result.notices) {
            printNotice("note: " + notice);
        }
        json_ ? printJson(repairJson(result)) : print(result);
        return result.steps.empty() ? ExitCode::Stopped : ExitCode::Done;
    }

private:
    void print(const Repair& result) const
    {
        for (const RepairStep& step : result.steps) {
            const double added = std::abs(step.addedMilliseconds) < 0.0005 ? 0 : step.addedMilliseconds;
            fmt::print("{}: {}\n  {} to {}, {:+} bytes, {:+.3f} ms of {:.3f}\n", toString(step.cause), step.description,
                       formatSnr(step.beforeDb), formatSnr(step.afterDb), step.addedBytes, added, result.milliseconds);
        }
        fmt::print("{}\n{}\n", result.verdict,
                   result.steps.empty() ? "Nothing was written." : "Wrote " + printable(output_.string()) + ".");
    }

    ScenarioArguments scenario_;
    Path folder_;
    Path output_;
    Path reference_;
    bool integerOnly_ = false;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> makeRepairCommand()
{
    return std::make_unique<RepairCommand>();
}

} // namespace tensorstep::app
