#include "core/analysis/profile/timing.h"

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

/// The node that the next step works for: when a subgraph has ended, its caller.
NodeId nextNode(const Interpreter& interpreter)
{
    const std::vector<Frame>& frames = interpreter.execution().frames;
    const bool returning = frames.back().next == std::ssize(interpreter.graph(frames.back().subgraph).nodes);
    const Frame& frame = frames[frames.size() - (returning ? 2 : 1)];
    return {frame.subgraph, frame.next};
}

/// Returns the milliseconds that it took.
double runOnce(Interpreter& interpreter, const std::vector<Tensor>& inputs, const TimingOptions& options,
               const CancelFlag& cancel, Samples& samples, std::optional<Fault>& fault)
{
    samples.resize(interpreter.subgraphCount());
    for (int index = 0; index < interpreter.subgraphCount(); ++index) {
        samples[index].assign(interpreter.graph(index).nodes.size(), {});
    }
    const Clock::time_point start = Clock::now();
    interpreter.begin(inputs, options.subgraph);
    Clock::time_point before = Clock::now();
    for (int64_t steps = 0; !interpreter.finished(); ++steps) {
        cancel.throwIfRequested();
        const NodeId id = nextNode(interpreter);
        require(steps < options.maxSteps, "gave up after {} steps, at node {} of subgraph {}: a loop may never end",
                steps, id.node, id.subgraph);
        StepResult result = interpreter.step(cancel);
        if (result.fault) {
            fault = std::move(result.fault);
            break;
        }
        const Clock::time_point after = Clock::now();
        Sample& sample = samples[id.subgraph][id.node];
        sample.time += after - before;
        sample.calls += result.completed ? 1 : 0;
        before = after;
    }
    return millisecondsOf(before - start);
}

} // namespace

double Timing::medianMilliseconds() const
{
    return medianOf(runs);
}

Timing timeInference(Interpreter& interpreter, const std::vector<Tensor>& inputs, TimingOptions options,
                     const CancelFlag& cancel)
{
    Timing timing;
    std::vector<Samples> kept(std::clamp(options.runs, 1, kKeptRuns));
    Samples* latest = kept.data();
    timing.warmUpMilliseconds = runOnce(interpreter, inputs, options, cancel, *latest, timing.fault);
    for (int run = 0; run < options.runs; ++run) {
        latest = &kept[run % kept.size()];
        timing.runs.push_back(runOnce(interpreter, inputs, options, cancel, *latest, timing.fault));
    }

    const ShapeLookup shapeOf = [&](TensorId id) {
        const Tensor& value = interpreter.execution().slot(id).value;
        return value ? &value.shape() : nullptr;
    };
    for (int subgraph = 0; subgraph < std::ssize(*latest); ++subgraph) {
        for (int node = 0; node < std::ssize((*latest)[subgraph]); ++node) {
            const int64_t calls = (*latest)[subgraph][node].calls;
            if (calls == 0) {
                continue;
            }
            std::vector<double> times;
            times.reserve(kept.size());
            for (const Samples& samples : kept) {
                times.push_back(millisecondsOf(samples[subgraph][node].time));
            }
            const NodeId id{subgraph, node};
            timing.nodes.push_back({id, medianOf(std::move(times)), calls,
                                    interpreter.model() ? nodeCost(*interpreter.model(), id, shapeOf) : NodeCost()});
        }
    }
    return timing;
}

} // namespace tensorstep
