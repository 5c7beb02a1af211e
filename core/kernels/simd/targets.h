#pragma once

// Which instruction sets the vector routines are built for. It precedes every Highway header.
// The routines keep vectors in arrays, which scalable vectors do not allow. A processor that has none of the
// remaining sets runs the reference kernels.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)

#include <hwy/targets.h>
