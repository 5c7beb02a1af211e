#include "core/scenario/tensor_stack.h"

#include "core/runtime/elements.h"

namespace tensorstep {

void TensorStack::add(const Tensor& value)
{
    const Tensor whole = unpacked(value);
    if (count_ == 0) {
        type_ = whole.type();
        shape_ = whole.shape();
    }
    require(whole.shape() == shape_, "its shape is {} at first and {} in invocation {}, so it cannot be stacked",
            shape_, whole.shape(), count_);
    if (type_ == DataType::String) {
        for (const std::string_view text : whole.strings()) {
            strings_.emplace_back(text);
        }
    } else {
        bytes_ += asText(whole.bytes());
    }
    ++count_;
}

Tensor TensorStack::stacked() const
{
    if (count_ == 0) {
        return {};
    }
    Shape shape = shape_;
    shape.insert(shape.begin(), count_);
    return type_ == DataType::String ? Tensor::ofStrings(shape, strings_)
                                     : Tensor::copyOf(type_, shape, asBytes(bytes_));
}

} // namespace tensorstep
