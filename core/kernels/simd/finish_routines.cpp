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

/// Stores `elements(row)` at `channel` of each row.
template <class Elements>
HWY_INLINE void storeRows(const Chunk& chunk, int64_t channel, Elements elements)
{
    using T = hn::TFromV<decltype(elements(0))>;
    const int64_t rows = chunk.rows;
    const int64_t channels = chunk.channels;
    if (channels >= kLanes) {
        const auto put = [&](auto values, int64_t row)
                             TENSORSTEP_INLINE { store(values, reinterpret_cast<T*>(chunk.outputs[row]) + channel); };
        // Each row is a long chain of dependent instructions, so four are under way at once.
        int64_t row = 0;
        for (; row + 4 <= rows; row += 4) {
            const std::array four{elements(row), elements(row + 1), elements(row + 2), elements(row + 3)};
#pragma GCC unroll 4
            for (int i = 0; i < 4; ++i) {
                put(four[i], row + i);
            }
        }
        for (; row < rows; ++row) {
            put(elements(row), row);
        }
        return;
    }
    for (int64_t row = 0; row < rows; ++row) {
        storeFirst(elements(row), channels, reinterpret_cast<T*>(chunk.outputs[row]) + channel);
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

void finishIntegers(const Chunk& chunk, const Column<int32_t>& column, int64_t channel)
{
    const Finish& finish = *chunk.finish;
    const Integers bias = load(&finish.biases[channel]);
    const Integers mantissas = load(&finish.mantissas[channel]);
    const Integers shifts = load(&finish.shifts[channel]);
    const int32_t zeroPoint = finish.zeroPoint;
    const Bounds<int32_t> clamp = finish.clamp;

    // When negative results are clamped away, both roundings go upward, so they merge into one addition that also
    // carries the zero point. The range of shifts keeps that sum within 32 bits.
    const auto merges = hn::And(hn::Lt(shifts, splat(-1)), hn::Gt(shifts, splat(-23)));
    if (clamp.min >= zeroPoint && hn::AllTrue(Full<int32_t>(), merges)) {
        const Integers oddMantissas = oddLanes(mantissas);
        const Integers right = hn::Not(shifts);
        const Integers offset = hn::Shl(splat(2 * zeroPoint + 1), hn::Sub(right, splat(1)));
        storeRows(chunk, channel, [&](int64_t row) TENSORSTEP_INLINE {
            const Integers sums = hn::Add(load(column.row(row)), bias);
            const Integers high = hn::OddEven(bitsAs<int32_t>(evenProducts(oddLanes(sums), oddMantissas)),
                                              oddLanes(bitsAs<int32_t>(evenProducts(sums, mantissas))));
            return lowBytes(
                hn::Min(hn::Max(hn::Shr(hn::Add(high, offset), right), splat(clamp.min)), splat(clamp.max)));
        });
        return;
    }
    const Multipliers multipliers = Multipliers::of(mantissas, shifts, load(&finish.upward[channel]));
    storeRows(chunk, channel, [&](int64_t row) TENSORSTEP_INLINE {
        return lowBytes(placed(multipliers.apply(hn::Add(load(column.row(row)), bias)), zeroPoint, clamp));
    });
}

void finishIntegersInFloat(const Chunk& chunk, const Column<int32_t>& column, int64_t channel)
{
    const Integers bias = load(&chunk.finish->biases[channel]);
    const Floats factors = load(&chunk.finish->factors[channel]);
    const int32_t zeroPoint = chunk.finish->zeroPoint;
    const Bounds<int32_t> clamp = chunk.finish->clamp;
    storeRows(chunk, channel, [&](int64_t row) TENSORSTEP_INLINE {
        return lowBytes(
            placedInFloat(hn::Mul(toFloats(hn::Add(load(column.row(row)), bias)), factors), zeroPoint, clamp));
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
