#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace tensorstep {

/// Whose arithmetic the kernels follow. Each node has its own; docs/numerics.md has the rules.
enum class Numerics : uint8_t {
    Reference,
    /// For a node, XNNPACK's kernel. For an engine, the default interpreter: what XNNPACK leaves is `Optimized`.
    Xnnpack,
    /// LiteRT's own optimized kernels, on x86-64.
    Optimized,
    Tflm,
    /// Float kernels, with every operand and result rounded to half precision.
    Fp16,
    /// Float kernels. A quantized tensor's value is then float32, and holds real values.
    Real,
};

inline constexpr std::array kAllNumerics{Numerics::Reference, Numerics::Xnnpack, Numerics::Optimized,
                                         Numerics::Tflm,      Numerics::Fp16,    Numerics::Real};

constexpr bool computesInFloat(Numerics numerics)
{
    return numerics == Numerics::Fp16 || numerics == Numerics::Real;
}

/// The word of the command line: "xnnpack".
std::string toString(Numerics numerics);
std::optional<Numerics> numericsNamed(std::string_view name);
/// For the user, without a capital or a stop: "TFLite Micro's integers".
std::string descriptionOf(Numerics numerics);

} // namespace tensorstep
