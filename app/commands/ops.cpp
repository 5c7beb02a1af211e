#include "app/cli/arguments.h"
#include "app/cli/target_argument.h"
#include "app/commands/commands.h"
#include "app/commands/ops_json.h"
#include "core/analysis/targets/micro_resolver.h"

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
    const size_t fateWidth = std::max(toString(report.target).size(), std::string_view("refuses").size());
    const auto printRow = [&](const auto&... cells) {
        fmt::print("{1:<{0}}  {2:>7}  {3:<12}  {4:<10}  {5:<{8}}  {6:>6}  {7}\n", width, cells..., fateWidth);
    };
    printRow("Operator", "Version", "Registration", "Runner", toString(report.target), "Count", "Nodes");
    for (const OperatorGroup& group : report.groups) {
        printRow(group.code.name(), group.code.version, toString(group.support.stock), toString(group.support.runner),
                 group.fate(), group.nodes.size(), nodeList(group.nodes));
    }
}

void printNodesLeft(const RegistrationReport& report)
{
    const char* gap = "\n";
    for (const OperatorGroup& group : report.groups) {
        if (group.refusal && !group.hasProblem() && report.counts.delegated > 0) {
            fmt::print("{}{}\n", std::exchange(gap, ""), group.refusal->reason);
        }
    }
}

void printPartition(const Partition& partition, std::string_view remark)
{
    fmt::print("  subgraph {}, nodes {} (inputs {}; outputs {}){}\n", partition.subgraph, indexList(partition.nodes),
               indexList(partition.inputs), indexList(partition.outputs), remark);
}

void printPartitions(const RegistrationReport& report)
{
    if (!report.flexPartitions.empty()) {
        fmt::print("\nFlex partitions\n");
    }
    for (const Partition& each : report.flexPartitions) {
        printPartition(each, "");
    }
    if (!report.delegatePartitions.empty()) {
        fmt::print("\n{} partitions\n", report.delegateName());
    }
    for (const DelegatePartition& each : report.delegatePartitions) {
        const char* why = report.refusesModel() ? ": not delegated" : ": not the largest, so on the CPU by default";
        printPartition(each, each.isDelegated ? "" : why);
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
        printExplanation(fmt::format("{}, unused operator code {}", unused.code.name(), unused.index),
                         explain(unused.refusal));
    }
    for (const Refusal& refusal : report.modelRefusals) {
        printExplanation("The whole model", explain(refusal));
    }
    printNodesLeft(report);
    printPartitions(report);
    fmt::print("\nTarget: {}.\n{}\n", targetVerdict(report), blindSpotsOf(report.target));
}

class OpsCommand : public Command {
public:
    CommandHelp help() const override
    {
        return {"ops",
                "List every node's registration, and check the model against a runtime",
                {"tensorstep ops model.tflite", "tensorstep ops model.tflite --target gpu --check",
                 "tensorstep ops model.tflite --target litert@2.14", "tensorstep ops model.tflite --emit-resolver"}};
    }

    void declare(Parser& parser) override
    {
        model_.declare(parser);
        target_.declare(parser);
        parser.flag("--check", check_, "Exit with 4 if the target would refuse a node, or the model");
        parser.flag("--emit-resolver", emitResolver_, "Print TFLite Micro's registration code for the model");
        parser.flag("--json", json_, "Print JSON");
        entry_.declare(parser);
        engine_.declare(parser);
    }

    ExitCode run() override
    {
        const Target target = target_.resolve(emitResolver_ ? Target::Micro : Target::LiteRt);
        const ModelPtr model = model_.open();
        const bool isLimited = entry_.subgraph || !entry_.signature.empty();
        const std::optional<int> subgraph = isLimited ? std::optional(entry_.resolve(*model)) : std::nullopt;
        const RegistrationReport report =
            registrationReport(*model, supportTableOf(*model, Engine(engine_.options()).resolver()), target, subgraph);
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
    ModelArguments model_;
    EntryArguments entry_;
    EngineArguments engine_;
    TargetArgument target_;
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
