// Vector types and arithmetic for the routines. Highway includes this once for each instruction set.

#if defined(TENSORSTEP_VECTORS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSORSTEP_VECTORS_INL
#undef TENSORSTEP_VECTORS_INL
#else
#define TENSORSTEP_VECTORS_INL
#endif

#include "core/kernels/simd/lanes.h"
#include "core/kernels/simd/targets.h"
#include "core/kernels/support/fused_activation.h"

#include <hwy/highway.h>

#include <array>
#include <cstring>

/// For a lambda in an inner loop.
#define TENSORSTEP_INLINE HWY_ATTR __attribute__((always_inline))

#undef TENSORSTEP_HAS_VECTORS
#define TENSORSTEP_HAS_VECTORS (HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128)
#if TENSORSTEP_HAS_VECTORS

HWY_BEFORE_NAMESPACE();
namespace tensorstep::kernels::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Full = hn::ScalableTag<T>;
/// As many lanes of `T` as a vector has words.
template <class T>
using PerWord = hn::Rebind<T, Full<int32_t>>;
using Floats = hn::Vec<Full<float>>;
using Integers = hn::Vec<Full<int32_t>>;
using Shorts = hn::Vec<Full<int16_t>>;

/// Added to a float below 2^22, this leaves the nearest integer in the low bits.
constexpr float kRounder = 0x1.8p23F;

constexpr int64_t kLanes = hn::MaxLanes(Full<float>());
static_assert(kLanes <= kMostLanes);

template <class T>
HWY_INLINE auto splat(T value)
{
    return hn::Set(Full<T>(), value);
}

template <class T>
HWY_INLINE auto load(const T* source)
{
    return hn::LoadU(Full<T>(), source);
}

template <class Vector, class T>
HWY_INLINE void store(Vector vector, T* target)
{
    hn::StoreU(vector, hn::DFromV<Vector>(), target);
}

/// Whether the first lanes of a vector can be loaded or stored as quickly as all of them.
constexpr bool kHasMasks = HWY_MEM_OPS_MIGHT_FAULT == 0;

/// The other lanes are 0.
template <class Tag, class T>
HWY_INLINE auto loadFirst(Tag tag, int64_t count, const T* source)
{
    if constexpr (kHasMasks) {
        return hn::MaskedLoad(hn::FirstN(tag, count), tag, source);
    } else {
        std::array<T, hn::MaxLanes(tag)> all{};
        std::memcpy(all.data(), source, count * sizeof(T));
        return hn::LoadU(tag, all.data());
    }
}

template <class Vector, class T>
HWY_INLINE void storeFirst(Vector vector, int64_t count, T* target)
{
    const hn::DFromV<Vector> tag;
    if constexpr (kHasMasks) {
        hn::BlendedStore(vector, hn::FirstN(tag, count), tag, target);
    } else {
        std::array<T, hn::MaxLanes(tag)> all;
        store(vector, all.data());
        std::memcpy(target, all.data(), count * sizeof(T));
    }
}

template <class T, class Vector>
HWY_INLINE auto bitsAs(Vector vector)
{
    return hn::BitCast(Full<T>(), vector);
}

/// One vector of `To` from narrower integers.
template <class To, class From>
HWY_INLINE auto loadWidened(const From* source)
{
    return hn::PromoteTo(Full<To>(), hn::LoadU(hn::Rebind<From, Full<To>>(), source));
}

HWY_INLINE auto lowBytes(Integers values)
{
    return hn::TruncateTo(PerWord<uint8_t>(), bitsAs<uint32_t>(values));
}

HWY_INLINE Floats toFloats(Integers values)
{
    return hn::ConvertTo(Full<float>(), values);
}

/// Toward zero. The values must fit.
HWY_INLINE Integers toIntegers(Floats values)
{
    return hn::ConvertTo(Full<int32_t>(), values);
}

/// Ties go away from zero. The values must fit.
HWY_INLINE Integers roundedAway(Floats values)
{
    // Exactly a half would carry the largest float below it up to 1.
    return toIntegers(hn::Add(values, hn::CopySignToAbs(splat(0x1.fffffep-2F), values)));
}

/// `value` when either is NaN, as std::max(value, bound).
HWY_INLINE Floats atLeast(Floats value, Floats bound)
{
#if HWY_ARCH_X86
    return hn::Max(bound, value);
#else
    return hn::IfThenElse(hn::Lt(value, bound), bound, value);
#endif
}

HWY_INLINE Floats atMost(Floats value, Floats bound)
{
#if HWY_ARCH_X86
    return hn::Min(bound, value);
#else
    return hn::IfThenElse(hn::Gt(value, bound), bound, value);
#endif
}

/// As Bounds<float>: NaN passes through.
HWY_INLINE Floats clamped(Floats value, Bounds<float> bounds)
{
    return atMost(atLeast(value, splat(bounds.min)), splat(bounds.max));
}

/// a × b + 2^30 in 64 bits, for the even lanes.
HWY_INLINE auto evenProducts(Integers a, Integers b)
{
    return bitsAs<uint64_t>(hn::Add(hn::MulEven(a, b), splat(int64_t{1} << 30)));
}

/// Moves each odd lane to the even one before it.
HWY_INLINE Integers oddLanes(Integers values)
{
    return hn::DupOdd(values);
}

/// As `doublingHighProduct`, for a factor that is not negative.
HWY_INLINE Integers doublingHighProducts(Integers values, Integers factors, Integers oddFactors)
{
    const auto odd = evenProducts(oddLanes(values), oddFactors);
    return hn::OddEven(bitsAs<int32_t>(hn::Add(odd, odd)),
                       bitsAs<int32_t>(hn::ShiftRight<31>(evenProducts(values, factors))));
}

/// A Multiplier in each lane. No mantissa is negative.
struct Multipliers {
    Integers mantissas;
    Integers oddMantissas;
    Integers leftShifts;
    Integers rightShifts;
    Integers remainderMasks;
    /// All ones where the shift's ties go upward even for negative values.
    Integers upward;

    HWY_INLINE static Multipliers of(Integers mantissas, Integers shifts, Integers upward)
    {
        const Integers right = hn::Max(hn::Neg(shifts), splat(0));
        return {mantissas, oddLanes(mantissas), hn::Max(shifts, splat(0)), right, hn::Not(hn::Shl(splat(-1), right)),
                upward};
    }

    HWY_INLINE Integers apply(Integers values) const
    {
        const Integers high = doublingHighProducts(hn::Shl(values, leftShifts), mantissas, oddMantissas);
        const Integers tie = hn::Sub(hn::ShiftRight<1>(remainderMasks), hn::AndNot(upward, hn::BroadcastSignBit(high)));
        const auto roundsUp = hn::Gt(hn::And(high, remainderMasks), tie);
        return hn::Sub(hn::Shr(high, rightShifts), hn::VecFromMask(Full<int32_t>(), roundsUp));
    }
};

/// Adds the zero point to scaled values, and clamps them.
HWY_INLINE Integers placed(Integers scaled, int32_t zeroPoint, Bounds<int32_t> clamp)
{
    return hn::Add(hn::Min(hn::Max(scaled, splat(clamp.min - zeroPoint)), splat(clamp.max - zeroPoint)),
                   splat(zeroPoint));
}

/// The same for steps that are still floats, which round with ties to even. NaN gives the highest value.
HWY_INLINE Integers placedInFloat(Floats steps, int32_t zeroPoint, Bounds<int32_t> clamp)
{
    const Floats highest = splat(static_cast<float>(clamp.max - zeroPoint));
    const Floats held = hn::IfThenElse(hn::Lt(steps, highest), steps, highest);
    return hn::Add(hn::NearestInt(hn::Max(held, splat(static_cast<float>(clamp.min - zeroPoint)))), splat(zeroPoint));
}

} // namespace tensorstep::kernels::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
#endif
