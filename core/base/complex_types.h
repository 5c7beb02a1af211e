#pragma once

// Apart from data_type.h because <complex> is slow to compile and few files need it.

#include "core/base/data_type.h"

#include <complex>

namespace tensorstep {

using Complex64 = std::complex<float>;
using Complex128 = std::complex<double>;

template <>
inline constexpr DataType kDataTypeOf<Complex64> = DataType::Complex64;
template <>
inline constexpr DataType kDataTypeOf<Complex128> = DataType::Complex128;

} // namespace tensorstep
