#include "core/kernels/support/kernel.h"
#include "core/kernels/support/resampling.h"

#include <bit>
#include <cmath>

namespace tensorstep::kernels {
namespace {

/// Calls `visit(first row of the image, y, x)` for each output pixel in order.
template <class Visit>
void forEachPixel(const Node& node, const Resampling& resampling, Visit visit)
{
    const Shape& output = resampling.output;
    const int64_t rows = output[3] > 0 ? output[0] * output[1] : 0;
    for (int64_t row = 0; row < rows; ++row) {
        node.pollCancel();
        for (int64_t x = 0; x < output[2]; ++x) {
            visit(row / output[1] * resampling.height.input, row % output[1], x);
        }
    }
}

void resizeNearest(Node& node)
{
    const Resampling resampling = resamplingOf(node);
    node.requireOutputType(0, node.input(0).type());
    const int64_t pixelBytes = byteSizeOf(node.input(0).type(), resampling.output[3]);
    const uint8_t* in = node.input(0).bytes().data();
    uint8_t* out = node.allocateUninitializedOutput(0, resampling.output).mutableBytes().data();
    forEachPixel(node, resampling, [&](int64_t firstRow, int64_t y, int64_t x) {
        const int64_t row = firstRow + resampling.height.nearest(y);
        copyBytes(out, in + (row * resampling.width.input + resampling.width.nearest(x)) * pixelBytes, pixelBytes);
        out += pixelBytes;
    });
}

/// The stock runtime's compiler fuses these, which decides the last step of some uint8 results.
float multiplyAdd(float a, float b, float sum)
{
    return std::fma(a, b, sum);
}

int64_t multiplyAdd(int64_t a, int64_t b, int64_t sum)
{
    return a * b + sum;
}

template <class T, Interpolation Kind>
void interpolate(Node& node)
{
    constexpr bool kFixedPoint = Kind != Interpolation::Float;
    constexpr bool kFine = Kind == Interpolation::Fine;
    using Share = std::conditional_t<kFixedPoint, int64_t, float>;
    constexpr Share kOne = kFixedPoint ? (kFine ? ResampledAxis::kFineOne : ResampledAxis::kOne) : 1;
    const auto around = [](const ResampledAxis& axis, int64_t out) {
        if constexpr (kFixedPoint) {
            return kFine ? axis.fineNeighbours(out) : axis.fixedPointNeighbours(out);
        } else {
            return axis.neighbours(out);
        }
    };
    const Resampling resampling = resamplingOf(node);
    require(!node.isConstant(1) || !resampling.width.alignCorners || !resampling.width.halfPixelCenters,
            "it sets both align_corners and half_pixel_centers, which exclude each other");
    const int64_t channels = resampling.output[3];
    // The optimized uint8 kernel multiplies the two shares before the value.
    const bool weighsFirst = std::is_same_v<T, uint8_t> && node.numerics() == Numerics::Optimized;
    const T* in = node.in<T>(0).data();
    T* out = node.out<T>(0, resampling.output).data();
    forEachPixel(node, resampling, [&](int64_t firstRow, int64_t outY, int64_t outX) {
        const auto y = around(resampling.height, outY);
        const auto x = around(resampling.width, outX);
        for (int64_t channel = 0; channel < channels; ++channel) {
            const auto at = [&](int64_t row, int64_t column) {
                return static_cast<Share>(
                    in[((firstRow + row) * resampling.width.input + column) * channels + channel]);
            };
            if (weighsFirst) {
                Share sum = at(y.lower, x.upper) * ((kOne - y.share) * x.share);
                sum = multiplyAdd(at(y.lower, x.lower), (kOne - y.share) * (kOne - x.share), sum);
                sum = multiplyAdd(at(y.upper, x.lower), y.share * (kOne - x.share), sum);
                sum = multiplyAdd(at(y.upper, x.upper), y.share * x.share, sum);
                *out++ = static_cast<T>(std::clamp(static_cast<float>(sum) + 0.5F, 0.0F, 255.0F));
                continue;
            }
            Share sum = at(y.upper, x.lower) * y.share * (kOne - x.share);
            sum = multiplyAdd(at(y.lower, x.lower) * (kOne - y.share), kOne - x.share, sum);
            sum = multiplyAdd(at(y.lower, x.upper) * (kOne - y.share), x.share, sum);
            sum = multiplyAdd(at(y.upper, x.upper) * y.share, x.share, sum);
            if constexpr (kFine) {
                *out++ = static_cast<T>((sum + kOne * kOne / 2) >> std::countr_zero<uint64_t>(kOne * kOne));
            } else if constexpr (kFixedPoint) {
                *out++ = static_cast<T>((sum + (sum > 0 ? 1 : -1) * kOne * kOne / 2) / (kOne * kOne));
            } else if constexpr (std::is_integral_v<T>) {
                *out++ = static_cast<T>(std::clamp(sum + 0.5F, 0.0F, 255.0F));
            } else {
                *out++ = sum;
            }
        }
    });
}

template <class T, Interpolation Usual>
void resizeBytes(Node& node)
{
    interpolationOf(node) == Usual ? interpolate<T, Usual>(node) : interpolate<T, Interpolation::Fine>(node);
}

} // namespace

void addResize(Registry& registry)
{
    registry.add(Op::ResizeBilinear, {2, 1},
                 {{{F32, I32}, F32, interpolate<float, Interpolation::Float>},
                  {{U8, I32}, U8, resizeBytes<uint8_t, Interpolation::Float>},
                  {{I8, I32}, I8, resizeBytes<int8_t, Interpolation::FixedPoint>},
                  {{I16, I32}, I16, interpolate<int16_t, Interpolation::FixedPoint>}});
    constexpr Types kCopied = F32 | F16 | BF16 | I8 | U8 | I16 | U16 | I32 | U32;
    registry.add(Op::ResizeNearestNeighbor, {2, 1}, {{{kCopied, I32}, kCopied, resizeNearest}});
}

} // namespace tensorstep::kernels
