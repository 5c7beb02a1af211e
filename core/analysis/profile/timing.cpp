#include "core/analysis/profile/timing.h"

#include "core/scenario/player.h"

#include <chrono>

namespace tensorstep {
namespace {

using Clock = std::chrono::steady_clock;

/// A node's median is over this many runs, the latest, so that memory does not grow with their number.
constexpr int kKeptRuns = 31;

double millisecondsOf(Clock::duration duration)
{
    return std::chrono::duration<double, std::milli>(duration).count();
}

double medianOf(std::vector<double> values)
{
    std::ranges::sort(values);
    return values.empty() ? 0 : (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

/// One inference's figures, by subgraph and node.
struct Sample {
    Clock::duration time{};
    int64_t calls = 0;
};
using Samples = std::vector<std::vector<Sample>>;

Samples emptySamples(const Interpreter& interpreter)
{
    Samples samples;
    for (int index = 0; index < interpreter.subgraphCount(); ++index) {
        samples.emplace_back(interpreter.graph(index).nodes.size());
    }
    return samples;
}

/// Returns the milliseconds that it took, without those of `afterNode`. Without `samples` it does not time the nodes,
/// which would show in the smallest models.
double runOnce(Player& player, Origin origin, const std::function<void(NodeId)>& afterNode, const CancelFlag& cancel,
               Samples* samples, std::optional<Fault>& fault)
{
    const int64_t keptBytes = player.bytesToKeep();
    Interpreter& interpreter = player.interpreter();
    InputsPtr inputs = player.loaded().inputsOf(origin);
    Clock::time_point start = Clock::now();
    player.begin(std::move(origin), std::move(inputs));
    Clock::time_point before = Clock::now();
    while (!interpreter.finished()) {
        cancel.throwIfRequested();
        const NodeId id = interpreter.nextNode();
        StepResult result = interpreter.step(cancel);
        if (result.fault) {
            require(!result.fault->isStepLimit, "{}", result.fault->message);
            fault = std::move(result.fault);
            break;
        }
        if (samples != nullptr) {
            const Clock::time_point after = Clock::now();
            Sample& sample = (*samples)[id.subgraph][id.node];
            sample.time += after - before;
            sample.calls += result.completed ? 1 : 0;
            before = after;
        }
        if (result.completed && afterNode) {
            const Clock::time_point paused = Clock::now();
            afterNode(*result.completed);
            before = Clock::now();
            start += before - paused;
        }
        if (interpreter.liveBytes() > keptBytes) {
            player.dropDeadValues(keptBytes);
            before = Clock::now();
        }
    }
    return millisecondsOf(Clock::now() - start);
}

} // namespace

double Timing::medianMilliseconds() const
{
    return medianOf(runs);
}

Timing timeInference(const LoadedScenario& scenario, TimingOptions options, const CancelFlag& cancel)
{
    Player player(scenario);
    const int64_t first = scenario.firstOf(options.item);
    Origin origin;
    for (; origin.invocation < first; origin = player.next()) {
        player.begin(origin);
        if (const std::optional<Fault> fault = player.finish({}, cancel)) {
            throw Error(fault->message);
        }
    }
    // Taken during the last inference, because the budget may not keep the values to its end.
    std::map<NodeId, NodeCost> costs;
    const ShapeLookup shapeOf = [&](TensorId id) {
        const Tensor& value = player.execution().slot(id).value;
        return value ? &value.shape() : nullptr;
    };
    const auto afterNodeIn = [&](int run) -> std::function<void(NodeId)> {
        if (run + 1 < options.runs) {
            return {};
        }
        return [&](NodeId id) { costs[id] = nodeCost(player.model(), id, shapeOf); };
    };
    Timing timing;
    std::vector<Samples> kept;
    const auto samplesOf = [&](int run) {
        const bool isKept = run >= options.runs - std::clamp(options.runs, 1, kKeptRuns);
        return isKept ? &kept.emplace_back(emptySamples(player.interpreter())) : nullptr;
    };
    timing.warmUpMilliseconds = runOnce(player, origin, afterNodeIn(-1), cancel, samplesOf(-1), timing.fault);
    for (int run = 0; run < options.runs; ++run) {
        origin = player.next();
        origin.invocation = first + (run + 1) % scenario.loadedItem(options.item).count();
        timing.runs.push_back(runOnce(player, origin, afterNodeIn(run), cancel, samplesOf(run), timing.fault));
    }

    for (const auto& [id, cost] : costs) {
        std::vector<double> times;
        times.reserve(kept.size());
        for (const Samples& samples : kept) {
            times.push_back(millisecondsOf(samples[id.subgraph][id.node].time));
        }
        timing.nodes.push_back({id, medianOf(std::move(times)), kept.back()[id.subgraph][id.node].calls, cost});
    }
    return timing;
}

} // namespace tensorstep
