// Tuned kernels that compute each element from a window, a row or an axis of one input.

#include "core/kernels/simd/element_routines.h"
#include "core/kernels/simd/tasks.h"
#include "core/kernels/simd/tuned.h"
#include "core/kernels/support/kernel.h"
#include "core/kernels/support/reduction.h"
#include "core/kernels/support/sliding.h"

namespace tensorstep::kernels::simd {
namespace {

template <class Clamp>
Eval poolWith(const Sliding& sliding, void (*reduce)(const Patch&, Clamp, uint8_t*), Clamp clamp)
{
    return [=](Node& node) {
        const Tensor& input = node.input(0);
        const int64_t channels = input.shape()[3];
        const int64_t pixelBytes = byteSizeOf(input.type(), channels);
        uint8_t* output = node.allocateUninitializedOutput(0, sliding.outputShape(4, channels)).mutableBytes().data();
        const WindowAxis& height = sliding.height();
        const WindowAxis& width = sliding.width();
        const int64_t window = std::min(height.filter, height.input) * std::min(width.filter, width.input);
        const auto poolPixels = [&](int64_t first, int64_t count) {
            int64_t x = first % width.output;
            int64_t y = first / width.output % height.output;
            int64_t batch = first / width.output / height.output;
            for (int64_t pixel = first; pixel < first + count; ++pixel) {
                const int64_t top = std::max<int64_t>(height.source(y, 0), 0);
                const int64_t left = std::max<int64_t>(width.source(x, 0), 0);
                reduce({&input.bytes()[((batch * height.input + top) * width.input + left) * pixelBytes],
                        std::min(height.source(y, height.filter), height.input) - top, width.input * channels,
                        std::min(width.source(x, width.filter), width.input) - left, channels, channels},
                       clamp, output + pixel * pixelBytes);
                x = x + 1 < width.output ? x + 1 : 0;
                if (x == 0 && ++y == height.output) {
                    y = 0;
                    ++batch;
                }
            }
        };
        runRanges(node, sliding.batches * sliding.outputPixelsPerBatch(), itemsPerCycle(window * channels, 4),
                  poolPixels);
    };
}

Eval pool(Node& node)
{
    const Sliding sliding = poolSliding(node);
    const Activation activation = fusedActivation(node.options());
    const bool averages = node.code().op == Op::AveragePool2d;
    if (floatRoutines() == nullptr || node.input(0).count() == 0) {
        return {};
    }
    if (node.input(0).type() == DataType::Float32) {
        return poolWith(sliding, averages ? floatRoutines()->average : floatRoutines()->largest,
                        activationBounds<float>(activation));
    }
    const IntegerRoutines* routines = integerRoutines(node.input(0).type());
    return averages && sliding.cells() > mostAveraged(node.input(0).type())
               ? Eval()
               : poolWith(sliding, averages ? routines->average : routines->largest,
                          quantizedBounds(activation, node.outputInfo(0), node.numerics()));
}

/// A reduction over neighbouring axes: the input is [outer, length, inner].
struct MiddleAxes {
    Shape output;
    int64_t outer = 1;
    int64_t length = 1;
    int64_t inner = 1;

    static std::optional<MiddleAxes> of(const Node& node)
    {
        const Shape& shape = node.input(0).shape();
        if (floatRoutines() == nullptr || !node.isConstant(1) || shape.count() == 0) {
            return std::nullopt;
        }
        const Reduction reduction(node);
        MiddleAxes axes{reduction.outputShape()};
        for (int axis = 0; axis < shape.rank(); ++axis) {
            const bool reduced = reduction.keptShape()[axis] != shape[axis];
            if (reduced && axes.inner > 1) {
                return std::nullopt;
            }
            (reduced ? axes.length : axes.length > 1 ? axes.inner : axes.outer) *= shape[axis];
        }
        return axes;
    }

    /// Calls `reduce(patch, first output element)` for some channels of each outer index at a time.
    template <class Reduce>
    void forEachPatch(const Node& node, const Reduce& reduce) const
    {
        const int64_t size = byteSizeOf(node.input(0).type(), 1);
        const uint8_t* input = node.input(0).bytes().data();
        const int64_t parts = ceilDiv(inner, kChannels);
        const auto reduceParts = [&](int64_t first, int64_t count) {
            for (int64_t part = first; part < first + count; ++part) {
                const int64_t index = parts > 1 ? part / parts : part;
                const int64_t channel = (part - index * parts) * kChannels;
                reduce(Patch{input + (index * length * inner + channel) * size, 1, 0, length, inner,
                             std::min(kChannels, inner - channel)},
                       index * inner + channel);
            }
        };
        runRanges(node, outer * parts, itemsPerCycle(length * std::min(inner, kChannels), 4), reduceParts);
    }

    static constexpr int64_t kChannels = 256;
};

Eval floatMean(Node& node)
{
    std::optional<MiddleAxes> found = MiddleAxes::of(node);
    if (!found) {
        return {};
    }
    return [axes = std::move(*found), routines = floatRoutines()](Node& now) {
        constexpr float kInfinity = std::numeric_limits<float>::infinity();
        float* output = now.allocateUninitializedOutput(0, axes.output).mutableValues<float>().data();
        axes.forEachPatch(now, [&](const Patch& patch, int64_t first) {
            if (axes.inner == 1) {
                output[first] = routines->total(reinterpret_cast<const float*>(patch.first), axes.length) /
                                static_cast<float>(axes.length);
            } else {
                routines->average(patch, {-kInfinity, kInfinity}, reinterpret_cast<uint8_t*>(output + first));
            }
        });
    };
}

Eval integerMean(Node& node)
{
    std::optional<MiddleAxes> found = MiddleAxes::of(node);
    constexpr int64_t kLeastChannels = 4;
    requireCentredInt16(node);
    const DataType type = node.input(0).type();
    if (!found || found->inner < kLeastChannels ||
        found->length > std::numeric_limits<int32_t>::max() >> bitsOf(type)) {
        return {};
    }
    const QuantizedTotal rule = QuantizedTotal::of(node, Reduction(node));
    return [axes = std::move(*found), rule, routines = integerRoutines(type)](Node& now) {
        Tensor& output = now.allocateUninitializedOutput(0, axes.output);
        axes.forEachPatch(now, [&](const Patch& patch, int64_t first) {
            std::array<int32_t, MiddleAxes::kChannels> sums;
            routines->sum(patch, sums.data());
            const auto finishInto = [&](auto* stored) {
                for (int64_t i = 0; i < patch.channels; ++i) {
                    stored[first + i] = rule(sums[i], first + i);
                }
            };
            output.type() == DataType::Int16 ? finishInto(output.mutableValues<int16_t>().data())
                                             : finishInto(output.mutableBytes().data());
        });
    };
}

Eval softmax(Node& node)
{
    const FloatRoutines* routines = floatRoutines();
    constexpr int64_t kLeastLength = 4;
    if (routines == nullptr || node.input(0).rank() == 0 || node.input(0).shape().back() < kLeastLength) {
        return {};
    }
    return [routines, beta = node.options().real("beta")](Node& now) {
        const Tensor& input = now.input(0);
        const int64_t length = input.shape().back();
        const float* in = input.values<float>().data();
        float* out = now.allocateUninitializedOutput(0, input.shape()).mutableValues<float>().data();
        runRanges(now, input.count() / length, itemsPerCycle(length, 0.6), [&](int64_t first, int64_t count) {
            for (int64_t row = first; row < first + count; ++row) {
                routines->softmax(in + row * length, out + row * length, length, beta);
            }
        });
    };
}

/// Along the last axis only.
Eval argMax(Node& node)
{
    const Tensor& input = node.input(0);
    if (floatRoutines() == nullptr || input.rank() == 0 || !node.isConstant(1) || node.input(1).count() != 1) {
        return {};
    }
    const int64_t axis = integerAt(node.input(1), 0);
    const int64_t length = input.shape().back();
    if ((axis != -1 && axis != input.rank() - 1) || length < kMostLanes || length > (1 << 30)) {
        return {};
    }
    const LocateLargest locate = input.type() == DataType::Float32 ? floatRoutines()->locateLargest
                                                                   : integerRoutines(input.type())->locateLargest;
    return [=, shape = Shape(input.shape().begin(), input.shape().end() - 1)](Node& now) {
        const uint8_t* lines = now.input(0).bytes().data();
        const int64_t lineBytes = byteSizeOf(now.input(0).type(), length);
        Tensor& output = now.allocateUninitializedOutput(0, shape);
        const auto locateInto = [&](auto places) {
            runRanges(now, output.count(), itemsPerCycle(length, 2), [&](int64_t first, int64_t count) {
                for (int64_t line = first; line < first + count; ++line) {
                    places[line] = locate(lines + line * lineBytes, static_cast<int32_t>(length));
                }
            });
        };
        output.type() == DataType::Int64 ? locateInto(output.mutableValues<int64_t>())
                                         : locateInto(output.mutableValues<int32_t>());
    };
}

using Neighbours = std::vector<ResampledAxis::Neighbours<float>>;

/// Empty if the fixed-point position has drifted so far past the image that a share exceeds 1.
Neighbours neighboursAlong(const ResampledAxis& axis, Interpolation interpolation)
{
    Neighbours all(axis.output);
    for (int64_t out = 0; out < axis.output; ++out) {
        const bool fixedPoint = interpolation != Interpolation::Float;
        const auto [lower, upper, share] =
            interpolation == Interpolation::Fine ? axis.fineNeighbours(out) : axis.fixedPointNeighbours(out);
        if (interpolation == Interpolation::FixedPoint && share > ResampledAxis::kOne) {
            return {};
        }
        all[out] = fixedPoint ? Neighbours::value_type{lower, upper, static_cast<float>(share)} : axis.neighbours(out);
    }
    return all;
}

Eval resizeBilinear(Node& node)
{
    const Resampling resampling = resamplingOf(node);
    const DataType type = node.input(0).type();
    constexpr int64_t kMostExtent = 1 << 16;
    if (floatRoutines() == nullptr || !node.isConstant(1) || resampling.output.count() == 0 ||
        std::max(resampling.height.output, resampling.width.output) > kMostExtent ||
        (resampling.width.alignCorners && resampling.width.halfPixelCenters)) {
        return {};
    }
    const Interpolation interpolation = interpolationOf(node);
    Neighbours rows = neighboursAlong(resampling.height, interpolation);
    Neighbours columns = neighboursAlong(resampling.width, interpolation);
    auto blend = floatRoutines()->blend;
    if (type != DataType::Float32) {
        blend = interpolation == Interpolation::Fine ? integerRoutines(type)->blendFine : integerRoutines(type)->blend;
    }
    if (rows.empty() || columns.empty() || blend == nullptr ||
        (type == DataType::UInt8 && node.numerics() == Numerics::Optimized)) {
        return {};
    }
    return [=, rows = std::move(rows), columns = std::move(columns)](Node& now) {
        const Shape& shape = resampling.output;
        const uint8_t* input = now.input(0).bytes().data();
        uint8_t* output = now.allocateUninitializedOutput(0, shape).mutableBytes().data();
        const int64_t inputRowBytes = byteSizeOf(type, resampling.width.input * shape[3]);
        const int64_t outputRowBytes = byteSizeOf(type, shape[2] * shape[3]);
        runRanges(now, shape[0] * shape[1], itemsPerCycle(shape[2] * shape[3], 1), [&](int64_t first, int64_t count) {
            for (int64_t row = first; row < first + count; ++row) {
                const uint8_t* image = input + row / shape[1] * resampling.height.input * inputRowBytes;
                const auto [lower, upper, share] = rows[row % shape[1]];
                blend({image + lower * inputRowBytes, image + upper * inputRowBytes, share, columns, shape[3],
                       output + row * outputRowBytes});
            }
        });
    };
}

} // namespace

void addTunedWindows(Registry& registry)
{
    for (const Types type : {F32, I8, U8, I16}) {
        registry.addTuned(Op::AveragePool2d, {{{type}, type, pool}});
        registry.addTuned(Op::MaxPool2d, {{{type}, type, pool}});
        registry.addTuned(Op::Mean, {{{type}, type, type == F32 ? floatMean : integerMean}});
    }
    for (const Types type : {F32, I8, U8}) {
        registry.addTuned(Op::ResizeBilinear, {{{type}, type, resizeBilinear}});
        registry.addTuned(Op::ArgMax, {{{type}, I32 | I64, argMax}});
    }
    registry.addTuned(Op::Softmax, {{{F32}, F32, softmax}});
}

} // namespace tensorstep::kernels::simd
