// Tuned kernels that only move elements.

#include "core/kernels/simd/element_routines.h"
#include "core/kernels/simd/tasks.h"
#include "core/kernels/simd/tuned.h"
#include "core/kernels/support/kernel.h"
#include "core/kernels/support/margins.h"
#include "core/kernels/support/moving.h"
#include "core/kernels/support/strided_copy.h"

#include <cstring>
#include <numeric>

namespace tensorstep::kernels::simd {
namespace {

/// Writes each output byte once, where the reference fills first and copies afterwards.
struct Padder {
    /// Steps are in bytes.
    struct Axis {
        int64_t before = 0;
        int64_t extent = 0;
        int64_t after = 0;
        int64_t inputStep = 0;
        int64_t outputStep = 0;
    };

    /// Outermost first, down to the last that has a margin.
    std::vector<Axis> axes;
    uint8_t filler = 0;

    /// Positions [first, end) of an axis of the output.
    void write(size_t depth, int64_t first, int64_t end, const uint8_t* input, uint8_t* output) const
    {
        const Axis& axis = axes[depth];
        const int64_t from = std::clamp(axis.before, first, end);
        const int64_t to = std::clamp(axis.before + axis.extent, first, end);
        if (first < from) {
            std::memset(output + first * axis.outputStep, filler, (from - first) * axis.outputStep);
        }
        if (depth + 1 < axes.size()) {
            const Axis& inner = axes[depth + 1];
            for (int64_t i = from; i < to; ++i) {
                write(depth + 1, 0, inner.before + inner.extent + inner.after,
                      input + (i - axis.before) * axis.inputStep, output + i * axis.outputStep);
            }
        } else if (from < to) {
            std::memcpy(output + from * axis.outputStep, input + (from - axis.before) * axis.inputStep,
                        (to - from) * axis.outputStep);
        }
        if (to < end) {
            std::memset(output + to * axis.outputStep, filler, (end - to) * axis.outputStep);
        }
    }
};

Eval pad(Node& node)
{
    const Tensor& input = node.input(0);
    if (node.hasInput(2) || !node.isConstant(1) || input.count() == 0 ||
        (input.type() == DataType::Int16 && node.outputInfo(0).quantization.zeroPoint() != 0)) {
        return {};
    }
    const std::vector<Margin> margins = marginsOfPairs(marginsOperand(node, 1, input.rank()));
    const Shape shape = paddedShape(input.shape(), margins);
    Padder padder{.filler = zeroOfOutput(node).bytes()[0]};
    const auto stepOf = [&](const Shape& of, int axis) {
        return byteSizeOf(input.type(), of.count(axis + 1, of.rank()));
    };
    for (int axis = 0;
         axis < shape.rank() && input.shape().count(axis, shape.rank()) != shape.count(axis, shape.rank()); ++axis) {
        if (shape[axis] > 1) {
            padder.axes.push_back({margins[axis].before, input.shape()[axis], margins[axis].after,
                                   stepOf(input.shape(), axis), stepOf(shape, axis)});
        }
    }
    if (padder.axes.empty()) {
        return {};
    }
    return [shape, padder](Node& now) {
        const uint8_t* in = now.input(0).bytes().data();
        uint8_t* out = now.allocateUninitializedOutput(0, shape).mutableBytes().data();
        const Padder::Axis& outer = padder.axes[0];
        runRanges(now, outer.before + outer.extent + outer.after, 8 / static_cast<double>(outer.outputStep),
                  [&](int64_t first, int64_t count) { padder.write(0, first, first + count, in, out); });
    };
}

/// For inputs that are copied as they are. A stream joins a few bytes at a time, so all checking is done beforehand.
Eval concatenate(Node& node)
{
    const TensorInfo& output = node.outputInfo(0);
    Shape shape = node.input(0).shape();
    const int64_t asked = node.options().integer("axis");
    if (asked < -shape.rank() || asked >= shape.rank() || node.options().integer("fused_activation_function") != 0) {
        return {};
    }
    const auto axis = static_cast<int>(asked < 0 ? asked + shape.rank() : asked);
    int64_t extent = 0;
    std::vector<int64_t> runBytes;
    for (int position = 0; position < node.inputCount(); ++position) {
        const Tensor& input = node.input(position);
        const Quantization& quantization = node.inputInfo(position).quantization;
        if (input.type() != output.type || input.rank() != shape.rank() || input.count() == 0 ||
            quantization.scales != output.quantization.scales ||
            quantization.zeroPoints != output.quantization.zeroPoints) {
            return {};
        }
        shape[axis] = input.shape()[axis];
        if (input.shape() != shape) {
            return {};
        }
        extent += shape[axis];
        runBytes.push_back(byteSizeOf(output.type, shape.count(axis, shape.rank())));
    }
    shape[axis] = extent;
    const int64_t rowBytes = byteSizeOf(output.type, shape.count(axis, shape.rank()));
    // The reference is quicker at interleaving single elements.
    constexpr int64_t kLeastRunBytes = 32;
    const int64_t rows = shape.count(0, axis);
    if (rows > kLeastRunBytes && std::ranges::min(runBytes) < kLeastRunBytes) {
        return {};
    }
    return [=](Node& now) {
        uint8_t* out = now.allocateUninitializedOutput(0, shape).mutableBytes().data();
        runRanges(now, rows, itemsPerCycle(rowBytes, 8), [&](int64_t first, int64_t count) {
            uint8_t* next = out + first * rowBytes;
            for (int64_t row = first; row < first + count; ++row) {
                for (int position = 0; position < now.inputCount(); ++position) {
                    next =
                        std::copy_n(&now.input(position).bytes()[row * runBytes[position]], runBytes[position], next);
                }
            }
        });
    };
}

/// Input 0 in the output's order, without its axes of extent 1. Nothing if input 1 is no permutation.
std::optional<View> permutedInput(const Node& node, Shape& output)
{
    const int rank = node.input(0).rank();
    if (!node.isConstant(1) || node.input(1).shape() != Shape{rank}) {
        return std::nullopt;
    }
    const std::vector<int64_t> order = integersOf(node.input(1));
    std::vector<int64_t> axes(rank);
    std::iota(axes.begin(), axes.end(), 0);
    if (!std::ranges::is_permutation(order, axes)) {
        return std::nullopt;
    }
    const View whole(node.input(0).shape());
    View view(Shape{});
    for (const int64_t axis : order) {
        output.push_back(whole.shape[axis]);
        if (whole.shape[axis] != 1) {
            view.shape.push_back(whole.shape[axis]);
            view.strides.push_back(whole.strides[axis]);
        }
    }
    return view;
}

/// For permutations that move the last axis. The input's and the output's last axes span planes to be transposed.
Eval transpose(Node& node)
{
    constexpr int64_t kLeastSide = 4;
    // One cache line of each input row at a time.
    constexpr int64_t kBand = 16;
    Shape output;
    const std::optional<View> view = permutedInput(node, output);
    if (floatRoutines() == nullptr || !view || output.count() < 2 || view->strides.back() == 1) {
        return {};
    }
    const auto columnAxis = static_cast<int>(std::ranges::find(view->strides, 1) - view->strides.begin());
    const int64_t rows = view->shape.back();
    const int64_t columns = view->shape[columnAxis];
    if (rows < kLeastSide || columns < kLeastSide) {
        return {};
    }
    return [=, from = *view, to = view->shape.strides(), routine = floatRoutines()->transpose](Node& now) {
        const float* in = now.in<float>(0).data();
        float* out = now.allocateUninitializedOutput(0, output).mutableValues<float>().data();
        const int64_t bands = std::max<int64_t>(columns / kBand, 1);
        const auto transposeBands = [&](int64_t first, int64_t count) {
            for (int64_t band = first; band < first + count; ++band) {
                const int64_t column = band % bands * kBand;
                int64_t source = column;
                int64_t target = column * to[columnAxis];
                for (int64_t axis = from.shape.rank() - 2, plane = band / bands; axis >= 0; --axis) {
                    const int64_t extent = axis == columnAxis ? 1 : from.shape[axis];
                    source += plane % extent * from.strides[axis];
                    target += plane % extent * to[axis];
                    plane /= extent;
                }
                routine(in + source, from.strides.back(), out + target, to[columnAxis], rows,
                        band % bands + 1 < bands ? kBand : columns - column);
            }
        };
        runRanges(now, now.input(0).count() / rows / columns * bands, itemsPerCycle(rows * kBand, 1), transposeBands);
    };
}

} // namespace

void addTunedMoves(Registry& registry)
{
    for (const Types type : {F32, I8, U8, I16}) {
        registry.addTuned(Op::Pad, {{{type}, type, pad}});
        registry.addTuned(Op::Concatenation, {{{type}, type, concatenate}});
    }
    registry.addTuned(Op::Transpose, {{{F32}, F32, transpose}});
}

} // namespace tensorstep::kernels::simd
