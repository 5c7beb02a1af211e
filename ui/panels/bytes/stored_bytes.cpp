#include "ui/panels/bytes/stored_bytes.h"

namespace tensorstep::ui {

ByteSpan StoredBytes::bytes() const
{
    return tensor_->isAsInFile() ? tensor_->info().data : tensor_->value.bytes();
}

std::optional<int64_t> StoredBytes::fileOffset() const
{
    const int64_t offset = tensor_->info().fileOffset;
    return tensor_->isAsInFile() && offset >= 0 ? std::optional(offset) : std::nullopt;
}

ByteRange StoredBytes::rangeOf(int64_t element) const
{
    const Tensor& value = tensor_->value;
    if (value.type() == DataType::String) {
        const ByteSpan text = asBytes(value.stringAt(element));
        const int64_t begin = text.data() - value.bytes().data();
        return {begin, begin + std::ssize(text)};
    }
    int64_t index = element;
    if (const auto& positions = tensor_->sparsePositions) {
        index = std::ranges::find(*positions, element) - positions->begin();
        if (index == std::ssize(*positions)) {
            return {};
        }
    }
    const int64_t bits = bitsOf(value.type());
    return {index * bits / 8, ((index + 1) * bits + 7) / 8};
}

std::optional<int64_t> StoredBytes::elementAt(int64_t offset) const
{
    const Tensor& value = tensor_->value;
    if (value.type() == DataType::String) {
        int64_t first = 0;
        for (int64_t last = value.count() - 1; first < last;) {
            const int64_t middle = first + (last - first) / 2;
            if (rangeOf(middle).end <= offset) {
                first = middle + 1;
            } else {
                last = middle;
            }
        }
        return rangeOf(first).contains(offset) ? std::optional(first) : std::nullopt;
    }
    const auto& positions = tensor_->sparsePositions;
    const int64_t bits = bitsOf(value.type());
    if (bits == 0 || offset * 8 / bits >= (positions ? std::ssize(*positions) : value.count())) {
        return std::nullopt;
    }
    return positions ? (*positions)[offset * 8 / bits] : offset * 8 / bits;
}

} // namespace tensorstep::ui
