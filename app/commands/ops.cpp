#include "app/cli/arguments.h"
#include "app/commands/commands.h"
#include "app/commands/ops_json.h"

namespace tensorstep::app {
namespace {

void printExplanation(const std::string& heading, const Explanation& paragraphs)
{
    constexpr int kLabelWidth = 13;
    fmt::print("\n{}\n", heading);
    for (const auto& [label, text] : paragraphs) {
        std::string indented;
        for (const char c : text) {
            indented += c == '\n' ? "\n  " + std::string(kLabelWidth, ' ') : std::string(1, c);
        }
        fmt::print("  {:<{}}{}\n", label + ":", kLabelWidth, indented);
    }
}

void printTable(const RegistrationReport& report)
{
    constexpr size_t kWidestName = 40;
    size_t width = std::string_view("Operator").size();
    for (const OperatorGroup& group : report.groups) {
        width = std::max(width, std::min(group.code.name().size(), kWidestName));
    }
    const auto printRow = [&](const auto&... cells) {
        fmt::print("{1:<{0}}  {2:>7}  {3:<12}  {4:<10}  {5:<7}  {6:>6}  {7}\n", width, cells...);
    };
    printRow("Operator", "Version", "Registration", "Runner", toString(report.target), "Count", "Nodes");
    for (const OperatorGroup& group : report.groups) {
        printRow(group.code.name(), group.code.version, toString(group.support.stock), toString(group.support.runner),
                 group.refusal ? "refuses" : "takes", group.nodes.size(), nodeList(group.nodes));
    }
}

void printPartitions(const char* kind, const std::vector<Partition>& partitions, const std::vector<bool>& taken)
{
    if (!partitions.empty()) {
        fmt::print("\n{} partitions\n", kind);
    }
    for (size_t index = 0; index < partitions.size(); ++index) {
        const Partition& each = partitions[index];
        fmt::print("  subgraph {}, nodes {} (inputs {}; outputs {}){}\n", each.subgraph, indexList(each.nodes),
                   indexList(each.inputs), indexList(each.outputs),
                   taken.empty() || taken[index] ? "" : ": not the largest, so on the CPU by default");
    }
}

void printReport(const RegistrationReport& report)
{
    fmt::print("{}\n\n", toString(report.counts));
    printTable(report);
    for (const OperatorGroup& group : report.groups) {
        if (group.hasProblem()) {
            Explanation paragraphs = explain(group);
            if (!group.workaround.empty()) {
                paragraphs.emplace_back("To go on", group.workaround);
            }
            printExplanation(fmt::format("{}, node{} {}", group.code.name(), group.nodes.size() > 1 ? "s" : "",
                                         nodeList(group.nodes)),
                             paragraphs);
        }
    }
    for (const BlockingCode& unused : report.blockingCodes) {
        printExplanation(fmt::format("{}, unused operator code {}", unused.code.name(), unused.index), explain(unused));
    }
    printPartitions("Flex", report.flexPartitions, {});
    printPartitions("GPU", report.gpuPartitions, report.gpuPartitionsTaken());
    fmt::print("\nTarget: {}.\n{}\n", targetVerdict(report), blindSpotsOf(report.target));
}

class OpsCommand : public Command {
public:
    CommandHelp help() const override
    {
        return {"ops",
                "List every node's registration, and check the model against a runtime",
                {"tensorstep ops model.tflite", "tensorstep ops model.tflite --target gpu --check",
                 "tensorstep ops model.tflite --emit-resolver"}};
    }

    void declare(Parser& parser) override
    {
        model_.declare(parser);
        parser.choice("--target", target_, {"litert", "tflm", "gpu"},
                      "The runtime to check against; litert if absent, or tflm with --emit-resolver");
        parser.flag("--check", check_, "Exit with 4 if the target would refuse a node, or the model");
        parser.flag("--emit-resolver", emitResolver_, "Print TFLite Micro's registration code for the model");
        parser.flag("--json", json_, "Print JSON");
        entry_.declare(parser);
        engine_.declare(parser);
    }

    ExitCode run() override
    {
        const ModelPtr model = model_.open();
        const bool isLimited = entry_.subgraph || !entry_.signature.empty();
        const std::optional<int> subgraph = isLimited ? std::optional(entry_.resolve(*model)) : std::nullopt;
        const RegistrationReport report = registrationReport(
            *model, supportTableOf(*model, Engine(engine_.options()).resolver()), target(), subgraph);
        if (json_) {
            Json document = registrationsJson(*model, report);
            if (emitResolver_) {
                document["resolver"] = microResolverCode(*model);
            }
            printJson(document);
        } else if (emitResolver_) {
            fmt::print("{}", microResolverCode(*model));
        } else {
            printReport(report);
        }
        return check_ && report.targetRefuses() ? ExitCode::Stopped : ExitCode::Done;
    }

private:
    Target target() const
    {
        if (target_ == "tflm" || (target_.empty() && emitResolver_)) {
            return Target::Micro;
        }
        return target_ == "gpu" ? Target::Gpu : Target::LiteRt;
    }

    ModelArguments model_;
    EntryArguments entry_;
    EngineArguments engine_;
    std::string target_;
    bool check_ = false;
    bool emitResolver_ = false;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> makeOpsCommand()
{
    return std::make_unique<OpsCommand>();
}

} // namespace tensorstep::app
