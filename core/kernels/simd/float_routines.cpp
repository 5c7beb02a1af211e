#include "core/kernels/simd/element_routines.h"
#include "core/kernels/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/simd/float_routines.cpp"
#include <hwy/foreach_target.h> // NOLINT(bugprone-suspicious-include)

// After foreach_target.h.
#include "core/kernels/simd/loops-inl.h"

#include <numbers>

HWY_BEFORE_NAMESPACE();
namespace tensorstep::kernels::simd::HWY_NAMESPACE {
#if TENSORSTEP_HAS_VECTORS
namespace {

void combine(Op op, Pairs pairs, Bounds<float> clamp)
{
    const auto with = [&](auto operation) HWY_ATTR {
        combinePairs<float>(pairs, [=](Floats a, Floats b) HWY_ATTR { return clamped(operation(a, b), clamp); });
    };
    switch (op) {
    case Op::Add: return with([](Floats a, Floats b) HWY_ATTR { return hn::Add(a, b); });
    case Op::Sub: return with([](Floats a, Floats b) HWY_ATTR { return hn::Sub(a, b); });
    case Op::Mul: return with([](Floats a, Floats b) HWY_ATTR { return hn::Mul(a, b); });
    case Op::Div: return with([](Floats a, Floats b) HWY_ATTR { return hn::Div(a, b); });
    case Op::Maximum: return with([](Floats a, Floats b) HWY_ATTR { return atLeast(b, a); });
    case Op::Minimum: return with([](Floats a, Floats b) HWY_ATTR { return atMost(b, a); });
    case Op::Prelu:
        return with([](Floats a, Floats b)
                        HWY_ATTR { return hn::IfThenElse(hn::Ge(a, splat(0.0F)), a, hn::Mul(a, b)); });
    default: return with([](Floats a, Floats b) HWY_ATTR { return hn::Mul(hn::Sub(a, b), hn::Sub(a, b)); });
    }
}

/// Coefficients go from the highest power down.
template <size_t Count>
HWY_INLINE Floats polynomial(Floats x, const std::array<float, Count>& coefficients)
{
    Floats sum = splat(coefficients[0]);
#pragma GCC unroll 16
    for (size_t i = 1; i < Count; ++i) {
        sum = hn::MulAdd(sum, x, splat(coefficients[i]));
    }
    return sum;
}

/// 2^(x − 127), for x in [1, 254].
HWY_INLINE Floats withExponent(Integers biased)
{
    return bitsAs<float>(hn::ShiftLeft<23>(biased));
}

/// e^x as 2^n × e^r with |r| ≤ ln 2 / 2. Highway's own gives neither infinity nor NaN, which a debugger must show.
HWY_INLINE Floats exponential(Floats x)
{
    // ln 2 in two parts, the first so short that its product with n is exact.
    constexpr float kLn2High = 0x1.63p-1F;
    constexpr auto kLn2Low = static_cast<float>(std::numbers::ln2 - kLn2High);
    constexpr std::array kSeries{1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F};
    // Results that round to 0 are not computed, because making denormals is slow on some processors.
    const auto vanishes = hn::Lt(x, splat(-104.0F));
    x = atMost(hn::IfThenZeroElse(vanishes, x), splat(89.0F));
    const Floats rounded = hn::MulAdd(x, splat(std::numbers::log2e_v<float>), splat(kRounder));
    const Floats n = hn::Sub(rounded, splat(kRounder));
    const Floats r = hn::NegMulAdd(n, splat(kLn2Low), hn::NegMulAdd(n, splat(kLn2High), x));
    // Two factors reach past both ends of the normal range.
    const Integers both = hn::Sub(bitsAs<int32_t>(rounded), splat(std::bit_cast<int32_t>(kRounder) - 2 * 127));
    const Integers half = hn::ShiftRight<1>(both);
    return hn::IfThenZeroElse(
        vanishes, hn::Mul(hn::Mul(polynomial(r, kSeries), withExponent(half)), withExponent(hn::Sub(both, half))));
}

HWY_INLINE Floats logistic(Floats x)
{
    const Floats tail = exponential(hn::Neg(hn::Abs(x)));
    return hn::Div(hn::IfThenElse(hn::Lt(x, splat(0.0F)), tail, splat(1.0F)), hn::Add(tail, splat(1.0F)));
}

HWY_INLINE Floats hyperbolicTangent(Floats x)
{
    // Near 0 the quotient would cancel, so the series takes over.
    constexpr std::array kSeries{62.0F / 2835, -17.0F / 315, 2.0F / 15, -1.0F / 3, 1.0F};
    const Floats tail = exponential(hn::Mul(hn::Abs(x), splat(-2.0F)));
    const Floats far = hn::CopySign(hn::Div(hn::Sub(splat(1.0F), tail), hn::Add(splat(1.0F), tail)), x);
    return hn::IfThenElse(hn::Lt(hn::Abs(x), splat(0.3F)), hn::Mul(x, polynomial(hn::Mul(x, x), kSeries)), far);
}

/// x × Φ(x), by the classic Chebyshev fit of erfc(z) as t × e^(p(t) − z²) with t = 1 / (1 + z / 2).
HWY_INLINE Floats gelu(Floats x)
{
    constexpr std::array kFit{0.17087277F,  -0.82215223F, 1.48851587F, -1.13520398F, 0.27886807F,
                              -0.18628806F, 0.09678418F,  0.37409196F, 1.00002368F,  -1.26551223F};
    const Floats z = hn::Mul(hn::Abs(x), splat(std::numbers::sqrt2_v<float> / 2));
    const Floats t = hn::Div(splat(1.0F), hn::MulAdd(z, splat(0.5F), splat(1.0F)));
    const Floats tail = hn::Mul(hn::Mul(t, splat(0.5F)), exponential(hn::NegMulAdd(z, z, polynomial(t, kFit))));
    return hn::Mul(x, hn::IfThenElse(hn::Lt(x, splat(0.0F)), tail, hn::Sub(splat(1.0F), tail)));
}

/// (1 + tanh y) / 2 is the logistic function of 2y.
HWY_INLINE Floats approximateGelu(Floats x)
{
    constexpr auto kFactor = static_cast<float>(2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi);
    return hn::Mul(x, logistic(hn::Mul(x, hn::MulAdd(hn::Mul(x, x), splat(0.044715F * kFactor), splat(kFactor)))));
}

void map(Curve curve, const float* input, float* output, int64_t count)
{
    const auto with = [&](auto function) HWY_ATTR {
        forVectors(count,
                   [=](int64_t i, auto access) HWY_ATTR { access.put(function(access.get(input + i)), output + i); });
    };
    switch (curve.kind) {
    case Curve::Kind::Clamp: return with([=](Floats x) HWY_ATTR { return clamped(x, curve.clamp); });
    case Curve::Kind::ClampNan:
        return with([=](Floats x) HWY_ATTR {
            return hn::IfThenElse(hn::Eq(x, x), clamped(x, curve.clamp), splat(curve.clamp.min));
        });
    case Curve::Kind::Leaky:
        return with([=](Floats x)
                        HWY_ATTR { return hn::IfThenElse(hn::Gt(x, splat(0.0F)), x, hn::Mul(x, splat(curve.slope))); });
    case Curve::Kind::HardSwish:
        return with([](Floats x) HWY_ATTR {
            return hn::Div(hn::Mul(x, clamped(hn::Add(x, splat(3.0F)), {0, 6})), splat(6.0F));
        });
    case Curve::Kind::Logistic: return with([](Floats x) HWY_ATTR { return logistic(x); });
    case Curve::Kind::Tanh: return with([](Floats x) HWY_ATTR { return hyperbolicTangent(x); });
    case Curve::Kind::Gelu: return with([](Floats x) HWY_ATTR { return gelu(x); });
    case Curve::Kind::ApproximateGelu: return with([](Floats x) HWY_ATTR { return approximateGelu(x); });
    case Curve::Kind::Exp: return with([](Floats x) HWY_ATTR { return exponential(x); });
    case Curve::Kind::Sqrt: return with([](Floats x) HWY_ATTR { return hn::Sqrt(x); });
    case Curve::Kind::Rsqrt: return with([](Floats x) HWY_ATTR { return hn::Div(splat(1.0F), hn::Sqrt(x)); });
    case Curve::Kind::Square: return with([](Floats x) HWY_ATTR { return hn::Mul(x, x); });
    }
}

float total(const float* input, int64_t count)
{
    Floats even = splat(0.0F);
    Floats odd = even;
    int64_t i = 0;
    for (; i + 2 * kLanes <= count; i += 2 * kLanes) {
        even = hn::Add(even, load(input + i));
        odd = hn::Add(odd, load(input + i + kLanes));
    }
    float sum = hn::GetLane(hn::SumOfLanes(Full<float>(), hn::Add(even, odd)));
    for (; i < count; ++i) {
        sum += input[i];
    }
    return sum;
}

void softmax(const float* input, float* output, int64_t count, float beta)
{
    float largest = std::numeric_limits<float>::lowest();
    const int64_t whole = count / kLanes * kLanes;
    Floats largests = splat(largest);
    for (int64_t i = 0; i < whole; i += kLanes) {
        largests = atLeast(largests, load(input + i));
    }
    largest = hn::GetLane(hn::MaxOfLanes(Full<float>(), largests));
    for (int64_t i = whole; i < count; ++i) {
        largest = std::max(largest, input[i]);
    }
    forVectors(count, [=](int64_t i, auto access) HWY_ATTR {
        access.put(exponential(hn::Mul(hn::Sub(access.get(input + i), splat(largest)), splat(beta))), output + i);
    });
    const float share = 1 / total(output, count);
    for (int64_t i = 0; i < whole; i += kLanes) {
        store(hn::Mul(load(output + i), splat(share)), output + i);
    }
    for (int64_t i = whole; i < count; ++i) {
        output[i] *= share;
    }
}

void average(const Patch& patch, Bounds<float> clamp, uint8_t* output)
{
    const auto pixels = static_cast<float>(patch.rows * patch.columns);
    reducePatch<float>(
        patch, splat(0.0F), [](Floats sum, Floats x) HWY_ATTR { return hn::Add(sum, x); },
        [=](Floats sum) HWY_ATTR { return clamped(hn::Div(sum, splat(pixels)), clamp); },
        reinterpret_cast<float*>(output));
}

void largest(const Patch& patch, Bounds<float> clamp, uint8_t* output)
{
    reducePatch<float>(
        patch, splat(std::numeric_limits<float>::lowest()),
        [](Floats most, Floats x) HWY_ATTR { return atLeast(most, x); },
        [=](Floats most) HWY_ATTR { return clamped(most, clamp); }, reinterpret_cast<float*>(output));
}

void blend(const BlendedRow& row)
{
    blendRow<float>(row, [y = row.share](float x, auto... corners) HWY_ATTR { return blended(y, x, corners...); });
}

int32_t locateLargest(const uint8_t* line, int32_t length)
{
    const auto* values = reinterpret_cast<const float*>(line);
    return locateLargestOf(values[0], length, [=](int32_t i) TENSORSTEP_INLINE { return load(values + i); });
}

/// In squares of four, which is a width that every instruction set shuffles cheaply.
void transpose(const float* source, int64_t sourceStep, float* target, int64_t targetStep, int64_t rows,
               int64_t columns)
{
    const hn::FixedTag<float, 4> four;
    for (int64_t left = 0; left < columns; left += 4) {
        const int64_t column = std::min(left, columns - 4);
        for (int64_t top = 0; top < rows; top += 4) {
            const int64_t row = std::min(top, rows - 4);
            const auto line = [&](int64_t i) TENSORSTEP_INLINE {
                return hn::LoadU(four, source + (row + i) * sourceStep + column);
            };
            const auto evenLow = hn::InterleaveLower(four, line(0), line(2));
            const auto evenHigh = hn::InterleaveUpper(four, line(0), line(2));
            const auto oddLow = hn::InterleaveLower(four, line(1), line(3));
            const auto oddHigh = hn::InterleaveUpper(four, line(1), line(3));
            float* corner = target + column * targetStep + row;
            store(hn::InterleaveLower(four, evenLow, oddLow), corner);
            store(hn::InterleaveUpper(four, evenLow, oddLow), corner + targetStep);
            store(hn::InterleaveLower(four, evenHigh, oddHigh), corner + 2 * targetStep);
            store(hn::InterleaveUpper(four, evenHigh, oddHigh), corner + 3 * targetStep);
        }
    }
}

} // namespace

const FloatRoutines* floats()
{
    static constexpr FloatRoutines kRoutines{combine, map,   softmax,       total,    average,
                                             largest, blend, locateLargest, transpose};
    return &kRoutines;
}
#else
const FloatRoutines* floats()
{
    return nullptr;
}
#endif
} // namespace tensorstep::kernels::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorstep::kernels::simd {

HWY_EXPORT(floats);

const FloatRoutines* floatRoutines()
{
    return HWY_DYNAMIC_DISPATCH(floats)();
}

} // namespace tensorstep::kernels::simd
#endif
