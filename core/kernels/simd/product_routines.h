#pragma once

// The vector loops behind every tuned convolution and matrix product.
//
// They multiply 32-bit words: a float, a pair of int16 from which the zero points are already subtracted, or, with
// dot-product instructions, four bytes. Bytes keep their zero points a and b, and the sum is corrected by
// Σ (x − a)(w − b) = Σ x w − Σ x b − a Σ (w − b), which holds even when it wraps at 32 bits.
// A row is one output position. Output channels are taken a vector at a time; when they do not fill whole vectors the
// last one moves back to overlap its neighbour, so that no loop needs a mask or touches memory past its operand.

#include "core/base/bytes.h"
#include "core/kernels/simd/finish.h"
#include "core/kernels/simd/lanes.h"
#include "core/kernels/support/hybrid.h"
#include "core/runtime/tensor.h"

#include <algorithm>
#include <array>
#include <span>

namespace tensorstep::kernels::simd {

constexpr int64_t kWordBytes = 4;

/// What the dot-product instructions multiply signed weights by.
#ifdef __aarch64__
using DotInput = int8_t;
#else
using DotInput = uint8_t;
#endif

/// The type of factor of a depthwise dot product: one channel's bytes in a pixel and in the three to its left.
constexpr DataType kNeighbours = DataType::Int32;

/// What a byte gains when its top bit is flipped to turn one type into the other.
constexpr int32_t flipOffset(DataType from, DataType to)
{
    return (to == DataType::UInt8 ? 128 : 0) - (from == DataType::UInt8 ? 128 : 0);
}

/// The first channel of a vector.
constexpr int64_t vectorStart(int64_t vector, int64_t lanes, int64_t channels)
{
    return std::max<int64_t>(std::min(vector * lanes, channels - lanes), 0);
}

/// Some rows and consecutive output channels, computed by one call.
struct Chunk {
    static constexpr int64_t kMostRows = 64;
    /// The loops take up to this many rows at once, so the last row is repeated as often.
    static constexpr int64_t kSpareRows = 8;

    int64_t rows = 0;
    std::array<const uint8_t*, kMostRows + kSpareRows> inputs;
    /// Where each row's channel 0 goes.
    std::array<uint8_t*, kMostRows + kSpareRows> outputs;
    /// Hybrid only.
    std::array<float, kMostRows> rowScales;
    std::array<int32_t, kMostRows> rowZeros;
    /// The zero points that are still in the factors.
    int32_t inputZero = 0;
    int32_t weightZero = 0;

    /// A row's input is `segmentWords` words at each of these byte offsets.
    std::span<const int64_t> segments;
    int64_t segmentWords = 0;
    const uint8_t* weights = nullptr;
    int64_t firstChannel = 0;
    int64_t channels = 0;
    const Finish* finish = nullptr;

    int64_t channelOf(int64_t vector, int64_t lanes) const
    {
        return firstChannel + vectorStart(vector, lanes, channels);
    }
    int32_t zeroOfRow(int64_t row) const { return finish->kind == Finish::Kind::Hybrid ? rowZeros[row] : inputZero; }
};

/// Weights as the file stores them, a row of `depth` for each channel.
struct PlainWeights {
    int64_t depth = 0;

    /// If there are several blocks in a row: their float32 or float16 scales, by channel and then block, and the block
    /// of each word of a row.
    int64_t blocks = 1;
    Tensor blockScales;
    std::vector<int32_t> blockOfWord;
};

/// `count` runs of `length` elements. Steps are in elements.
struct Runs {
    int64_t count = 1;
    int64_t length = 0;
    int64_t sourceStep = 0;
    /// Runs of padding that follow. Only words of neighbours are written there, since they hold earlier pixels.
    int64_t trailing = 0;
};

/// Packed weights are panels of a few vectors of channels, each laid out by word, then channel. Bytes are followed by
/// each channel's Σ (w − b) and, if b is not 0, by a panel of one vector whose every weight is b.
constexpr int64_t panelVectors(int64_t vectorsLeft, int64_t widestPanel)
{
    if (vectorsLeft <= widestPanel) {
        return vectorsLeft;
    }
    return widestPanel == 3 ? 2 : vectorsLeft <= 6 ? 3 : 4;
}

struct ProductRoutines {
    /// Copies runs end to end, converting them. The zero point is subtracted, except from bytes and neighbours.
    using Stage = void (*)(const uint8_t* source, const Runs& runs, int32_t zeroPoint, uint8_t* target);
    using Multiply = void (*)(const Chunk& chunk);

    /// Words in a vector.
    int64_t lanes;
    /// 3 or 4 vectors.
    int64_t widestPanel;
    /// To a type of factor, from float, int8, uint8 or int16.
    Stage (*stage)(DataType from, DataType to);
    Multiply (*multiplyPacked)(DataType factor);
    /// Each channel of floats or neighbours by its own weights, in panels of one vector. Reads up to a vector past the
    /// input.
    Multiply (*multiplyDepthwise)(DataType factor, bool integers);
    /// As `quantizeRow`: to int16 less the zero point, or to `DotInput`. The result has the zero point of `stored`.
    RowScale (*quantizeRow)(std::span<const float> row, bool asymmetric, DataType type, uint8_t* stored);
};

/// Products that read their weights in place. A row of weights fills at least one vector, or two for int4.
struct PlainRoutines {
    using Multiply = void (*)(const Chunk& chunk, const PlainWeights& weights);

    /// For float32, int8 or int4 weights. The factor for int4 is `DotInput`.
    Multiply (*multiply)(DataType weights, DataType factor, bool blockwise);
    /// Add each row of a matrix times the vector to that row's sum. Half a vector of int8 is enough here.
    void (*addFloatProduct)(const float* matrix, std::span<const float> vector, std::span<float> sums);
    void (*addIntegerProduct)(const int8_t* matrix, std::span<const int16_t> vector, std::span<int32_t> sums);
};

/// Null on a processor without vector instructions.
const ProductRoutines* productRoutines();
const PlainRoutines* plainRoutines();

} // namespace tensorstep::kernels::simd
