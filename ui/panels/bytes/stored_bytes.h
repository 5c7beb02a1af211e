#pragma once

#include "ui/framework/byte_display/hex_view.h"
#include "ui/framework/tensor_display/shown_tensor.h"

namespace tensorstep::ui {

/// The bytes behind a value, and which of them hold which element. A constant's are the file's own.
class StoredBytes {
public:
    /// `tensor` has a value, and outlives this.
    explicit StoredBytes(const ShownTensor& tensor) : tensor_(&tensor) {}

    ByteSpan bytes() const;
    /// None when they are not in the model's file.
    std::optional<int64_t> fileOffset() const;
    /// Empty for an empty string, and for an element that a sparse constant leaves out.
    ByteRange rangeOf(int64_t element) const;
    /// The first one there. None in a string table's offsets, and past the last element.
    std::optional<int64_t> elementAt(int64_t offset) const;

private:
    const ShownTensor* tensor_;
};

} // namespace tensorstep::ui
