#pragma once

// Tensors to and from TensorFlow, on its thread.

#include "core/flex/proto/tf_type.h"
#include "core/flex/tensorflow/library.h"
#include "core/runtime/tensor.h"

namespace tensorstep::flex {

/// May be released on any thread.
using TfTensorPtr = std::shared_ptr<TfTensor>;

TfTensorPtr own(TfTensor* tensor);

/// A variant or a resource, which only TensorFlow can read.
class TfValue : public Payload {
public:
    TfValue(DataType type, TfTensorPtr value) : tensor(std::move(value)), type_(type) {}
    std::string describe() const override;

    /// Replaced when its resource is created again. Only TensorFlow's thread touches it.
    mutable TfTensorPtr tensor;

private:
    DataType type_;
};

/// Null unless the tensor holds one.
const TfValue* tfValueOf(const Tensor& tensor);

/// `type` is stored as the tensor's type, and a variant or resource holds a TfValue.
TfTensorPtr toTensorFlow(const TfApi& api, const Tensor& tensor, TfType type);
Tensor fromTensorFlow(const TfApi& api, const TfTensorPtr& tensor);

} // namespace tensorstep::flex
