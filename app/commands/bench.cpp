#include "app/cli/json_output.h"
#include "app/cli/scenario_arguments.h"
#include "app/commands/commands.h"
#include "core/analysis/profile/profile.h"
#include "core/base/text.h"
#include "core/kernels/simd/instruction_set.h"

namespace tensorstep::app {
namespace {

constexpr int64_t kMostRuns = 1'000'000;

/// Slowest first.
void printProfileRows(const std::string& heading, std::vector<ProfileRow> rows, int64_t most,
                      const std::function<std::string(const ProfileRow&)>& labelOf)
{
    double total = 0;
    for (const ProfileRow& row : rows) {
        total += row.milliseconds;
    }
    std::ranges::stable_sort(rows, std::greater(), &ProfileRow::milliseconds);
    rows.resize(std::min(std::ssize(rows), most));
    fmt::print("\n{:>10} {:>6} {:>10} {:>8}  {}\n", "ms", "share", "M MACs", "G MAC/s", heading);
    for (const ProfileRow& row : rows) {
        const bool multiplies = row.macs > 0 && row.milliseconds > 0;
        fmt::print("{:10.3f} {:5.1f}% {:>10} {:>8}  {}\n", row.milliseconds,
                   total > 0 ? 100 * row.milliseconds / total : 0,
                   multiplies ? fmt::format("{:.2f}", row.macs / 1e6) : "",
                   multiplies ? fmt::format("{:.1f}", row.macs / row.milliseconds / 1e6) : "", labelOf(row));
    }
}

Json operatorTotals(const Model& model, const Profile& profile)
{
    Json totals = Json::array();
    for (const ProfileRow& row : profile.operators) {
        totals.push_back({{"op", model.codeOf(row.id).name()},
                          {"nodes", row.nodes},
                          {"ms", row.milliseconds},
                          {"calls", row.calls},
                          {"macs", row.macs},
                          {"parameters", row.parameters},
                          {"bytes", row.bytesMoved}});
    }
    return totals;
}

class BenchCommand : public Command {
public:
    CommandHelp help() const override
    {
        return {"bench",
                "Time inferences and their nodes, with every tensor kept",
                {"tensorstep bench model.tflite", "tensorstep bench model.tflite --threads 4 --runs 50 --json",
                 "tensorstep bench model.tflite --csv nodes.csv --trace trace.json"}};
    }

    void declare(Parser& parser) override
    {
        parser.required("file", "FILE", scenario_.model.path, "The model, or a workspace");
        scenario_.declare(parser);
        parser.integer("--runs", runs_, 1, kMostRuns, "Inferences to time, after one warm-up");
        parser.integer("--top", top_, 1, std::numeric_limits<int>::max(), "Slowest nodes to list in the text");
        parser.option("--csv", "OUT.csv", csvPath_, "Write each node's cost and time");
        parser.option("--trace", "OUT.json", tracePath_, "Write a Chrome trace, for Perfetto or chrome://tracing");
        parser.flag("--json", json_, "Print JSON, with every node");
    }

    ExitCode run() override
    {
        const LoadedScenario loaded = scenario_.load(scenario_.open());
        printInputNotices(loaded);
        const ModelPtr& model = loaded.model();
        const std::vector<Invocation>& invocations = loaded.scenario().invocations;
        engine_ = loaded.scenario().engine;
        const Timing timing = timeInference(loaded, {invocations.size() - 1, static_cast<int>(*runs_)});
        const Profile profile = measuredProfile(*model, invocations.back().subgraph, timing);
        if (!csvPath_.empty()) {
            writeProfileCsv(*model, profile, csvPath_);
        }
        if (!tracePath_.empty()) {
            writeChromeTrace(*model, profile, tracePath_);
        }
        json_ ? printJson(document(*model, timing, profile)) : printText(*model, timing, profile);
        if (!timing.fault) {
            return ExitCode::Done;
        }
        printNotice(fmt::format("The times cover only the nodes before the stop: {}", timing.fault->message));
        return timing.fault->isNull ? ExitCode::NullRegistration : ExitCode::Failed;
    }

private:
    /// The instruction set of the tuned kernels, if they run.
    std::string kernelName() const
    {
        const std::vector<std::string> sets = kernels::simd::availableInstructionSets();
        return engine_.referenceKernels || sets.empty() ? "reference" : sets[0];
    }

    Json document(const Model& model, const Timing& timing, const Profile& profile) const
    {
        Json nodes = Json::array();
        for (const NodeTiming& node : timing.nodes) {
            nodes.push_back({{"subgraph", node.id.subgraph},
                             {"node", node.id.node},
                             {"op", model.codeOf(node.id).name()},
                             {"ms", node.milliseconds},
                             {"calls", node.calls},
                             {"macs", node.cost.macs},
                             {"parameters", node.cost.parameters},
                             {"bytes", node.cost.bytesMoved()}});
        }
        const char* stopped = timing.fault && timing.fault->isNull ? "null_registration" : "error";
        return {{"status", timing.fault ? stopped : "finished"},
                {"message", timing.fault ? timing.fault->message : ""},
                {"median_ms", timing.medianMilliseconds()},
                {"min_ms", std::ranges::min(timing.runs)},
                {"max_ms", std::ranges::max(timing.runs)},
                {"warm_up_ms", timing.warmUpMilliseconds},
                {"runs", timing.runs.size()},
                {"threads", engine_.threads},
                {"kernels", kernelName()},
                {"operators", operatorTotals(model, profile)},
                {"nodes", std::move(nodes)}};
    }

    void printText(const Model& model, const Timing& timing, const Profile& profile) const
    {
        fmt::print("{:.3f} ms, the median of {} from {:.3f} to {:.3f} ms; the warm-up took {:.3f} ms\n",
                   timing.medianMilliseconds(), countOf(std::ssize(timing.runs), "run"), std::ranges::min(timing.runs),
                   std::ranges::max(timing.runs), timing.warmUpMilliseconds);
        fmt::print("{} kernels on {}\n", kernelName(), countOf(engine_.threads, "thread"));
        fmt::print("{}\n", kTimingCaveat);
        printProfileRows("by operator", profile.operators, std::ssize(profile.operators), [&](const ProfileRow& row) {
            return fmt::format("{} ({})", model.codeOf(row.id).name(), countOf(row.nodes, "node"));
        });
        printProfileRows("slowest nodes", profile.nodes, *top_,
                         [&](const ProfileRow& row) { return describe(row.id, model.codeOf(row.id)); });
    }

    ScenarioArguments scenario_;
    EngineOptions engine_;
    std::optional<int64_t> runs_ = 20;
    std::optional<int64_t> top_ = 10;
    Path csvPath_;
    Path tracePath_;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> makeBenchCommand()
{
    return std::make_unique<BenchCommand>();
}

} // namespace tensorstep::app
