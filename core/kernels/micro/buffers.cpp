// TFLite Micro's operators that hold samples back between invocations. What waits is kept oldest first, not as a ring,
// so that it reads well under Variables.

#include "core/kernels/micro/signal_support.h"
#include "core/kernels/support/kernel.h"

namespace tensorstep::kernels {
namespace {

using Samples = std::vector<int16_t>;

constexpr int64_t kLongestBuffer = 1 << 24;

template <class T>
std::span<T> rowOf(std::span<T> values, int64_t row, int64_t length)
{
    return values.subspan(row * length, length);
}

/// For each row of the input, that row of `waiting` and then the new samples.
std::vector<Samples> queuesOf(const Node& node, const Tensor& waiting)
{
    const int64_t length = rowLength(node);
    std::vector<Samples> queues(node.input(0).count() / length);
    for (int64_t row = 0; row < std::ssize(queues); ++row) {
        for (const std::span<const int16_t> part :
             {rowOf(waiting.values<int16_t>(), row, waiting.shape().back()), rowOf(node.in<int16_t>(0), row, length)}) {
            queues[row].insert(queues[row].end(), part.begin(), part.end());
        }
    }
    return queues;
}

void keepNewest(Node& node, const std::vector<Samples>& queues, int64_t count)
{
    Tensor waiting = Tensor::uninitialized(DataType::Int16, withRowLength(node, count));
    for (int64_t row = 0; row < std::ssize(queues); ++row) {
        std::ranges::copy(std::span(queues[row]).last(count),
                          rowOf(waiting.mutableValues<int16_t>(), row, count).begin());
    }
    keep(node, "waiting samples", std::move(waiting));
}

Eval signalDelay(Node& node)
{
    const int64_t delay = SignalOptions(node, {"delay_length"}).integer("delay_length", 0, kLongestBuffer);
    const int64_t length = rowLength(node);
    return [=](Node& step) {
        const std::vector<Samples> queues = queuesOf(step, recall(step, DataType::Int16, withRowLength(step, delay)));
        const std::span<int16_t> out = step.out<int16_t>(0, step.input(0).shape());
        for (int64_t row = 0; row < std::ssize(queues); ++row) {
            std::copy_n(queues[row].begin(), length, rowOf(out, row, length).begin());
        }
        keepNewest(step, queues, delay);
    };
}

/// Gives a frame for each `frame_step` new samples, once enough have come for one.
Eval signalFramer(Node& node)
{
    const SignalOptions options(node, {"frame_size", "frame_step", "prefill"});
    const bool prefill = options.flag("prefill");
    const int64_t size = options.integer("frame_size", 1, kLongestBuffer);
    const int64_t hop = options.integer("frame_step", 1, prefill ? size : kLongestBuffer);
    const int64_t length = rowLength(node);
    node.requireInput(length % hop == 0, 0, "has rows of {}, expected a multiple of the frame_step of {}", length, hop);
    const int64_t frames = length / hop;
    Shape shape = withRowLength(node, frames);
    shape.push_back(size);
    return [=](Node& step) {
        const Tensor kept = recall(step);
        const int64_t waiting = kept ? kept.shape().back() : (prefill ? size - hop : 0);
        const std::vector<Samples> queues = queuesOf(step, recall(step, DataType::Int16, withRowLength(step, waiting)));
        const std::span<int16_t> out = step.out<int16_t>(0, shape);
        int64_t used = 0;
        for (int64_t frame = 0; frame < frames; ++frame) {
            if (waiting + (frame + 1) * hop - used < size) {
                continue;
            }
            for (int64_t row = 0; row < std::ssize(queues); ++row) {
                std::copy_n(queues[row].begin() + used, size, rowOf(out, row * frames + frame, size).begin());
            }
            used += hop;
        }
        step.setOutput(1, Tensor::scalar(used == length));
        keepNewest(step, queues, waiting + length - used);
    };
}

/// Joins each `stacker_step`-th frame with those before and after it. The first frame stands in for those before it.
Eval signalStacker(Node& node)
{
    const SignalOptions options(node,
                                {"num_channels", "stacker_left_context", "stacker_right_context", "stacker_step"});
    const int64_t channels = options.integer("num_channels", 1, kLongestBuffer);
    const int64_t before = options.integer("stacker_left_context", 0, kLongestBuffer / channels);
    const int64_t frames = before + 1 + options.integer("stacker_right_context", 0, kLongestBuffer / channels);
    const int64_t hop = options.integer("stacker_step", 1, frames) * channels;
    const int64_t size = frames * channels;
    node.requireShape(0, {channels});
    return [=](Node& step) {
        Tensor waiting = recall(step);
        if (!waiting) {
            waiting = Tensor::uninitialized(DataType::Int16, {before * channels});
            for (int64_t frame = 0; frame < before; ++frame) {
                std::ranges::copy(step.in<int16_t>(0),
                                  rowOf(waiting.mutableValues<int16_t>(), frame, channels).begin());
            }
        }
        const std::vector<Samples> queues = queuesOf(step, waiting);
        const bool isFull = std::ssize(queues[0]) >= size;
        std::copy_n(queues[0].begin(), isFull ? size : 0, step.out<int16_t>(0, {size}).begin());
        step.setOutput(1, Tensor::scalar(isFull));
        keepNewest(step, queues, std::ssize(queues[0]) - (isFull ? hop : 0));
    };
}

/// The reverse of the framer: adds up frames that start `frame_step` apart. int16 sums saturate.
template <class T>
Eval overlapAdd(Node& node)
{
    const int64_t size = rowLength(node);
    const int64_t hop = SignalOptions(node, {"T", "frame_step"}).integer("frame_step", 1, size);
    Shape shape = node.input(0).shape();
    node.requireInput(shape.rank() >= 2, 0, "has shape {}, expected [..., frames, samples]", shape);
    shape.pop_back();
    const int64_t frames = shape.back();
    Shape sumsShape = shape;
    shape.back() *= hop;
    sumsShape.back() = size;
    const auto add = [](T sum, T sample) {
        return static_cast<T>(std::is_integral_v<T> ? std::clamp<float>(sum + sample, INT16_MIN, INT16_MAX)
                                                    : sum + sample);
    };
    return [=](Node& step) {
        const std::span<const T> in = step.in<T>(0);
        const std::span<T> out = step.out<T>(0, shape);
        Tensor unfinished = recall(step, kDataTypeOf<T>, sumsShape).clone();
        for (int64_t frame = 0; frame * size < std::ssize(in); ++frame) {
            const std::span<T> sums = rowOf(unfinished.mutableValues<T>(), frame / frames, size);
            std::ranges::transform(sums, rowOf(in, frame, size), sums.begin(), add);
            std::copy_n(sums.begin(), hop, rowOf(out, frame, hop).begin());
            std::fill(std::shift_left(sums.begin(), sums.end(), hop), sums.end(), T());
        }
        keep(step, "unfinished sums", std::move(unfinished));
    };
}

/// Every how many invocations the nodes after a CIRCULAR_BUFFER run.
int64_t periodOf(const Node& node, int64_t slots)
{
    const int64_t stated =
        node.customOptions().empty() ? 0 : SignalOptions(node, {"cycles_max"}).integer("cycles_max", INT32_MIN);
    // Without the option, TFLite Micro goes by the length.
    const int64_t usual = slots == 5 || slots == 13 || slots == 25 ? 1 : 2;
    return stated > 0 ? stated : usual;
}

/// Its output holds the latest inputs along axis 1, oldest first.
Eval circularBuffer(Node& node)
{
    const TensorInfo& output = node.outputInfo(0);
    const Shape shape = output.shape;
    node.requireOutput(shape.rank() == 4 && shape[0] == 1 && shape[1] > 0, 0,
                       "has shape {}, expected [1, slots, width, depth]", shape);
    node.requireShape(0, {1, 1, shape[2], shape[3]});
    if (const int64_t period = periodOf(node, shape[1]); period != 1) {
        throw Unsupported(
            fmt::format("TFLite Micro runs the nodes after it only once in {} invocations, and TensorStep "
                        "cannot end an invocation early",
                        period));
    }
    const auto zero = static_cast<int8_t>(output.quantization.zeroPoint());
    return [=](Node& step) {
        const Tensor kept = recall(step);
        Tensor slots = kept ? kept.clone() : Tensor::of(shape, std::vector(shape.count(), zero));
        const std::span<int8_t> values = slots.mutableValues<int8_t>();
        std::ranges::copy(step.in<int8_t>(0), std::shift_left(values.begin(), values.end(), step.input(0).count()));
        step.setOutput(0, slots);
        keep(step, "latest inputs", std::move(slots));
    };
}

} // namespace

void addMicroBuffers(Registry& registry)
{
    registry.addCustom("SignalDelay", {1, 1}, {{{I16}, I16, signalDelay}});
    registry.addCustom("SignalFramer", {1, 2}, {{{I16}, I16, signalFramer}});
    registry.addCustom("SignalStacker", {1, 2}, {{{I16}, I16, signalStacker}});
    registry.addCustom("SignalOverlapAdd", {1, 1},
                       {{{F32}, F32, overlapAdd<float>}, {{I16}, I16, overlapAdd<int16_t>}});
    registry.addCustom("CIRCULAR_BUFFER", {1, 1}, {{{I8}, I8, circularBuffer}});
}

} // namespace tensorstep::kernels
