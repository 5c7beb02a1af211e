#pragma once

#include "core/model/model.h"
#include "core/runtime/tensor.h"

namespace tensorstep {

/// A constant's value with the tensor's shape: a view into the file, or a dense copy of a sparse constant.
/// `owner` keeps `info.data` alive. Fails when the bytes are missing or do not fit.
Tensor constantValue(const TensorInfo& info, std::shared_ptr<const void> owner);
Tensor constantValue(const Model& model, TensorId id);

/// The values that a sparse constant stores, flat, in traversal order.
Tensor storedSparseValues(const TensorInfo& info, std::shared_ptr<const void> owner);
/// For each stored value of a sparse constant, its flat index in the dense tensor. Fails on inconsistent metadata.
std::vector<int64_t> sparsePositions(const Sparsity& sparsity, const Shape& denseShape);

} // namespace tensorstep
