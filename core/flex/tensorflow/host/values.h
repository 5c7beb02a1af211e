#pragma once

// Tensors to and from TensorFlow.

#include "core/flex/proto/tf_type.h"
#include "core/flex/tensorflow/host/library.h"
#include "core/runtime/tensor.h"

namespace tensorstep::flex {

using TfTensorPtr = std::shared_ptr<TfTensor>;

TfTensorPtr own(const TfApi& api, TfTensor* tensor);
/// Fails for a type that a model cannot hold.
DataType typeOf(const TfApi& api, const TfTensorPtr& tensor);
Shape shapeOf(const TfApi& api, const TfTensorPtr& tensor);

/// Neither takes a variant or a resource. `type` is stored as the tensor's type.
TfTensorPtr toTensorFlow(const TfApi& api, const Tensor& tensor, TfType type);
Tensor fromTensorFlow(const TfApi& api, const TfTensorPtr& tensor);

} // namespace tensorstep::flex
