#include "core/kernels/support/fixed_point.h"

#include <array>
#include <bit>
#include <cmath>
#include <numbers>

namespace tensorstep::kernels::fixed {
namespace {

template <class Raw>
constexpr int kFractionBits = std::numeric_limits<Raw>::digits;
template <class Raw>
constexpr Raw kAlmostOne = std::numeric_limits<Raw>::max();

/// A 16-bit constant is the 32-bit one rounded again.
template <class Raw>
constexpr Raw constant(double value, int integerBits = 0)
{
    const double scaled = value * static_cast<double>(int64_t{1} << (31 - integerBits));
    const auto truncated = static_cast<int64_t>(2 * scaled);
    const auto nearest = static_cast<int32_t>(truncated - truncated / 2);
    return static_cast<Raw>(roundingShiftRight(nearest, 31 - kFractionBits<Raw>));
}

/// Sums of raw values wrap around.
template <class Raw>
constexpr Raw wrap(int64_t value)
{
    return static_cast<Raw>(value);
}

/// (a + b) / 2, ties away from zero.
template <class Raw>
constexpr Raw average(Raw a, Raw b)
{
    const int64_t sum = int64_t{a} + b;
    return static_cast<Raw>(sum - sum / 2);
}

/// The powers of two whose exponentials are tabulated: 2^-3 to 2^4.
constexpr int kLeastPower = -3;
constexpr int kGreatestPower = 4;

/// e^−(2^power) as a fraction.
template <class Raw>
Raw decayOver(int power)
{
    static const auto kDecays = [] {
        std::array<Raw, kGreatestPower - kLeastPower + 1> decays{};
        for (int i = 0; i < std::ssize(decays); ++i) {
            decays[i] = constant<Raw>(std::exp(-std::ldexp(1.0, kLeastPower + i)));
        }
        return decays;
    }();
    return kDecays[power - kLeastPower];
}

/// e^x for a fraction in [-1/4, 0), by the Taylor polynomial of degree four around -1/8.
template <class Raw>
Raw expNearZero(Raw x)
{
    const Raw d = wrap<Raw>(x + constant<Raw>(0.125));
    const Raw square = product(d, d);
    const Raw highTerms = wrap<Raw>(timesPowerOfTwo(product(square, square), -2) + product(square, d));
    const Raw curve = timesPowerOfTwo(wrap<Raw>(product(highTerms, constant<Raw>(1.0 / 3)) + square), -1);
    const Raw centre = decayOver<Raw>(-3);
    return saturate<Raw>(int64_t{centre} + product(centre, wrap<Raw>(d + curve)));
}

/// Splits −x into whole quarters and a rest. Each set bit of the quarters contributes one tabulated factor.
template <class Raw>
Raw decay(Raw x, int integerBits)
{
    const int point = kFractionBits<Raw> - integerBits;
    if (x == 0) {
        return kAlmostOne<Raw>;
    }
    if (x < -(int64_t{32} << point)) {
        return 0;
    }
    const int64_t quarter = int64_t{1} << (point - 2);
    const int64_t quarters = (-int64_t{x} - 1) / quarter;
    Raw result = expNearZero(timesPowerOfTwo(static_cast<Raw>(x + quarters * quarter), integerBits));
    for (int power = -2; power <= kGreatestPower; ++power) {
        if ((quarters >> (power + 2) & 1) != 0) {
            result = product(result, decayOver<Raw>(power));
        }
    }
    return result;
}

/// 2 / (1 + x) with two integer bits, for a fraction x ≥ 0: three Newton steps from the best linear estimate.
template <class Raw>
Raw twoOverOnePlus(Raw x)
{
    const Raw divisor = average(x, kAlmostOne<Raw>);
    Raw estimate = wrap<Raw>(constant<Raw>(48.0 / 17, 2) + product(divisor, constant<Raw>(-32.0 / 17, 2)));
    for (int step = 0; step < 3; ++step) {
        const Raw error = wrap<Raw>(constant<Raw>(1, 2) - product(divisor, estimate));
        estimate = wrap<Raw>(estimate + timesPowerOfTwo(product(estimate, error), 2));
    }
    return estimate;
}

template <class Raw>
Raw oneOverOnePlus(Raw x)
{
    return timesPowerOfTwo(twoOverOnePlus(x), 1);
}

template <class Raw>
Raw negativeMagnitude(Raw x)
{
    return x < 0 ? x : static_cast<Raw>(-x);
}

template <class Raw>
Raw logisticOf(Raw x, int integerBits)
{
    if (x == 0) {
        return constant<Raw>(0.5);
    }
    const Raw upperHalf = oneOverOnePlus(decay(negativeMagnitude(x), integerBits));
    return x > 0 ? upperHalf : wrap<Raw>(kAlmostOne<Raw> - upperHalf);
}

/// tanh |x| = 2 / (1 + e^−2|x|) − 1. One more integer bit doubles x.
template <class Raw>
Raw tanhOf(Raw x, int integerBits)
{
    if (x == 0) {
        return 0;
    }
    const Raw onePlusTanh = twoOverOnePlus(decay(negativeMagnitude(x), integerBits + 1));
    const Raw magnitude = timesPowerOfTwo(wrap<Raw>(onePlusTanh - constant<Raw>(1, 2)), 2);
    return x > 0 ? magnitude : wrap<Raw>(-int64_t{magnitude});
}

constexpr int32_t kRootOfHalf = constant<int32_t>(std::numbers::sqrt2 / 2);

int headroomOf(int32_t positive)
{
    return std::countl_zero(static_cast<uint32_t>(positive)) - 1;
}

/// ln(r × 2^¼) with `integerBits`, for a fraction r in [√½, 1), as a ratio of polynomials around 2^−¼.
int32_t logNearOne(int32_t r, int integerBits)
{
    const double root = std::sqrt(std::numbers::sqrt2);
    const auto fraction = [](double value) { return constant<int32_t>(value); };
    const int32_t centre = fraction(1 / root);
    const int32_t d = 2 * (r - centre);
    const int32_t square = product(d, d);
    const int32_t numerator = product(d, r) + product(product(d, square), fraction(root * 11 / 240));
    const int32_t series = fraction(2 / root - root) + d + product(fraction(root / 20), square);
    const int32_t denominatorOverOne = product(average(r, centre), series) + product(fraction(root / 4), d);
    return product(timesPowerOfTwo(numerator, -integerBits), oneOverOnePlus(denominatorOverOne));
}

} // namespace

int32_t expOfNegative(int32_t x, int integerBits)
{
    return decay(x, integerBits);
}

int16_t logistic(int16_t x, int integerBits)
{
    return logisticOf(x, integerBits);
}

int32_t logistic(int32_t x, int integerBits)
{
    return logisticOf(x, integerBits);
}

int16_t tanh(int16_t x, int integerBits)
{
    return tanhOf(x, integerBits);
}

int32_t tanh(int32_t x, int integerBits)
{
    return tanhOf(x, integerBits);
}

// Writes x as r × 2^(k/2) with r in [√½, 1). An odd and an even k are both tried; the wrong one saturates r.
int32_t logarithm(int32_t x, int integerBits, int resultIntegerBits)
{
    const int oddHeadroom = headroomOf(x);
    const int evenHeadroom = headroomOf(product(x, kRootOfHalf));
    const int32_t r = std::min(timesPowerOfTwo(product(timesPowerOfTwo(x, oddHeadroom), kRootOfHalf), 1),
                               timesPowerOfTwo(x, evenHeadroom));
    const int quarterOctaves = std::max(4 * (integerBits - oddHeadroom) - 3, 4 * (integerBits - evenHeadroom) - 1);

    const int workingBits = resultIntegerBits + 1;
    const int32_t octaves = timesPowerOfTwo<int32_t>(quarterOctaves, 29 - workingBits);
    return timesPowerOfTwo(product(octaves, constant<int32_t>(std::numbers::ln2)) + logNearOne(r, workingBits), 1);
}

Multiplier reciprocal(int64_t x, int integerBits)
{
    const int leadingZeros = std::countl_zero(static_cast<uint64_t>(x));
    // x = (1 + fraction) × 2^exponent
    const auto fraction = static_cast<int32_t>(static_cast<uint64_t>(x) << leadingZeros << 1 >> 33);
    const int exponent = integerBits + 32 - leadingZeros;
    return {oneOverOnePlus(fraction), -exponent};
}

Multiplier inverseSquareRoot(int64_t x)
{
    if (x <= 1) {
        return {kAlmostOne<int32_t>, 0};
    }
    // Powers of four bring x into [2^27, 2^29), which is [1/4, 1) once halved and read with three integer bits.
    const int fours = (static_cast<int>(std::bit_width(static_cast<uint64_t>(x))) - 28) >> 1;
    const auto normalized = static_cast<int32_t>(fours >= 0 ? x >> 2 * fours : x << -2 * fours);
    const int32_t half = timesPowerOfTwo(normalized >> 1, -1);

    int32_t estimate = constant<int32_t>(1, 3);
    for (int step = 0; step < 5; ++step) {
        const int32_t cube = timesPowerOfTwo(product(product(estimate, estimate), estimate), 6);
        estimate = timesPowerOfTwo(product(constant<int32_t>(1.5, 3), estimate) - product(half, cube), 3);
    }
    const int shift = -11 - fours;
    return {product(estimate, kRootOfHalf) << std::max(shift, 0), std::min(shift, 0)};
}

} // namespace tensorstep::kernels::fixed
