// The ways to multiply two vectors of words and add the products to a third. Highway includes this once for each
// instruction set.

#if defined(TENSORSTEP_PRODUCTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TENSORSTEP_PRODUCTS_INL
#undef TENSORSTEP_PRODUCTS_INL
#else
#define TENSORSTEP_PRODUCTS_INL
#endif

#include "core/kernels/simd/product_routines.h"
#include "core/kernels/simd/vectors-inl.h"

#if TENSORSTEP_HAS_VECTORS

HWY_BEFORE_NAMESPACE();
namespace tensorstep::kernels::simd::HWY_NAMESPACE {

constexpr bool kHas32Registers = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64;
constexpr int64_t kVectorBytes = kLanes * kWordBytes;

struct FloatProducts {
    using Input = float;
    using Sum = float;

    HWY_INLINE static Floats add(Floats input, Floats weights, Floats sums) { return hn::MulAdd(input, weights, sums); }
};

/// A word is two int16.
struct PairProducts {
    using Input = int16_t;
    using Sum = int32_t;

    HWY_INLINE static Integers add(Integers input, Integers weights, Integers sums)
    {
        Integers rest = splat(0);
        const Integers some = hn::ReorderWidenMulAccumulate(Full<int32_t>(), bitsAs<int16_t>(input),
                                                            bitsAs<int16_t>(weights), splat(0), rest);
        return hn::Add(sums, hn::RearrangeToOddPlusEven(some, rest));
    }
};

/// The dot-product instruction, spelled out.
HWY_INLINE Integers emulatedDot(Integers input, Integers weights, Integers sums)
{
    using Wide = hwy::MakeWide<DotInput>;
    const auto addOddBytes = [](Integers x, Integers w, Integers to) TENSORSTEP_INLINE {
        return PairProducts::add(bitsAs<int32_t>(hn::ShiftRight<8>(bitsAs<Wide>(x))),
                                 bitsAs<int32_t>(hn::ShiftRight<8>(bitsAs<int16_t>(w))), to);
    };
    return addOddBytes(hn::ShiftLeft<8>(input), hn::ShiftLeft<8>(weights), addOddBytes(input, weights, sums));
}

/// A word is four bytes, and the weights are signed. Only for a processor that `usesDotProducts`.
///
/// Highway 1.0.3 has no such operation, and its only target with VNNI also assumes AVX-VNNI, which Ice Lake and Zen 4
/// lack. Assembly needs no target of its own.
struct QuadProducts {
    using Input = DotInput;
    using Sum = int32_t;

    HWY_INLINE static Integers add(Integers input, Integers weights, Integers sums)
    {
#if HWY_TARGET == HWY_AVX3
        asm("vpdpbusd %2, %1, %0" : "+v"(sums.raw) : "v"(input.raw), "v"(weights.raw));
#elif HWY_TARGET == HWY_AVX2
        asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums.raw) : "x"(input.raw), "x"(weights.raw));
#elif HWY_ARCH_ARM_A64
        asm(".arch armv8.2-a+crypto+dotprod\n\tsdot %0.4s, %1.16b, %2.16b"
            : "+w"(sums.raw)
            : "w"(input.raw), "w"(weights.raw));
#else
        sums = emulatedDot(input, weights, sums);
#endif
        return sums;
    }

    /// The same for `Count` vectors of each factor.
    template <int Count>
    HWY_INLINE static Integers addAll(const uint8_t* inputs, const Integers* weights, Integers sums)
    {
#pragma GCC unroll 4
        for (int i = 0; i < Count; ++i) {
            sums = add(bitsAs<int32_t>(load(inputs + i * kVectorBytes)), weights[i], sums);
        }
        return sums;
    }
};

/// As QuadProducts on any processor, for weights of four bits, whose products can be added up in int16.
struct SmallQuadProducts {
    using Input = DotInput;
    using Sum = int32_t;

    template <int Count>
    HWY_INLINE static Integers addAll(const uint8_t* inputs, const Integers* weights, Integers sums)
    {
        static_assert(Count * 2 * 255 * 8 <= INT16_MAX);
        [[maybe_unused]] Shorts pairs = splat(int16_t{0});
#pragma GCC unroll 4
        for (int i = 0; i < Count; ++i) {
            const Integers input = bitsAs<int32_t>(load(inputs + i * kVectorBytes));
#if HWY_TARGET == HWY_AVX3
            pairs = hn::Add(pairs, Shorts{_mm512_maddubs_epi16(input.raw, weights[i].raw)});
#elif HWY_TARGET == HWY_AVX2
            pairs = hn::Add(pairs, Shorts{_mm256_maddubs_epi16(input.raw, weights[i].raw)});
#elif HWY_ARCH_X86
            pairs = hn::Add(pairs, Shorts{_mm_maddubs_epi16(input.raw, weights[i].raw)});
#else
            sums = emulatedDot(input, weights[i], sums);
#endif
        }
        return HWY_ARCH_X86 ? PairProducts::add(bitsAs<int32_t>(pairs), splat(0x10001), sums) : sums;
    }
};

} // namespace tensorstep::kernels::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
#endif
