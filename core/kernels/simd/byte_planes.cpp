#include "core/kernels/simd/byte_planes.h"

#include "core/kernels/simd/tasks.h"

namespace tensorstep::kernels::simd {

std::vector<Plane> planesOf(const Node& node, const Plane& whole)
{
    const auto lowOf = [](int32_t value) { return static_cast<int8_t>((value & 0xFF) - 128); };
    const auto highOf = [](int32_t value) { return static_cast<int8_t>(value >> 8); };
    std::vector planes{Plane{Tensor::uninitialized(DataType::Int8, whole.values.shape()), lowOf(whole.zeroPoint)},
                       Plane{Tensor::uninitialized(DataType::Int8, whole.values.shape()), highOf(whole.zeroPoint)}};
    runRanges(node, whole.values.count(), 1, [&](int64_t first, int64_t count) {
        const std::span<const int16_t> values = whole.values.values<int16_t>().subspan(first, count);
        std::ranges::transform(values, &planes[0].values.mutableValues<int8_t>()[first], lowOf);
        std::ranges::transform(values, &planes[1].values.mutableValues<int8_t>()[first], highOf);
    });
    return planes;
}

void finishPlanes(const Node& node, const IntegerScheme& scheme, const Tensor& sums, Tensor& output)
{
    const int64_t channels = std::ssize(scheme.biases);
    const int64_t size = output.count();
    const int32_t* parts = sums.values<int32_t>().data();
    int16_t* out = output.mutableValues<int16_t>().data();
    const bool fourParts = sums.count() > 2 * size;
    runRanges(node, size / channels, itemsPerCycle(channels, 0.2), [&](int64_t first, int64_t count) {
        for (int64_t i = first * channels; i < (first + count) * channels;) {
            for (int64_t channel = 0; channel < channels; ++channel, ++i) {
                const auto joined = [&](int64_t at) { return parts[at] + int64_t{parts[at + size]} * 256; };
                out[i] = static_cast<int16_t>(
                    scheme.finish(joined(i) + (fourParts ? joined(i + 2 * size) * 256 : 0), channel));
            }
        }
    });
}

} // namespace tensorstep::kernels::simd
