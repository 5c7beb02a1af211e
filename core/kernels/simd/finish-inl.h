// From a column of sums to output elements. Highway includes this once for each instruction set.

#if defined(TENSORSTEP_FINISH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSORSTEP_FINISH_INL
#undef TENSORSTEP_FINISH_INL
#else
#define TENSORSTEP_FINISH_INL
#endif

#include "core/kernels/simd/product_routines.h"
#include "core/kernels/simd/vectors-inl.h"

#if TENSORSTEP_HAS_VECTORS

HWY_BEFORE_NAMESPACE();
namespace tensorstep::kernels::simd::HWY_NAMESPACE {

/// The sums of one vector of channels for each row of a chunk.
template <class Sum>
struct alignas(64) Column {
    std::array<Sum, (Chunk::kMostRows + Chunk::kSpareRows) * kLanes> sums;

    Sum* row(int64_t index) { return &sums[index * kLanes]; }
    const Sum* row(int64_t index) const { return &sums[index * kLanes]; }
};

/// `vector` counts the chunk's vectors of channels.
void finishColumn(const Chunk& chunk, const Column<float>& column, int64_t vector);
void finishColumn(const Chunk& chunk, const Column<int32_t>& column, int64_t vector);

} // namespace tensorstep::kernels::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
#endif
