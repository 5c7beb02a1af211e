#pragma once

// The vector loops behind every tuned convolution and matrix product.
//
// They multiply 32-bit words: a float, or a pair of int16 from which the zero points are already subtracted.
// A row is one output position. Output channels are taken a vector at a time; when they do not fill whole vectors the
// last one moves back to overlap its neighbour, so that no loop needs a mask or touches memory past its operand.

#include "core/base/bytes.h"
#include "core/kernels/simd/lanes.h"
#include "core/kernels/support/fused_activation.h"
#include "core/kernels/support/hybrid.h"

#include <algorithm>
#include <array>
#include <span>

namespace tensorstep::kernels::simd {

constexpr int64_t kWordBytes = 4;

/// What turns sums into output elements. Tables by channel have `kMostLanes` spare entries.
struct Finish {
    enum class Kind : uint8_t { Float, Integer, IntegerInFloat, Hybrid };

    Kind kind = Kind::Float;
    std::vector<float> floatBiases;
    Bounds<float> floatClamp{};
    /// Hybrid: by channel, then block.
    std::vector<float> weightScales;

    std::vector<int32_t> biases;
    std::vector<int32_t> mantissas;
    std::vector<int32_t> shifts;
    /// All ones for a channel with `Rounding::TwiceUpward`.
    std::vector<int32_t> upward;
    /// IntegerInFloat: in place of mantissas and shifts.
    std::vector<float> factors;
    int32_t zeroPoint = 0;
    Bounds<int32_t> clamp{};
};

/// Some rows and consecutive output channels, computed by one call.
struct Chunk {
    static constexpr int64_t kMostRows = 64;
    /// The loops take up to this many rows at once, so the last input is repeated as often.
    static constexpr int64_t kSpareRows = 8;

    int64_t rows = 0;
    std::array<const uint8_t*, kMostRows + kSpareRows> inputs;
    /// Where each row's channel 0 goes.
    std::array<uint8_t*, kMostRows> outputs;
    /// Hybrid only.
    std::array<float, kMostRows> rowScales;

    /// A row's input is `segmentWords` words at each of these byte offsets.
    std::span<const int64_t> segments;
    int64_t segmentWords = 0;
    const uint8_t* weights = nullptr;
    int64_t firstChannel = 0;
    int64_t channels = 0;
    const Finish* finish = nullptr;
};

/// Weights as the file stores them, a row of `depth` for each channel, in `blocks` that have a scale each.
struct PlainWeights {
    int64_t depth = 0;
    int64_t blocks = 1;
    int32_t zeroPoint = 0;
};

/// `count` runs of `length` elements. Steps are in elements.
struct Runs {
    int64_t count = 1;
    int64_t length = 0;
    int64_t sourceStep = 0;
};

/// Packed weights are panels of one to three vectors of channels, each laid out by word, then channel.
constexpr int64_t panelVectors(int64_t vectorsLeft)
{
    return vectorsLeft == 1 || vectorsLeft == 3 ? vectorsLeft : 2;
}

/// The first channel of a vector.
constexpr int64_t vectorStart(int64_t vector, int64_t lanes, int64_t channels)
{
    return std::max<int64_t>(std::min(vector * lanes, channels - lanes), 0);
}

struct ProductRoutines {
    /// Copies runs end to end, converting them and subtracting the zero point.
    using Stage = void (*)(const uint8_t* source, Runs runs, int32_t zeroPoint, uint8_t* target);
    using Multiply = void (*)(const Chunk& chunk);
    using MultiplyPlain = void (*)(const Chunk& chunk, PlainWeights weights);

    /// Words in a vector.
    int64_t lanes;
    /// To int16 or to float, from float, int8, uint8 or int16.
    Stage (*stage)(DataType from, DataType to);
    Multiply multiplyFloats;
    Multiply multiplyPairs;
    /// Each channel of staged floats by its own weights, in panels of one vector. Reads up to a vector past the input.
    Multiply multiplyDepthwise;
    /// For so few rows that packing would cost more than it saves. Takes float, int8 or uint8 weights.
    MultiplyPlain (*multiplyPlain)(DataType weights);
    /// Add each row of a matrix times the vector to that row's sum. The vector has at least 2 × `lanes` elements.
    void (*addFloatProduct)(const float* matrix, std::span<const float> vector, std::span<float> sums);
    void (*addIntegerProduct)(const int8_t* matrix, std::span<const int16_t> vector, std::span<int32_t> sums);
    /// As `quantizeRow`, less the zero point.
    RowScale (*quantizeRow)(std::span<const float> row, bool asymmetric, int16_t* stored);
};

/// Null on a processor without vector instructions.
const ProductRoutines* productRoutines();

} // namespace tensorstep::kernels::simd
