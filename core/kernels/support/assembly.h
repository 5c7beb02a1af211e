#pragma once

// Moving elements without knowing their type.

#include "core/kernels/support/strided_copy.h"
#include "core/runtime/tensor.h"

namespace tensorstep::kernels {

/// A tensor's elements in cells of one size: a packed integer takes a byte, and a string is a view of its text.
class Cells {
public:
    Cells(const Tensor& tensor);

    const Tensor& tensor() const { return tensor_; }
    const uint8_t* data() const { return storage_.bytes().data(); }

private:
    Tensor tensor_;
    Tensor storage_;
};

/// A new tensor that is put together from elements of others of its type. Every element has to be written.
class Assembly {
public:
    Assembly(DataType type, Shape shape);
    /// Starts as a copy.
    explicit Assembly(const Tensor& initial);
    /// Starts with the first element of `value` everywhere.
    static Assembly filled(Shape shape, const Tensor& value);

    const Shape& shape() const { return shape_; }
    int64_t cellSize() const { return cellSize_; }
    uint8_t* data() { return storage_.mutableBytes().data(); }
    /// The cells of `source`, for a kernel that copies them to `data()` itself.
    const uint8_t* admit(const Cells& source);

    void copy(const Cells& source, const View& from, const View& to);
    /// All of `source`, which has as many elements as the block.
    void copy(const Cells& source, const View& to) { copy(source, View(to.shape), to); }
    void copyWithin(const View& from, const View& to);
    /// Element i of `source`, or its only one, goes to `positions[i]`, which the caller has checked.
    void put(const Cells& source, std::span<const int64_t> positions);

    Tensor finish() const;

private:
    void requireBlocks(const View& from, int64_t sourceCount, const View& to) const;

    DataType type_;
    Shape shape_;
    int64_t cellSize_;
    Tensor storage_;
    /// The tensors that hold the text of string cells.
    std::vector<Tensor> texts_;
};

/// A block of `source` as a tensor of `shape`, which has as many elements. Shares the buffer when nothing moves.
Tensor extract(const Tensor& source, const View& block, Shape shape);
inline Tensor extract(const Tensor& source, const View& block)
{
    return extract(source, block, block.shape);
}

/// A tensor seen as [batches, outer, rows, length].
struct RowLayout {
    int64_t batches = 1;
    int64_t outer = 1;
    int64_t rows = 0;
    int64_t length = 1;
};

/// The rows at `picks`, which are in range and divide evenly among the batches, as a tensor of `shape`.
Tensor takeRows(const Tensor& source, RowLayout layout, std::span<const int64_t> picks, Shape shape);
/// The elements at flat positions, as a vector.
Tensor takeElements(const Tensor& source, std::span<const int64_t> positions);

} // namespace tensorstep::kernels
