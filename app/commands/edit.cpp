#include "app/cli/json_output.h"
#include "app/cli/scenario_arguments.h"
#include "app/cli/usage.h"
#include "app/commands/commands.h"
#include "core/base/list_text.h"
#include "core/base/text.h"
#include "core/model/links.h"
#include "core/model/node_list.h"
#include "core/rewrite/writer.h"
#include "core/scenario/changes.h"
#include "ui/framework/media/image_decoder.h"

#include <charconv>

namespace tensorstep::app {
namespace {

class EditCommand : public Command {
public:
    CommandHelp help() const override
    {
        return {"edit",
                "Write a changed copy of a model",
                {"tensorstep edit model.tflite --float 5-7 --output mixed.tflite",
                 "tensorstep edit model.tflite --quantization t12=0.05,-128 --set t3=weights.npy --output new.tflite",
                 "tensorstep edit model.tflite --input-shape 1x96x96x3 --add-output all --output model_data.cc"}};
    }

    void declare(Parser& parser) override
    {
        parser.required("file", "FILE", scenario_.model.path, "The model, or a workspace with its changes");
        parser.required("--output", "X.tflite|X.cc", output_, "The copy; .cc, .cpp, .c and .h are a C array");
        parser.repeated("--quantization", "TENSOR=SCALE,ZERO", quantizations_,
                        "Another scale and zero point; constants and biases keep their real values");
        parser.repeated("--set", "TENSOR=FILE", values_, "Other values for a constant");
        parser.repeated("--float", "NODES", inFloat_, "Compute these nodes in float32, as in 4-7,9 or all");
        parser.repeated("--add-output", "TENSOR|all", outputs_, "Make a computed tensor an output too");
        parser.repeated("--input-shape", "[NAME=]SHAPE", scenario_.inputs.shapes,
                        "Fix an input's shape, and those that follow from it");
        scenario_.model.declareOptions(parser);
        scenario_.entry.declare(parser);
        parser.flag("--json", json_, "Write one JSON document");
    }

    ExitCode run() override
    {
        const Scenario opened = scenario_.open().scenario;
        auto [draft, stored, leftOut] = draftOf(LoadedScenario({.model = opened.model, .edits = opened.edits}));
        done_ = stored;
        subgraph_ = scenario_.entry.resolve(draft.model());
        applyOptions(draft, opened.model);
        requireNoNewRefusal(draft);
        std::vector<std::string> notes = saveDraft(draft, output_);
        if (!leftOut.empty()) {
            notes.push_back("the copy lacks " + leftOut);
        }
        for (const std::string& note : notes) {
            printNotice("note: " + note);
        }
        if (json_) {
            printJson({{"output", output_}, {"changes", done_}, {"notes", notes}});
            return ExitCode::Done;
        }
        fmt::print("Wrote {} with {}\n", printable(output_.string()), countOf(std::ssize(done_), "change"));
        for (const std::string& change : done_) {
            fmt::print("  {}\n", change);
        }
        return ExitCode::Done;
    }

private:
    /// In this order, so that new values are stored with new scales, and both pass into float nodes.
    void applyOptions(Draft& draft, const ModelPtr& opened)
    {
        const Model& model = draft.model();
        const auto apply = [&](const ModelChange& change) { done_.push_back(applyChange(draft, change)); };
        for (const std::string& assignment : quantizations_) {
            apply(scalesFrom(model, assignment));
        }
        for (const std::string& assignment : values_) {
            const auto [id, path] = split(model, assignment, "--set takes TENSOR=FILE");
            const PreparedInput read = readTensorValue(model, id, path, ui::imageDecoder());
            for (const std::string& notice : read.notices) {
                printNotice(fmt::format("{}: {}", describe(id.tensor, model.at(id)), notice));
            }
            apply(change::Values{id, read.value});
        }
        if (!inFloat_.empty()) {
            apply(inFloatChange(opened, subgraph_,
                                asUsage([&] { return parseNodeList(*opened, subgraph_, listText(inFloat_)); })));
        }
        if (std::ranges::count(outputs_, "all") > 0) {
            apply(change::Outputs{subgraph_});
        } else if (!outputs_.empty()) {
            change::Outputs outputs{subgraph_};
            for (const std::string& name : outputs_) {
                outputs.tensors.push_back(findTensor(model, subgraph_, name));
            }
            apply(outputs);
        }
        change::InputShapes shapes{subgraph_};
        for (const auto& [tensor, source] : scenario_.inputs.sources(model, subgraph_)) {
            shapes.shapes[tensor] = source.shape.value();
        }
        if (!shapes.shapes.empty()) {
            apply(shapes);
        }
    }

    std::pair<TensorId, std::string> split(const Model& model, const std::string& assignment,
                                           std::string_view usage) const
    {
        const size_t equals = assignment.rfind('=');
        if (equals == std::string::npos) {
            throw UsageError(fmt::format("{}, not {}", usage, quotedName(assignment)));
        }
        return {{subgraph_, findTensor(model, subgraph_, assignment.substr(0, equals))}, assignment.substr(equals + 1)};
    }

    change::Scales scalesFrom(const Model& model, const std::string& assignment) const
    {
        constexpr std::string_view kUsage = "--quantization takes TENSOR=SCALE,ZERO";
        auto [id, numbers] = split(model, assignment, kUsage);
        std::erase(numbers, ' ');
        float scale = 0;
        int64_t zeroPoint = 0;
        const char* end = numbers.data() + numbers.size();
        const auto [comma, problem] = std::from_chars(numbers.data(), end, scale);
        if (problem != std::errc() || *comma != ',' ||
            std::from_chars(comma + 1, end, zeroPoint) != std::from_chars_result{end, std::errc()}) {
            throw UsageError(fmt::format("{}, not {}", kUsage, quotedName(assignment)));
        }
        return {id, {scale}, {zeroPoint}};
    }

    ScenarioArguments scenario_;
    Path output_;
    std::vector<std::string> quantizations_;
    std::vector<std::string> values_;
    std::vector<std::string> inFloat_;
    std::vector<std::string> outputs_;
    bool json_ = false;
    int subgraph_ = 0;
    std::vector<std::string> done_;
};

} // namespace

std::unique_ptr<Command> makeEditCommand()
{
    return std::make_unique<EditCommand>();
}

} // namespace tensorstep::app
