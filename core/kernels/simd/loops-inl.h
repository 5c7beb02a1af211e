// Loops over arrays of any length. Highway includes this once for each instruction set.

#if defined(TENSORSTEP_LOOPS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSORSTEP_LOOPS_INL
#undef TENSORSTEP_LOOPS_INL
#else
#define TENSORSTEP_LOOPS_INL
#endif

#include "core/kernels/simd/element_routines.h"
#include "core/kernels/simd/vectors-inl.h"

#include <array>
#include <cmath>

#if TENSORSTEP_HAS_VECTORS

HWY_BEFORE_NAMESPACE();
namespace tensorstep::kernels::simd::HWY_NAMESPACE {

/// Reads and writes a vector's worth of elements. Narrower ones are int32 or float in between.
struct WholeVector {
    template <class T>
    HWY_INLINE auto get(const T* source) const
    {
        if constexpr (sizeof(T) < sizeof(int32_t)) {
            return loadWidened<std::conditional_t<std::is_integral_v<T>, int32_t, float>>(source);
        } else {
            return load(source);
        }
    }

    template <class Vector, class T>
    HWY_INLINE void put(Vector values, T* target) const
    {
        if constexpr (sizeof(T) == 1) {
            store(lowBytes(values), reinterpret_cast<uint8_t*>(target));
        } else if constexpr (sizeof(T) == 2) {
            store(hn::DemoteTo(PerWord<T>(), values), target);
        } else {
            store(values, target);
        }
    }
};

/// The same for fewer elements than a vector has lanes.
struct PartVector {
    int64_t count;

    template <class T>
    HWY_NOINLINE auto get(const T* source) const
    {
        std::array<T, kLanes> all;
        store(loadFirst(PerWord<T>(), count, source), all.data());
        return WholeVector().get(all.data());
    }

    template <class Vector, class T>
    HWY_NOINLINE void put(Vector values, T* target) const
    {
        std::array<T, kLanes> all;
        WholeVector().put(values, all.data());
        storeFirst(hn::LoadU(PerWord<T>(), all.data()), count, target);
    }
};

/// Calls `body(index, access)` to cover [0, count). The last vector may overlap the one before it.
template <class Body>
HWY_INLINE void forVectors(int64_t count, Body body)
{
    if (count > 0 && count < kLanes) {
        body(0, PartVector{count});
        return;
    }
    for (int64_t i = 0; i < count; i += kLanes) {
        body(std::min(i, count - kLanes), WholeVector());
    }
}

template <class T, class Combine>
HWY_INLINE void combinePairs(const Pairs& pairs, Combine combine)
{
    // A repeated operand is read from a vector of copies, at an index masked to 0.
    std::array<T, kLanes> lefts;
    std::array<T, kLanes> rights;
    lefts.fill(*reinterpret_cast<const T*>(pairs.left));
    rights.fill(*reinterpret_cast<const T*>(pairs.right));
    const T* left = pairs.repeatsLeft ? lefts.data() : reinterpret_cast<const T*>(pairs.left);
    const T* right = pairs.repeatsRight ? rights.data() : reinterpret_cast<const T*>(pairs.right);
    const int64_t leftMask = pairs.repeatsLeft ? 0 : -1;
    const int64_t rightMask = pairs.repeatsRight ? 0 : -1;
    T* output = reinterpret_cast<T*>(pairs.output);
    forVectors(pairs.count, [&](int64_t i, auto access) HWY_ATTR {
        access.put(combine(access.get(left + (i & leftMask)), access.get(right + (i & rightMask))), output + i);
    });
}

/// For each channel, `finish` of what `combine` makes of `start` and the pixels, in order.
template <class T, class Out, class Vector, class Combine, class Finish>
HWY_INLINE void reducePatch(Patch patch, Vector start, Combine combine, Finish finish, Out* output)
{
    forVectors(patch.channels, [&](int64_t channel, auto access) HWY_ATTR {
        Vector result = start;
        for (int64_t row = 0; row < patch.rows; ++row) {
            const T* pixels = reinterpret_cast<const T*>(patch.first) + row * patch.rowStep + channel;
            for (int64_t column = 0; column < patch.columns; ++column) {
                result = combine(result, access.get(pixels + column * patch.columnStep));
            }
        }
        access.put(finish(result), output + channel);
    });
}

/// `read(index)` gives a vector of floats. NaN wins only in the first place, as in the reference.
template <class Read>
HWY_INLINE int32_t locateLargestOf(float first, int32_t length, Read read)
{
    const auto last = static_cast<int32_t>(length - kLanes);
    Floats largests = splat(first);
    for (int32_t i = 0; i < length; i += kLanes) {
        largests = atLeast(largests, read(std::min(i, last)));
    }
    largests = hn::MaxOfLanes(Full<float>(), largests);
    Integers places = splat(length);
    for (int32_t i = 0; i < length; i += kLanes) {
        const auto found = hn::RebindMask(Full<int32_t>(), hn::Eq(read(std::min(i, last)), largests));
        const Integers here = hn::Add(hn::Iota(Full<int32_t>(), 0), splat(std::min(i, last)));
        places = hn::Min(places, hn::IfThenElse(found, here, places));
    }
    return std::isnan(first) ? 0 : hn::GetLane(hn::MinOfLanes(Full<int32_t>(), places));
}

/// Each output is `blend(share along x, its four neighbours)`.
template <class T, class Blend>
HWY_INLINE void blendRow(const BlendedRow& row, Blend blend)
{
    const int64_t channels = row.channels;
    const auto* lower = reinterpret_cast<const T*>(row.lower);
    const auto* upper = reinterpret_cast<const T*>(row.upper);
    auto* output = reinterpret_cast<T*>(row.output);
    for (const ResampledAxis::Neighbours<float> x : row.columns) {
        forVectors(channels, [&](int64_t channel, auto access) HWY_ATTR {
            const int64_t left = x.lower * channels + channel;
            const int64_t right = x.upper * channels + channel;
            access.put(blend(x.share, access.get(lower + left), access.get(upper + left), access.get(lower + right),
                             access.get(upper + right)),
                       output + channel);
        });
        output += channels;
    }
}

/// Bilinear interpolation with the reference's roundings, if the instruction set fuses its multiply-add.
HWY_INLINE Floats blended(float y, float x, Floats lowerLeft, Floats upperLeft, Floats lowerRight, Floats upperRight)
{
    Floats sum = hn::Mul(hn::Mul(upperLeft, splat(y)), splat(1 - x));
    sum = hn::MulAdd(hn::Mul(lowerLeft, splat(1 - y)), splat(1 - x), sum);
    sum = hn::MulAdd(hn::Mul(lowerRight, splat(1 - y)), splat(x), sum);
    return hn::MulAdd(hn::Mul(upperRight, splat(y)), splat(x), sum);
}

} // namespace tensorstep::kernels::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
#endif
