#pragma once

// Which instruction sets the vector routines are built for. It precedes every Highway header.
// The routines keep vectors in arrays, which scalable vectors do not allow. A processor that has none of the
// remaining sets runs the reference kernels.
// Newer releases of Highway have more sets for x86 than the routines know.
#define TENSORSTEP_OTHER_X86 (((2LL << HWY_HIGHEST_TARGET_BIT_X86) - 1) & ~(HWY_SSE4 | HWY_AVX2 | HWY_AVX3))
#define HWY_DISABLED_TARGETS (TENSORSTEP_OTHER_X86 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)

#include <hwy/targets.h>
