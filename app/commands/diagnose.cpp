#include "app/cli/arguments.h"
#include "app/cli/input_arguments.h"
#include "app/cli/json_output.h"
#include "app/cli/supplied_arguments.h"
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
    return {{"severity", toString(finding.severity)},
            {"kind", toString(finding.kind)},
            {"subgraph", finding.subgraph},
            {"node", jsonOrNull(finding.node)},
            {"tensor", jsonOrNull(finding.tensor)},
            {"element", jsonOrNull(finding.element)},
            {"title", finding.title},
            {"message", finding.message},
            {"advice", finding.advice},
            {"also_at", std::move(others)}};
}

void printFinding(const Finding& finding)
{
    fmt::print("{}: {}\n  {}\n", toString(finding.severity), finding.title, finding.message);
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
        constexpr int64_t kMost = std::numeric_limits<int64_t>::max();
        model_.declare(parser);
        entry_.declare(parser);
        inputs_.declare(parser);
        engine_.declare(parser);
        parser.choice("--target", target_, {"litert", "tflm", "gpu"}, "The runtime to check against");
        supplied_.declare(parser);
        parser.integer("--invocations", invocations_, 1, kMost, "Invoke this many times, keeping the state");
        parser.integer("--max-steps", maxSteps_, 1, kMost, "Give up after this many steps, as in an endless loop");
        parser.flag("--no-run", noRun_, "Check only the file and its weights");
        parser.flag("--json", json_, "Write one JSON document");
    }

    ExitCode run() override
    {
        // The file's warnings become findings.
        const ModelPtr model = openModel(model_.path, model_.options);
        const SupportTable support = supportTableOf(*model, makeResolver(engine_.options()));
        std::vector<Findings> lists{checkFile(*model, support, target()), checkWeights(*model)};
        bool randomInputs = false;
        if (!noRun_) {
            const CheckedRun checked = runOf(model);
            randomInputs = checked.randomInputs;
            lists.push_back(checkValues(model, checked));
        }
        const Findings findings = rankFindings(*model, lists);
        if (json_) {
            Json list = Json::array();
            std::ranges::transform(findings, std::back_inserter(list), findingJson);
            printJson({{"target", target_}, {"ran", !noRun_}, {"random_inputs", randomInputs}, {"findings", list}});
        } else {
            std::ranges::for_each(findings, printFinding);
            const char* scope = randomInputs ? "the file and a run on random inputs" : "the file and a run";
            fmt::print("Checked {}: {}.\n", noRun_ ? "the file" : scope, summaryOf(findings));
        }
        return !findings.empty() && findings.front().severity == Severity::Error ? ExitCode::Stopped : ExitCode::Done;
    }

private:
    Target target() const
    {
        if (target_ == toString(Target::Micro)) {
            return Target::Micro;
        }
        return target_ == toString(Target::Gpu) ? Target::Gpu : Target::LiteRt;
    }

    CheckedRun runOf(const ModelPtr& model) const
    {
        const int subgraph = entry_.resolve(*model);
        CheckedRun checked{.engine = engine_.options(),
                           .subgraph = subgraph,
                           .inputs = inputs_.prepare(*model, subgraph, engine_.options().seed),
                           .randomInputs =
                               hasRandomInput(model->subgraphs[subgraph], inputs_.sources(*model, subgraph)),
                           .invocations = invocations_.value_or(1),
                           .stepLimit = maxSteps_.value_or(1)};
        if (!supplied_.assignments.empty()) {
            Debugger debugger(model, checked.engine);
            debugger.setStepLimit(checked.stepLimit);
            debugger.begin(subgraph, checked.inputs.values);
            supplied_.apply(debugger, subgraph);
            checked.edits = debugger.edits();
        }
        return checked;
    }

    ModelArguments model_;
    EntryArguments entry_;
    InputArguments inputs_;
    EngineArguments engine_;
    SuppliedArguments supplied_;
    std::string target_ = toString(Target::LiteRt);
    std::optional<int64_t> invocations_ = 1;
    std::optional<int64_t> maxSteps_ = CheckedRun().stepLimit;
    bool noRun_ = false;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> makeDiagnoseCommand()
{
    return std::make_unique<DiagnoseCommand>();
}

} // namespace tensorstep::app
