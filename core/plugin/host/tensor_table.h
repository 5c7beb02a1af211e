#pragma once

#include "core/plugin/host/abi.h"
#include "core/plugin/protocol.h"

#include <deque>
#include <set>
#include <vector>

namespace tensorstep::plugin {

/// A subgraph's tensors as plugins see them.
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
    /// These two are brought up to date by each call, and stay where they are.
    TfLiteEvalTensor* evalTensor(int index);
    TfLiteTensor* microTensor(int index);
    bool isMicroTensor(const TfLiteTensor* tensor) const { return microTensors_.contains(tensor); }

    void growTo(int count);
    /// So that adding a few tensors during one call does not move those that the kernel holds.
    void reserveSpare();
    void add(const SubgraphDescription::Declaration& declaration);

    /// A constant of the file takes over the value's memory; any other tensor gets a copy.
    void load(int index, const Tensor& value);
    /// Gives the tensor a shape, and memory at once if it owns its data.
    void resize(int index, const Shape& shape);
    /// Gives an arena tensor its memory, zeroed unless it is persistent or `keepValues` is set.
    void allocate(int index, bool keepValues = false);
    /// Takes in the shape that a kernel left in the tensor, however it did that.
    void settle(int index);
    bool wasOverrun(int index) const;
    Tensor read(int index);

private:
    struct Backing {
        std::string name;
        /// What the table last put in `dims`.
        TfLiteIntArray* dims = nullptr;
        /// The data, then a guard.
        Tensor arena;
        Tensor constant;
        TfLiteEvalTensor eval{};
        std::unique_ptr<TfLiteTensor> micro;
    };

    void setDims(int index, const Shape& shape);
    void reserveArena(int index, int64_t bytes);

    std::vector<TfLiteTensor> tensors_;
    std::deque<Backing> backings_;
    std::set<const TfLiteTensor*> microTensors_;
};

} // namespace tensorstep::plugin
