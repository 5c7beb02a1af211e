#include "core/kernels/simd/product_routines.h"
#include "core/kernels/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/simd/finish_routines.cpp"
#include <hwy/foreach_target.h> // NOLINT(bugprone-suspicious-include)

// After foreach_target.h.
#include "core/kernels/simd/finish-inl.h"

#if TENSORSTEP_HAS_VECTORS

HWY_BEFORE_NAMESPACE();
namespace tensorstep::kernels::simd::HWY_NAMESPACE {
namespace {

/// Stores `elements(row)`, which are words, at `channel` of each row.
template <class Elements>
HWY_INLINE void storeRows(const Chunk& chunk, int64_t channel, Elements elements)
{
    using T = hn::TFromV<decltype(elements(0))>;
    const int64_t rows = chunk.rows;
    if (const int64_t channels = chunk.channels; channels < kLanes) {
        for (int64_t row = 0; row < rows; ++row) {
            storeFirst(elements(row), channels, reinterpret_cast<T*>(chunk.outputs[row]) + channel);
        }
        return;
    }
#pragma GCC unroll 4
    for (int64_t row = 0; row < rows; ++row) {
        store(elements(row), reinterpret_cast<T*>(chunk.outputs[row]) + channel);
    }
}

/// The four vectors one after the other, saturated to int8. Highway 1.0.3 narrows only one at a time.
HWY_INLINE auto narrowed(Integers a, Integers b, Integers c, Integers d)
{
#if HWY_ARCH_X86
    // These instructions interleave their operands in blocks of 128 bits.
#if HWY_TARGET == HWY_AVX3
    const Integers blocks{_mm512_packs_epi16(_mm512_packs_epi32(a.raw, b.raw), _mm512_packs_epi32(c.raw, d.raw))};
#elif HWY_TARGET == HWY_AVX2
    const Integers blocks{_mm256_packs_epi16(_mm256_packs_epi32(a.raw, b.raw), _mm256_packs_epi32(c.raw, d.raw))};
#else
    const Integers blocks{_mm_packs_epi16(_mm_packs_epi32(a.raw, b.raw), _mm_packs_epi32(c.raw, d.raw))};
#endif
    static constexpr auto kOrder = [] {
        std::array<int32_t, kLanes> order{};
        for (int32_t i = 0; i < kLanes; ++i) {
            order[i] = i % (kLanes / 4) * 4 + i / (kLanes / 4);
        }
        return order;
    }();
    return bitsAs<int8_t>(hn::TableLookupLanes(blocks, hn::SetTableIndices(Full<int32_t>(), kOrder.data())));
#else
    const auto pair = [](Integers lower, Integers upper) TENSORSTEP_INLINE {
        const Shorts both = hn::Combine(Full<int16_t>(), hn::DemoteTo(PerWord<int16_t>(), upper),
                                        hn::DemoteTo(PerWord<int16_t>(), lower));
        return hn::DemoteTo(hn::Half<Full<int8_t>>(), both);
    };
    return hn::Combine(Full<int8_t>(), pair(c, d), pair(a, b));
#endif
}

/// Clamps `steps(row)` and stores them as bytes at `channel` of each row.
template <class Steps>
HWY_INLINE void storeBytes(const Chunk& chunk, int64_t channel, Steps steps)
{
    const auto least = splat(static_cast<int8_t>(chunk.finish->clamp.min));
    const auto most = splat(static_cast<int8_t>(chunk.finish->clamp.max));
    const auto flip = splat(chunk.finish->flip);
    const int64_t rows = chunk.rows;
    const int64_t channels = chunk.channels;
    const auto putRows = [&](int64_t first, int64_t count, auto four) TENSORSTEP_INLINE {
        alignas(64) std::array<int8_t, 4 * kLanes> bytes;
        store(hn::Xor(hn::Min(hn::Max(four, least), most), flip), bytes.data());
#pragma GCC unroll 4
        for (int64_t i = 0; i < count; ++i) {
            const auto values = hn::LoadU(PerWord<int8_t>(), &bytes[i * kLanes]);
            auto* target = reinterpret_cast<int8_t*>(chunk.outputs[first + i]) + channel;
            channels < kLanes ? storeFirst(values, channels, target) : store(values, target);
        }
    };
    int64_t row = 0;
    for (; row + 4 <= rows && (kHasMasks || channels >= kLanes); row += 4) {
        putRows(row, 4, narrowed(steps(row), steps(row + 1), steps(row + 2), steps(row + 3)));
    }
    for (; row < rows; ++row) {
        const Integers one = steps(row);
        putRows(row, 1, narrowed(one, one, one, one));
    }
}

void finishFloats(const Chunk& chunk, const Column<float>& column, int64_t channel)
{
    const Floats bias = load(&chunk.finish->floatBiases[channel]);
    const Bounds<float> clamp = chunk.finish->floatClamp;
    storeRows(chunk, channel,
              [&](int64_t row) TENSORSTEP_INLINE { return clamped(hn::Add(load(column.row(row)), bias), clamp); });
}

void finishHybrid(const Chunk& chunk, const Column<int32_t>& column, int64_t channel)
{
    const Floats bias = load(&chunk.finish->floatBiases[channel]);
    const Floats scales = load(&chunk.finish->weightScales[channel]);
    const Bounds<float> clamp = chunk.finish->floatClamp;
    storeRows(chunk, channel, [&](int64_t row) TENSORSTEP_INLINE {
        const Floats sums = hn::Mul(toFloats(load(column.row(row))), scales);
        return clamped(hn::Add(hn::Mul(sums, splat(chunk.rowScales[row])), bias), clamp);
    });
}

/// Where the shift is to the right by up to 22 places, the half that rounds it and the zero point make one addition
/// that stays within 32 bits.
void finishIntegers(const Chunk& chunk, const Column<int32_t>& column, int64_t channel)
{
    const Finish& finish = *chunk.finish;
    const Integers bias = load(&finish.biases[channel]);
    const Integers mantissas = load(&finish.mantissas[channel]);
    const Integers oddMantissas = oddLanes(mantissas);
    const Integers shifts = load(&finish.shifts[channel]);
    const int32_t zeroPoint = finish.zeroPoint;
    const auto sumsOf = [&](int64_t row) TENSORSTEP_INLINE { return hn::Add(load(column.row(row)), bias); };
    const auto offsetFor = [&](Integers right) TENSORSTEP_INLINE {
        return hn::Shl(splat(2 * zeroPoint + 1), hn::Sub(right, splat(1)));
    };
    const auto shiftsFit = hn::And(hn::Lt(shifts, splat(-1)), hn::Gt(shifts, splat(-23)));

    // When negative results are clamped away, both roundings go upward, so the product can take that addition.
    if (finish.clamp.min >= zeroPoint && hn::AllTrue(Full<int32_t>(), shiftsFit)) {
        const Integers right = hn::Not(shifts);
        const auto evenAddends = bitsAs<int64_t>(hn::OddEven(hn::DupEven(offsetFor(right)), splat(1 << 30)));
        const auto oddAddends = bitsAs<int64_t>(hn::OddEven(offsetFor(right), splat(1 << 30)));
        return storeBytes(chunk, channel, [&](int64_t row) TENSORSTEP_INLINE {
            const Integers sums = sumsOf(row);
            const Integers even = bitsAs<int32_t>(hn::Add(hn::MulEven(sums, mantissas), evenAddends));
            const Integers odd = bitsAs<int32_t>(hn::Add(hn::MulEven(oddLanes(sums), oddMantissas), oddAddends));
            return hn::Shr(hn::OddEven(odd, oddLanes(even)), right);
        });
    }
    const Integers upward = load(&finish.upward[channel]);
    const auto biasFits = hn::And(hn::Lt(bias, splat(finish.modestBias)), hn::Gt(bias, splat(-finish.modestBias)));
    if (hn::AllTrue(Full<int32_t>(), hn::And(shiftsFit, biasFits))) {
        const Integers right = hn::Neg(shifts);
        const Integers offset = offsetFor(right);
        return storeBytes(chunk, channel, [&](int64_t row) TENSORSTEP_INLINE {
            const Integers high = doublingHighProducts(sumsOf(row), mantissas, oddMantissas);
            return hn::Shr(hn::Add(hn::Add(high, offset), hn::AndNot(upward, hn::BroadcastSignBit(high))), right);
        });
    }
    const Multipliers multipliers = Multipliers::of(mantissas, shifts, upward);
    const Bounds<int32_t> clamp = finish.clamp;
    storeBytes(chunk, channel,
               [&](int64_t row) TENSORSTEP_INLINE { return placed(multipliers.apply(sumsOf(row)), zeroPoint, clamp); });
}

void finishIntegersInFloat(const Chunk& chunk, const Column<int32_t>& column, int64_t channel)
{
    const Integers bias = load(&chunk.finish->biases[channel]);
    const Floats factors = load(&chunk.finish->factors[channel]);
    const int32_t zeroPoint = chunk.finish->zeroPoint;
    const Bounds<int32_t> clamp = chunk.finish->clamp;
    storeBytes(chunk, channel, [&](int64_t row) TENSORSTEP_INLINE {
        return placedInFloat(hn::Mul(toFloats(hn::Add(load(column.row(row)), bias)), factors), zeroPoint, clamp);
    });
}

} // namespace

void finishColumn(const Chunk& chunk, const Column<float>& column, int64_t vector)
{
    finishFloats(chunk, column, chunk.channelOf(vector, kLanes));
}

void finishColumn(const Chunk& chunk, const Column<int32_t>& column, int64_t vector)
{
    const int64_t channel = chunk.channelOf(vector, kLanes);
    switch (chunk.finish->kind) {
    case Finish::Kind::Hybrid: return finishHybrid(chunk, column, channel);
    case Finish::Kind::IntegerInFloat: return finishIntegersInFloat(chunk, column, channel);
    case Finish::Kind::Integer: return finishIntegers(chunk, column, channel);
    default: return storeRows(chunk, channel, [&](int64_t row) TENSORSTEP_INLINE { return load(column.row(row)); });
    }
}

} // namespace tensorstep::kernels::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
