#pragma once

#include <cstdint>
#include <string>

namespace tensorstep {

/// Why a model misbehaves, in the words that findings and comparisons share.
enum class Cause : uint8_t {
    NonFinite,
    Clipping,
    CoarseScale,
    ScaleMismatch,
    Structure,
    Weights,
    Kernel,
    Unknown,
    /// A value is too large, or too small or too fine, for half floats.
    HalfOverflow,
    HalfPrecision,
    /// An accumulator, bias or multiplier does not fit its type.
    IntegerOverflow,
    /// The file breaks a rule that the runtime enforces.
    InvalidModel,
};

/// The words of the command line: "clipping", "invalid_model".
std::string toString(Cause cause);

} // namespace tensorstep
