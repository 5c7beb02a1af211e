#include "core/kernels/simd/element_routines.h"
#include "core/kernels/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/simd/byte_routines.cpp"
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

template <class T>
void add(const QuantizedAdd& rule, Pairs pairs)
{
    const SharedMultiplier left = SharedMultiplier::of(rule.left.multiplier, rule.left.headroom);
    const SharedMultiplier right = SharedMultiplier::of(rule.right.multiplier, rule.right.headroom);
    const SharedMultiplier output = SharedMultiplier::of(rule.output.multiplier);
    combinePairs<T>(pairs, [=](Integers a, Integers b) HWY_ATTR {
        const Integers first = left(hn::Sub(a, splat(rule.left.input.zeroPoint)));
        const Integers second = right(hn::Sub(b, splat(rule.right.input.zeroPoint)));
        return placed(output(rule.sign > 0 ? hn::Add(first, second) : hn::Sub(first, second)), rule.output.zeroPoint,
                      {rule.output.min, rule.output.max});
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
void quantize(Affine output, const float* input, uint8_t* stored, int64_t count)
{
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
    sumPatch<T>(patch, divide, output);
}

template <class T>
void largest(const Patch& patch, Bounds<int32_t> clamp, uint8_t* output)
{
    reducePatch<T>(
        patch, splat(clamp.min), [](Integers most, Integers x) HWY_ATTR { return hn::Max(most, x); },
        [=](Integers most) HWY_ATTR { return hn::Min(most, splat(clamp.max)); }, output);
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
constexpr ByteRoutines kRoutines{add<T>,
                                 multiply<T>,
                                 quantize,
                                 dequantize<T>,
                                 sum<T>,
                                 average<T>,
                                 largest<T>,
                                 std::is_signed_v<T> ? blendFixed<int8_t, Interpolation::FixedPoint> : kBlendUnsigned,
                                 blendFixed<T, Interpolation::Fine>,
                                 locateLargest<T>};

} // namespace

const ByteRoutines* bytes(DataType type)
{
    return type == DataType::Int8 ? &kRoutines<int8_t> : &kRoutines<uint8_t>;
}
#else
const ByteRoutines* bytes(DataType /*type*/)
{
    return nullptr;
}
#endif
} // namespace tensorstep::kernels::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorstep::kernels::simd {

HWY_EXPORT(bytes);

const ByteRoutines* byteRoutines(DataType type)
{
    return HWY_DYNAMIC_DISPATCH(bytes)(type);
}

} // namespace tensorstep::kernels::simd
#endif
