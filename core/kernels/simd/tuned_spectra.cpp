// Tuned kernels for the spectrogram at the front of speech models.

#include "core/base/complex_types.h"
#include "core/kernels/simd/tasks.h"
#include "core/kernels/simd/tuned.h"
#include "core/kernels/support/kernel.h"

#include <kissfft/kissfft.hh>

#include <bit>
#include <cmath>

namespace tensorstep::kernels::simd {
namespace {

/// Transforms of one row each, as complex ones of half the length. They stay in double, like the reference.
Eval rowSpectra(Node& node)
{
    constexpr int32_t kLongest = 1 << 16;
    Shape shape = node.input(0).shape();
    if (!node.isConstant(1) || node.input(1).shape() != Shape{2} || shape.rank() < 2 || shape.count() == 0) {
        return {};
    }
    const int32_t length = node.in<int32_t>(1)[1];
    if (node.in<int32_t>(1)[0] != 1 || length < 4 || length > kLongest || !std::has_single_bit<uint32_t>(length)) {
        return {};
    }
    const int64_t plane = shape.count(shape.rank() - 2, shape.rank());
    const int64_t used = std::min<int64_t>(shape.back(), length);
    const int64_t half = length / 2;
    shape[shape.rank() - 2] = 1;
    shape.back() = half + 1;
    return [=, fft = kissfft<double>(half, false)](Node& now) {
        const float* in = now.in<float>(0).data();
        Complex64* out = now.allocateUninitializedOutput(0, shape).mutableValues<Complex64>().data();
        runRanges(now, now.input(0).count() / plane, itemsPerCycle(length, 0.05), [&](int64_t first, int64_t count) {
            std::vector<double> samples(length);
            std::vector<Complex128> bins(half);
            for (int64_t row = first; row < first + count; ++row) {
                std::copy_n(in + row * plane, used, samples.begin());
                fft.transform_real(samples.data(), bins.data());
                // The first and the last bin are real, and come packed into one.
                Complex64* spectrum = out + row * (half + 1);
                std::ranges::copy(bins, spectrum);
                spectrum[half] = spectrum[0].imag();
                spectrum[0].imag(0);
            }
        });
    };
}

/// No square of a float overflows a double, so the library's careful scaling is needed only for infinity beside NaN.
void magnitudes(Node& node)
{
    const std::span<const Complex64> in = node.in<Complex64>(0);
    float* out = node.allocateUninitializedOutput(0, node.input(0).shape()).mutableValues<float>().data();
    runRanges(node, std::ssize(in), 0.1, [&](int64_t first, int64_t count) {
        for (int64_t i = first; i < first + count; ++i) {
            const Complex128 z = in[i];
            const double square = z.real() * z.real() + z.imag() * z.imag();
            out[i] = square >= 0 ? static_cast<float>(std::sqrt(square)) : std::abs(in[i]);
        }
    });
}

} // namespace

void addTunedSpectra(Registry& registry)
{
    registry.addTuned(Op::Rfft2d, {{{F32, I32}, C64, rowSpectra}});
    registry.addTuned(Op::ComplexAbs, {{{C64}, F32, magnitudes}});
}

} // namespace tensorstep::kernels::simd
