#include "core/kernels/simd/vector_products.h"

#include "core/kernels/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels/simd/vector_products.cpp"
#include <hwy/foreach_target.h> // NOLINT(bugprone-suspicious-include)

// After foreach_target.h.
#include "core/kernels/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tensorstep::kernels::simd::HWY_NAMESPACE {
#if TENSORSTEP_HAS_VECTORS
namespace {

HWY_INLINE Floats loadFactors(const float* source)
{
    return load(source);
}

HWY_INLINE Shorts loadFactors(const int8_t* source)
{
    return loadWidened<int16_t>(source);
}

/// The last vector of a row moves back to end with it, and the lanes that it repeats are cleared.
template <int Rows, class Weight, class Value, class Sum>
HWY_INLINE void addRows(const Weight* matrix, std::span<const Value> vector, Sum* sums)
{
    constexpr int64_t kStep = hn::MaxLanes(Full<Value>());
    const int64_t length = std::ssize(vector);
    const int64_t last = length - kStep;
    const auto repeated = hn::FirstN(Full<Value>(), (kStep - length % kStep) % kStep);
    const auto tail = bitsAs<Sum>(hn::IfThenZeroElse(repeated, load(&vector[last])));
    hn::Vec<Full<Sum>> totals[Rows];
#pragma GCC unroll 4
    for (int row = 0; row < Rows; ++row) {
        const auto weights = hn::IfThenZeroElse(repeated, loadFactors(matrix + row * length + last));
        totals[row] = multiplyAdd(tail, bitsAs<Sum>(weights), splat(Sum{0}));
    }
    for (int64_t i = 0; i < last; i += kStep) {
        const auto values = bitsAs<Sum>(load(vector.data() + i));
#pragma GCC unroll 4
        for (int row = 0; row < Rows; ++row) {
            totals[row] = multiplyAdd(values, bitsAs<Sum>(loadFactors(matrix + row * length + i)), totals[row]);
        }
    }
#pragma GCC unroll 4
    for (int row = 0; row < Rows; ++row) {
        sums[row] += sumOfLanes(totals[row]);
    }
}

template <class Weight, class Value, class Sum>
void addProduct(const Weight* matrix, std::span<const Value> vector, std::span<Sum> sums)
{
    constexpr int kRows = 4;
    size_t row = 0;
    for (; row + kRows <= sums.size(); row += kRows) {
        addRows<kRows>(matrix + row * vector.size(), vector, &sums[row]);
    }
    for (; row < sums.size(); ++row) {
        addRows<1>(matrix + row * vector.size(), vector, &sums[row]);
    }
}

} // namespace

const VectorProducts* productsWithVectors()
{
    static constexpr VectorProducts kRoutines{hn::MaxLanes(Full<int16_t>()), addProduct<float, float, float>,
                                              addProduct<int8_t, int16_t, int32_t>};
    return &kRoutines;
}
#else
const VectorProducts* productsWithVectors()
{
    return nullptr;
}
#endif
} // namespace tensorstep::kernels::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorstep::kernels::simd {

HWY_EXPORT(productsWithVectors);

const VectorProducts* vectorProducts()
{
    return HWY_DYNAMIC_DISPATCH(productsWithVectors)();
}

} // namespace tensorstep::kernels::simd
#endif
