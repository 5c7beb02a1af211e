// The members of LiteRT's builder of string tensors that its header does not define inline.
// NOLINTBEGIN(readability-identifier-naming): the names that plugins link against

#include "core/plugin/host/abi.h"
#include "core/runtime/tensor.h"

#include <array>
#include <utility>

namespace mlir::TFL {
struct StringRef {
    const char* str;
    size_t len;
};
} // namespace mlir::TFL

namespace tflite {

/// The plugin constructs and destroys it.
class DynamicBuffer {
public:
    TfLiteStatus AddString(const char* text, size_t size);
    TfLiteStatus AddString(const mlir::TFL::StringRef& text);
    void WriteToTensor(TfLiteTensor* tensor, TfLiteIntArray* dims);
    void WriteToTensorAsVector(TfLiteTensor* tensor);

private:
    std::vector<char> text_;
    /// Starts with 0.
    std::vector<size_t> ends_;
    size_t maxSize_;
};

TfLiteStatus DynamicBuffer::AddString(const char* text, size_t size)
{
    if (size > maxSize_ - text_.size()) {
        return kTfLiteError;
    }
    text_.insert(text_.end(), text, text + size);
    ends_.push_back(text_.size());
    return kTfLiteOk;
}

TfLiteStatus DynamicBuffer::AddString(const mlir::TFL::StringRef& text)
{
    return AddString(text.str, text.len);
}

void DynamicBuffer::WriteToTensor(TfLiteTensor* tensor, TfLiteIntArray* dims)
{
    using namespace tensorstep;
    std::vector<std::string_view> strings;
    for (size_t i = 1; i < ends_.size(); ++i) {
        strings.emplace_back(text_.data() + ends_[i - 1], ends_[i] - ends_[i - 1]);
    }
    const Tensor encoded = Tensor::ofStrings({std::ssize(strings)}, strings);
    if (dims != nullptr && dims != tensor->dims) {
        TfLiteIntArrayFree(std::exchange(tensor->dims, dims));
    }
    TfLiteTensorDataFree(tensor);
    tensor->allocation_type = kTfLiteDynamic;
    if (TfLiteTensorRealloc(encoded.bytes().size(), tensor) == kTfLiteOk) {
        copyBytes(tensor->data.data, encoded.bytes().data(), std::ssize(encoded.bytes()));
    }
}

void DynamicBuffer::WriteToTensorAsVector(TfLiteTensor* tensor)
{
    WriteToTensor(tensor, tensorstep::plugin::newIntArray(std::array{static_cast<int>(ends_.size()) - 1}));
}

} // namespace tflite

// NOLINTEND(readability-identifier-naming)
