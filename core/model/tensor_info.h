#pragma once

#include "core/base/bytes.h"
#include "core/base/data_type.h"
#include "core/base/shape.h"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace tensorstep {

/// Scales held in other tensors of the same subgraph: blockwise and multi-axis quantization.
struct BlockQuantization {
    /// Tensor indices; -1 when absent.
    int scales = -1;
    int zeroPoints = -1;
    /// 0 means one scale per channel.
    int blockSize = 0;
    /// Empty for the blockwise form, whose blocks run along the last axis.
    std::vector<int> axes;
};

/// real = scale × (stored − zero point). The loader makes both vectors the same length. Whether that length fits
/// the shape is not promised: real files get it wrong, so whoever indexes by channel checks.
struct Quantization {
    std::vector<float> scales;
    std::vector<int64_t> zeroPoints;
    int axis = 0;
    std::optional<BlockQuantization> blocks;
    /// A scheme that only the file's maker knows overrides the scales, so there are no real values. The stock kernels
    /// use the scales all the same.
    bool isCustom = false;

    bool isAffine() const { return !scales.empty(); }
    bool isPerChannel() const { return scales.size() > 1; }
    /// As kernels of the stock runtime see them: 0 unless there is exactly one.
    float scale() const { return scales.size() == 1 ? scales[0] : 0; }
    int32_t zeroPoint() const { return zeroPoints.size() == 1 ? static_cast<int32_t>(zeroPoints[0]) : 0; }
};

struct SparseLevel {
    bool compressed = false;
    int64_t denseSize = 0;
    std::vector<int32_t> segments;
    std::vector<int32_t> indices;
};

struct Sparsity {
    std::vector<int> traversalOrder;
    std::vector<int> blockMap;
    /// In traversal order.
    std::vector<SparseLevel> levels;
};

/// How TFLite Micro's COMPRESSION_METADATA stores a constant: its buffer holds packed indices into tables of values.
struct Compression {
    int indexBits = 0;
    /// An index into Model::buffers.
    int tableBuffer = 0;
    /// Of the indices and the tables together.
    int64_t storedBytes = 0;
};

/// What the file says about a tensor. Its value during a run is a `Tensor`.
struct TensorInfo {
    /// Untrusted bytes: pass through `printable` before showing.
    std::string name;
    DataType type = DataType::Float32;
    /// Never negative, and its count does not overflow.
    Shape shape;
    /// Empty, or `shape` with -1 for the resizable extents.
    Shape shapeSignature;
    Quantization quantization;
    std::shared_ptr<const Sparsity> sparsity;
    bool isVariable = false;
    /// An index into Model::buffers, which is unrelated to the tensor's own index.
    int buffer = 0;
    /// A constant's stored bytes, at any alignment. If dense and of a fixed-size type, at least as many as it needs.
    ByteSpan data;
    /// Where `data` starts in Model::bytes; -1 when it is elsewhere or absent.
    int64_t fileOffset = -1;
    /// Why the bytes of a constant are not available, such as a missing external file; usually empty.
    std::string missingData;
    /// When set, `data` holds the decoded values, which are not in the file, and `buffer` the indices.
    std::optional<Compression> compression = {};

    bool isConstant() const { return !data.empty() || !missingData.empty(); }
};

} // namespace tensorstep
