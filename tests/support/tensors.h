#pragma once

#include "core/runtime/tensor.h"

namespace tensorstep::test {

/// A float32 tensor of rank 1.
inline Tensor floats(const std::vector<float>& values)
{
    return Tensor::of({std::ssize(values)}, values);
}

} // namespace tensorstep::test
