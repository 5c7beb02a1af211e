#pragma once

#include "ui/framework/tensor_display/shown_tensor.h"

namespace tensorstep::ui {

/// An element as text that loses nothing: its real value if `real` and the tensor is quantized, else what is stored.
QString exactText(const ShownTensor& tensor, int64_t element, bool real);

/// What the user typed for an element, as a scalar of the stored type. A real value is rounded to the nearest level.
/// Fails, naming the tensor and the element, on text that the type cannot hold.
Tensor parseElement(const ShownTensor& tensor, int64_t element, const QString& text, bool real);

/// Whether two tensors of one type and shape store the same at an element.
bool isSameAt(const Tensor& a, const Tensor& b, int64_t element);

} // namespace tensorstep::ui
