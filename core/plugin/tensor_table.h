#pragma once

#include "core/model/tensor_info.h"
#include "core/plugin/abi.h"
#include "core/runtime/tensor.h"

#include <deque>
#include <vector>

namespace tensorstep::plugin {

/// A subgraph's tensors as plugins see them. Their data are private copies, so that a plugin reaches neither the
/// interpreter's shared values nor the mapped file.
class TensorTable {
public:
    TensorTable() = default;
    ~TensorTable();
    TensorTable(const TensorTable&) = delete;
    TensorTable& operator=(const TensorTable&) = delete;

    int size() const { return static_cast<int>(tensors_.size()); }
    TfLiteTensor* data() { return tensors_.data(); }
    TfLiteTensor& operator[](int index) { return tensors_.at(index); }
    /// Fails for a tensor that is not in the table.
    int indexOf(const TfLiteTensor* tensor) const;
    TfLiteEvalTensor* evalTensor(int index);

    void growTo(int count);
    /// So that adding a few tensors during one call does not move those that the kernel holds.
    void reserveSpare();
    /// Does nothing the second time.
    void declare(int index, const TensorInfo& info);

    void load(int index, const Tensor& value);
    /// Gives the tensor a shape, and memory at once if it owns its data.
    void resize(int index, const Shape& shape);
    /// Gives an arena tensor its memory, zeroed unless it is persistent.
    void allocate(int index);
    /// Takes in the shape that a kernel left in the tensor, however it did that.
    void settle(int index);
    bool wasOverrun(int index) const;
    Tensor read(int index);

private:
    struct Backing {
        bool declared = false;
        std::string name;
        /// What the table last put in `dims`.
        TfLiteIntArray* dims = nullptr;
        /// The data, then a guard.
        Tensor arena;
        /// The constant whose copy the arena holds.
        Tensor loaded;
        TfLiteEvalTensor eval{};
    };

    void setDims(int index, const Shape& shape);
    void reserveArena(int index, int64_t bytes);

    std::vector<TfLiteTensor> tensors_;
    std::deque<Backing> backings_;
};

} // namespace tensorstep::plugin
