#include "core/analysis/statistics/pair_sums.h"

#include "core/kernels/simd/targets.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/analysis/statistics/pair_sums.cpp"
#include <hwy/foreach_target.h> // NOLINT(bugprone-suspicious-include)

// After foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tensorstep::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Doubles = hn::ScalableTag<double>;

HWY_INLINE hn::Vec<Doubles> loadAsDoubles(const double* values)
{
    return hn::LoadU(Doubles(), values);
}

HWY_INLINE hn::Vec<Doubles> loadAsDoubles(const float* values)
{
    return hn::PromoteTo(Doubles(), hn::LoadU(hn::Rebind<float, Doubles>(), values));
}

template <class T>
HWY_INLINE size_t addVectors(Difference& sums, const T* first, const T* second, size_t count)
{
    const Doubles d;
    auto energyA = hn::Zero(d);
    auto energyB = energyA;
    auto product = energyA;
    auto errorEnergy = energyA;
    auto largestError = hn::Set(d, sums.largestError);
    auto minA = hn::Set(d, sums.rangeA.min);
    auto maxA = hn::Set(d, sums.rangeA.max);
    auto minB = hn::Set(d, sums.rangeB.min);
    auto maxB = hn::Set(d, sums.rangeB.max);
    size_t done = 0;
    for (; done + hn::Lanes(d) <= count; done += hn::Lanes(d)) {
        const auto a = loadAsDoubles(first + done);
        const auto b = loadAsDoubles(second + done);
        const auto error = hn::Abs(hn::Sub(a, b));
        energyA = hn::MulAdd(a, a, energyA);
        energyB = hn::MulAdd(b, b, energyB);
        product = hn::MulAdd(a, b, product);
        errorEnergy = hn::MulAdd(error, error, errorEnergy);
        largestError = hn::Max(largestError, error);
        minA = hn::Min(minA, a);
        maxA = hn::Max(maxA, a);
        minB = hn::Min(minB, b);
        maxB = hn::Max(maxB, b);
    }
    if (!std::isfinite(hn::GetLane(hn::SumOfLanes(d, hn::Add(energyA, energyB))))) {
        return 0;
    }
    sums.energyA += hn::GetLane(hn::SumOfLanes(d, energyA));
    sums.energyB += hn::GetLane(hn::SumOfLanes(d, energyB));
    sums.product += hn::GetLane(hn::SumOfLanes(d, product));
    sums.errorEnergy += hn::GetLane(hn::SumOfLanes(d, errorEnergy));
    sums.largestError = hn::GetLane(hn::MaxOfLanes(d, largestError));
    sums.rangeA = {hn::GetLane(hn::MinOfLanes(d, minA)), hn::GetLane(hn::MaxOfLanes(d, maxA))};
    sums.rangeB = {hn::GetLane(hn::MinOfLanes(d, minB)), hn::GetLane(hn::MaxOfLanes(d, maxB))};
    return done;
}

size_t addFloatPairs(Difference& sums, const float* a, const float* b, size_t count)
{
    return addVectors(sums, a, b, count);
}

size_t addDoublePairs(Difference& sums, const double* a, const double* b, size_t count)
{
    return addVectors(sums, a, b, count);
}

} // namespace tensorstep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorstep {

HWY_EXPORT(addFloatPairs);
HWY_EXPORT(addDoublePairs);

size_t addFinitePairs(Difference& sums, std::span<const float> a, std::span<const float> b)
{
    return HWY_DYNAMIC_DISPATCH(addFloatPairs)(sums, a.data(), b.data(), a.size());
}

size_t addFinitePairs(Difference& sums, std::span<const double> a, std::span<const double> b)
{
    return HWY_DYNAMIC_DISPATCH(addDoublePairs)(sums, a.data(), b.data(), a.size());
}

} // namespace tensorstep
#endif
