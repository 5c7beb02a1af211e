#pragma once

// Cutting and joining tensors by runs of elements, whatever their type, strings included.

#include "core/runtime/tensor.h"

namespace tensorstep::flex {

/// Consecutive elements of a tensor.
struct Piece {
    const Tensor* source = nullptr;
    int64_t first = 0;
    int64_t count = 0;
};

/// The pieces, all of `type`, one after another. They fill `shape` exactly.
Tensor join(DataType type, Shape shape, std::span<const Piece> pieces);
/// The same for whole tensors.
Tensor join(DataType type, Shape shape, std::span<const Tensor> tensors);

/// As many elements as fill `shape`, from element `first` on.
Tensor piece(const Tensor& source, int64_t first, Shape shape);

/// The shape without its first extent.
Shape rowShape(const Shape& shape);
Shape withLeading(int64_t extent, Shape shape);

} // namespace tensorstep::flex
