#include "core/kernels/simd/element_routines.h"
#include "core/kernels/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/simd/integer_routines.cpp"
#include <hwy/foreach_target.h> // NOLINT(bugprone-suspicious-include)

// After foreach_target.h.
#include "core/kernels/simd/loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorstep::kernels::simd::HWY_NAMESPACE {
#if TENSORSTEP_HAS_VECTORS
namespace {

/// One Multiplier in every lane, for values below 2^30 even when shifted left, whose rounding cannot overflow.
struct SharedMultiplier {
    Integers mantissa;
    Integers half;
    /// All ones if negative ties need moving away from zero.
    Integers rounds;
    int leftShift;
    int rightShift;

    HWY_INLINE static SharedMultiplier of(Multiplier multiplier, int headroom = 0)
    {
        const int right = std::max(-multiplier.shift, 0);
        return {splat(multiplier.mantissa), splat(static_cast<int32_t>(int64_t{1} << right >> 1)),
                splat(right > 0 ? -1 : 0), std::max(multiplier.shift, 0) + headroom, right};
    }

    HWY_INLINE Integers operator()(Integers values) const
    {
        const Integers high = doublingHighProducts(hn::ShiftLeftSame(values, leftShift), mantissa, mantissa);
        const Integers negative = hn::And(hn::VecFromMask(Full<int32_t>(), hn::Lt(high, splat(0))), rounds);
        return hn::ShiftRightSame(hn::Add(hn::Add(high, half), negative), rightShift);
    }
};

/// A sum in float, which rounds as the rule does unless it is within `doubt` of a tie.
struct Estimate {
    float left;
    float right;
    float doubt;

    static Estimate of(const QuantizedAdd& rule, double span)
    {
        // std::ldexp would take longer than a short run.
        const auto twoTo = [](int exponent) { return std::bit_cast<double>(int64_t{1023 + exponent} << 52); };
        const auto real = [&](Multiplier multiplier) { return multiplier.mantissa * twoTo(multiplier.shift - 31); };
        const double output = real(rule.output.multiplier);
        const double left = real(rule.left.multiplier) * twoTo(rule.left.headroom) * output;
        const double right = real(rule.right.multiplier) * twoTo(rule.right.headroom) * output;
        // Each aligned input is off by at most 1, the output's first rounding by half of its last place, and the
        // floats by three roundings of 2^-24.
        const double doubt = 2 * output + twoTo(rule.output.multiplier.shift - 1) + (left + right) * span * 0x1p-22;
        return {static_cast<float>(left), static_cast<float>(rule.sign * right), static_cast<float>(doubt + 0x1p-24)};
    }
};

template <class T>
void add(const QuantizedAdd& rule, Pairs pairs)
{
    const SharedMultiplier left = SharedMultiplier::of(rule.left.multiplier, rule.left.headroom);
    const SharedMultiplier right = SharedMultiplier::of(rule.right.multiplier, rule.right.headroom);
    const SharedMultiplier output = SharedMultiplier::of(rule.output.multiplier);
    const Estimate estimate = Estimate::of(rule, sizeof(T) == 1 ? 255 : 32768);
    const Integers leftZero = splat(rule.left.input.zeroPoint);
    const Integers rightZero = splat(rule.right.input.zeroPoint);
    const Requantizer stored = rule.output;
    combinePairs<T>(pairs, [&](Integers a, Integers b) TENSORSTEP_INLINE {
        a = hn::Sub(a, leftZero);
        b = hn::Sub(b, rightZero);
        const Floats sum = hn::MulAdd(toFloats(a), splat(estimate.left), hn::Mul(toFloats(b), splat(estimate.right)));
        const Floats rounded = hn::Add(sum, splat(kRounder));
        const Floats miss = hn::Abs(hn::Sub(sum, hn::Sub(rounded, splat(kRounder))));
        Integers steps = hn::Sub(bitsAs<int32_t>(rounded), bitsAs<int32_t>(splat(kRounder)));
        if (!hn::AllTrue(Full<float>(), hn::Lt(miss, splat(0.5F - estimate.doubt)))) [[unlikely]] {
            steps = output(rule.sign > 0 ? hn::Add(left(a), right(b)) : hn::Sub(left(a), right(b)));
        }
        return placed(steps, stored.zeroPoint, {stored.min, stored.max});
    });
}

template <class T>
void multiply(const QuantizedMul& rule, Pairs pairs)
{
    const SharedMultiplier output = SharedMultiplier::of(rule.output.multiplier);
    combinePairs<T>(pairs, [=](Integers a, Integers b) HWY_ATTR {
        const Integers product =
            hn::Mul(hn::Sub(a, splat(rule.left.zeroPoint)), hn::Sub(b, splat(rule.right.zeroPoint)));
        const Bounds<int32_t> clamp{rule.output.min, rule.output.max};
        return rule.output.rounding == Rounding::Float
                   ? placedInFloat(hn::Mul(toFloats(product), splat(rule.output.factor)), rule.output.zeroPoint, clamp)
                   : placed(output(product), rule.output.zeroPoint, clamp);
    });
}

HWY_INLINE Integers within(Integers values, Bounds<int32_t> bounds)
{
    return hn::Min(hn::Max(values, splat(bounds.min)), splat(bounds.max));
}

/// Steps that int32 cannot hold become its lowest value and wrap around, as in the reference.
template <class T>
void quantize(Affine output, const float* input, uint8_t* bytes, int64_t count)
{
    auto* stored = reinterpret_cast<T*>(bytes);
    if (output.numerics == Numerics::Xnnpack) {
        forVectors(count, [=](int64_t i, auto access) HWY_ATTR {
            const Floats steps = hn::Mul(access.get(input + i), splat(1 / output.scale));
            access.put(placedInFloat(steps, output.zeroPoint, output.range), stored + i);
        });
        return;
    }
    forVectors(count, [=](int64_t i, auto access) HWY_ATTR {
        const Floats steps = hn::Div(access.get(input + i), splat(output.scale));
        const Floats held = hn::IfThenElse(hn::Lt(hn::Abs(steps), splat(0x1p31F)), steps, splat(-0x1p31F));
        access.put(within(hn::Add(roundedAway(held), splat(output.zeroPoint)), output.range), stored + i);
    });
}

template <class T>
void dequantize(Affine input, const uint8_t* stored, float* output, int64_t count)
{
    forVectors(count, [=](int64_t i, auto access) HWY_ATTR {
        const Integers centred = hn::Sub(access.get(reinterpret_cast<const T*>(stored) + i), splat(input.zeroPoint));
        access.put(hn::Mul(toFloats(centred), splat(input.scale)), output + i);
    });
}

template <class T, class Finish, class Out>
HWY_INLINE void sumPatch(const Patch& patch, Finish finish, Out* output)
{
    reducePatch<T>(patch, splat(0), [](Integers sum, Integers x) HWY_ATTR { return hn::Add(sum, x); }, finish, output);
}

template <class T>
void sum(const Patch& patch, int32_t* sums)
{
    sumPatch<T>(patch, [](Integers total) HWY_ATTR { return total; }, sums);
}

template <class T>
void average(const Patch& patch, Bounds<int32_t> clamp, uint8_t* output)
{
    const int64_t pixels = patch.rows * patch.columns;
    const int64_t half = pixels / 2;
    const auto divide = [=](Integers total) HWY_ATTR {
        const Floats sum = toFloats(total);
        const Floats moved = hn::Add(sum, hn::CopySignToAbs(splat(static_cast<float>(half)), sum));
        return within(toIntegers(hn::Div(moved, splat(static_cast<float>(pixels)))), clamp);
    };
    sumPatch<T>(patch, divide, reinterpret_cast<T*>(output));
}

template <class T>
void largest(const Patch& patch, Bounds<int32_t> clamp, uint8_t* output)
{
    reducePatch<T>(
        patch, splat(clamp.min), [](Integers most, Integers x) HWY_ATTR { return hn::Max(most, x); },
        [=](Integers most) HWY_ATTR { return hn::Min(most, splat(clamp.max)); }, reinterpret_cast<T*>(output));
}

void blendUnsigned(const BlendedRow& row)
{
    blendRow<uint8_t>(row, [y = row.share](float x, auto... corners) HWY_ATTR {
        return toIntegers(clamped(hn::Add(blended(y, x, toFloats(corners)...), splat(0.5F)), {0, 255}));
    });
}

constexpr auto kBlendUnsigned = HWY_NATIVE_FMA != 0 ? blendUnsigned : nullptr;

/// The sum is exact, so it can be taken one axis at a time. The first axis fits in a float.
template <class T, Interpolation Kind>
void blendFixed(const BlendedRow& row)
{
    constexpr bool kFine = Kind == Interpolation::Fine;
    constexpr int kBits = std::countr_zero<uint64_t>(kFine ? ResampledAxis::kFineOne : ResampledAxis::kOne);
    const auto between = [y = row.share](Integers lower, Integers upper) HWY_ATTR {
        return toIntegers(hn::MulAdd(toFloats(hn::Sub(upper, lower)), splat(y), toFloats(hn::ShiftLeft<kBits>(lower))));
    };
    blendRow<T>(row, [=](float x, Integers lowerLeft, Integers upperLeft, Integers lowerRight,
                         Integers upperRight) HWY_ATTR {
        const Integers left = between(lowerLeft, upperLeft);
        const Integers rise = hn::Mul(hn::Sub(between(lowerRight, upperRight), left), splat(static_cast<int32_t>(x)));
        const Integers sum = hn::Add(hn::ShiftLeft<kBits>(left), rise);
        return hn::ShiftRight<2 * kBits>(
            hn::Add(hn::Add(sum, splat(1 << (2 * kBits - 1))), kFine ? splat(0) : hn::BroadcastSignBit(sum)));
    });
}

template <class T>
int32_t locateLargest(const uint8_t* line, int32_t length)
{
    const auto* values = reinterpret_cast<const T*>(line);
    return locateLargestOf(values[0], length,
                           [=](int32_t i) TENSORSTEP_INLINE { return toFloats(loadWidened<int32_t>(values + i)); });
}

template <class T>
constexpr IntegerRoutines kRoutines{add<T>,
                                    multiply<T>,
                                    quantize<T>,
                                    dequantize<T>,
                                    sum<T>,
                                    average<T>,
                                    largest<T>,
                                    std::is_signed_v<T> ? blendFixed<int8_t, Interpolation::FixedPoint>
                                                        : kBlendUnsigned,
                                    blendFixed<T, Interpolation::Fine>,
                                    locateLargest<T>};

} // namespace

const IntegerRoutines* integers(DataType type)
{
    static constexpr IntegerRoutines kInt16{add<int16_t>, multiply<int16_t>, quantize<int16_t>, dequantize<int16_t>,
                                            sum<int16_t>, average<int16_t>,  largest<int16_t>};
    return type == DataType::Int16 ? &kInt16 : type == DataType::Int8 ? &kRoutines<int8_t> : &kRoutines<uint8_t>;
}
#else
const IntegerRoutines* integers(DataType /*type*/)
{
    return nullptr;
}
#endif
} // namespace tensorstep::kernels::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorstep::kernels::simd {

HWY_EXPORT(integers);

const IntegerRoutines* integerRoutines(DataType type)
{
    return HWY_DYNAMIC_DISPATCH(integers)(type);
}

} // namespace tensorstep::kernels::simd
#endif
