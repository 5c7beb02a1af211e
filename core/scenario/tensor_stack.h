#pragma once

#include "core/runtime/tensor.h"

namespace tensorstep {

/// The values that one tensor takes over invocations, joined along a new first axis.
class TensorStack {
public:
    /// Fails when its shape is not that of the earlier ones.
    void add(const Tensor& value);
    /// Empty when nothing was added.
    Tensor stacked() const;

private:
    DataType type_ = DataType::Float32;
    Shape shape_;
    int64_t count_ = 0;
    std::string bytes_;
    std::vector<std::string> strings_;
};

} // namespace tensorstep
