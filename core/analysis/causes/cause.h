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
    /// The input's values do not fit what the model was made or calibrated for.
    InputRange,
    /// The input's pixels are planar, transposed or of the wrong signedness.
    InputLayout,
    /// A resizable input was left at a stored length that cannot work.
    PlaceholderShape,
    /// Values of different sizes are joined under one scale.
    SharedScale,
    /// A mask or padding constant stretches a range.
    ExtremeConstant,
    /// A few channels of an activation set the scale for all.
    OutlierChannel,
    /// One weight scale serves channels of different sizes.
    PerTensorWeights,
    /// Small values become 0 before a LOG, RSQRT, division or the like.
    RoundedToZero,
};

/// The words of the command line: "clipping", "invalid_model".
std::string toString(Cause cause);

} // namespace tensorstep
