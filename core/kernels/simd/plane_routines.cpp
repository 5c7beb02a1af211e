#include "core/kernels/simd/plane_routines.h"

#include "core/kernels/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/simd/plane_routines.cpp"
#include <hwy/foreach_target.h> // NOLINT(bugprone-suspicious-include)

// After foreach_target.h.
#include "core/kernels/simd/loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorstep::kernels::simd::HWY_NAMESPACE {
#if TENSORSTEP_HAS_VECTORS
namespace {

void split(std::span<const int16_t> values, int8_t* low, int8_t* high)
{
    forVectors(std::ssize(values), [=](int64_t i, auto access) HWY_ATTR {
        const Integers whole = access.get(&values[i]);
        access.put(hn::Xor(whole, splat(0x80)), low + i);
        access.put(hn::ShiftRight<8>(whole), high + i);
    });
}

/// As `Multiplier::applyWide`, for the even or the odd lanes. Each part is multiplied by itself, so that no factor has
/// more than 32 bits.
template <size_t Parts>
HWY_INLINE Integers scaledWide(std::array<Integers, Parts> parts, Integers factors, Integers addends, Integers places)
{
    auto total = bitsAs<int64_t>(addends);
#pragma GCC unroll 4
    for (size_t part = 0; part < Parts; ++part) {
        total = hn::Add(total, hn::MulEven(parts[part], hn::ShiftLeftSame(factors, 8 * std::popcount(part))));
    }
    return bitsAs<int32_t>(hn::Shr(total, bitsAs<int64_t>(hn::OddEven(splat(0), places))));
}

template <size_t Parts>
void joinParts(const Finish& finish, PlaneSums sums, int16_t* output)
{
    const int32_t zeroPoint = finish.zeroPoint;
    const Bounds<int32_t> clamp = finish.clamp;
    forVectors(sums.channels, [&](int64_t channel, auto access) HWY_ATTR {
        const auto putRows = [&](auto scaled) TENSORSTEP_INLINE {
            for (int64_t i = channel; i < sums.rows * sums.channels; i += sums.channels) {
                std::array<Integers, Parts> parts;
#pragma GCC unroll 4
                for (size_t part = 0; part < Parts; ++part) {
                    parts[part] = access.get(sums.first + part * sums.partStep + i);
                }
                access.put(placed(scaled(parts), zeroPoint, clamp), output + i);
            }
        };
        const Integers low = load(&finish.biases[channel]);
        const Integers mantissas = load(&finish.mantissas[channel]);
        const Integers shifts = load(&finish.shifts[channel]);
        if (finish.highAddends.empty()) {
            const Multipliers multipliers = Multipliers::of(mantissas, shifts, load(&finish.upward[channel]));
            return putRows([&](std::array<Integers, Parts> parts) TENSORSTEP_INLINE {
                return multipliers.apply(hn::Add(hn::Add(parts[0], low), hn::ShiftLeft<8>(parts[1])));
            });
        }
        const Integers high = load(&finish.highAddends[channel]);
        const Integers evenAddends = hn::OddEven(hn::DupEven(high), low);
        const Integers oddAddends = hn::OddEven(high, oddLanes(low));
        putRows([&](std::array<Integers, Parts> parts) TENSORSTEP_INLINE {
            const Integers even = scaledWide(parts, mantissas, evenAddends, shifts);
#pragma GCC unroll 4
            for (Integers& part : parts) {
                part = oddLanes(part);
            }
            return hn::OddEven(hn::DupEven(scaledWide(parts, oddLanes(mantissas), oddAddends, oddLanes(shifts))), even);
        });
    });
}

void join(const Finish& finish, PlaneSums sums, int16_t* output)
{
    (sums.parts == 2 ? joinParts<2> : joinParts<4>)(finish, sums, output);
}

} // namespace

const PlaneRoutines* planes()
{
    static constexpr PlaneRoutines kRoutines{split, join};
    return &kRoutines;
}
#else
const PlaneRoutines* planes()
{
    return nullptr;
}
#endif
} // namespace tensorstep::kernels::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorstep::kernels::simd {

HWY_EXPORT(planes);

const PlaneRoutines* planeRoutines()
{
    return HWY_DYNAMIC_DISPATCH(planes)();
}

} // namespace tensorstep::kernels::simd
#endif
