#pragma once

// How a contraction is cut into work for the vector routines.
//
// Every contraction is treated as a convolution over images: a matrix is an image one pixel wide with a 1 × 1 window.
// It is cut by channel into passes and by output pixel into tiles. For each tile, the input under it is staged: copied
// with its padding into a buffer that stays in cache, in the type that is multiplied. Every window then lies at the
// same offsets from its first pixel, and the inner loops test no bounds. No sum is ever split, so results do not
// depend on how the work is cut or shared.

#include "core/kernels/simd/product_routines.h"
#include "core/kernels/support/contraction.h"

namespace tensorstep::kernels::simd {

enum class Method : uint8_t {
    /// The matrix core, on packed weights.
    Packed,
    Depthwise,
    /// Dot products with the weights where they are.
    Plain,
};

/// One dense convolution: some output channels, at every pixel or at one phase of a transposed convolution's stride.
struct Pass {
    WindowAxis height;
    WindowAxis width;
    /// In output pixels: where the pass starts within an image, and its steps.
    int64_t firstPixel = 0;
    int64_t rowStep = 0;
    int64_t columnStep = 1;
    int64_t firstInput = 0;
    int64_t inputs = 0;
    int64_t firstChannel = 0;
    int64_t channels = 0;

    /// Where each cell of the window is in the weights of one channel.
    std::vector<int64_t> cells;
    /// At most this many cells of a row share a segment.
    int64_t cellsPerSegment = 1;
    /// Byte offsets in the staged tile, as for a Chunk.
    std::vector<int64_t> segments;
    int64_t segmentWords = 0;
    /// Staged pixels in a row of a tile; 0 when the input is read where it is.
    int64_t stagedWidth = 0;
    /// Where its packed weights start among those of one matrix.
    int64_t packedOffset = 0;
};

struct ProductPlan {
    Method method = Method::Packed;
    /// What inputs are staged as: Float32, Int16, `DotInput` or `kNeighbours`. The last two meet int8 weights.
    DataType factor = DataType::Float32;
    /// What they are staged from. A hybrid kernel quantizes to this.
    DataType input = DataType::Float32;
    /// Whether the weights are read as int4.
    bool nibbles = false;
    /// Whether packed bytes have a panel for their zero point.
    bool zeroPanel = false;
    int64_t lanes = 0;
    int64_t widestPanel = 0;

    /// Batches of a convolution, or matrices of a stack.
    int64_t images = 0;
    int64_t inputPixels = 0;
    int64_t outputPixels = 0;
    int64_t inputChannels = 0;
    /// Whether each image is a column of pixels that do not read their neighbours.
    bool pointwise = false;
    /// Whether some window reaches past the input.
    bool padded = false;

    std::vector<Pass> passes;
    int64_t tileHeight = 0;
    int64_t tileWidth = 0;
    int64_t tileRows = 0;
    int64_t tileColumns = 0;
    int64_t stagedBytes = 0;
    /// For one matrix of weights.
    int64_t packedBytes = 0;
    int64_t cycles = 0;

    int64_t factorBytes() const { return factor == kDataTypeOf<DotInput> ? 1 : factor == DataType::Int16 ? 2 : 4; }
    bool multipliesBytes() const { return factor == kDataTypeOf<DotInput> || factor == kNeighbours; }
    /// What is left of the input's zero point once it is staged.
    int32_t stagedZero(int32_t zeroPoint) const
    {
        return multipliesBytes() ? zeroPoint + flipOffset(input, kDataTypeOf<DotInput>) : 0;
    }
    /// Of one pass's packed weights.
    int64_t packedWords(const Pass& pass) const;
};

struct ProductOperands {
    /// Float32, Int8 or UInt8. Weights can also be Int4.
    DataType input = DataType::Float32;
    DataType weights = DataType::Float32;
    /// Whether the weights have a zero point even as int8.
    bool offCentreWeights = false;
    bool constantWeights = false;
    bool blockwise = false;
    /// Whether the stack's matrices have different weights.
    bool stackedWeights = false;
};

/// Nothing for what the routines do not cover. The input is taken to have its depth innermost, and a depthwise
/// convolution's to have a channel for each of the output's.
std::optional<ProductPlan> planProduct(const Node& node, const Contraction& contraction, ProductOperands operands,
                                       const ProductRoutines& routines);

/// The input pixels along an axis that `outputs` neighbouring windows cover.
inline int64_t coverage(const WindowAxis& axis, int64_t outputs)
{
    return (outputs - 1) * axis.stride + std::max<int64_t>(axis.filter - 1, 0) * axis.dilation + 1;
}

} // namespace tensorstep::kernels::simd
