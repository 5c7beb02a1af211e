#include "core/runtime/tensor.h"

#include "core/base/limits.h"
#include "core/runtime/spare_parts.h"
#include "core/runtime/tensor_memory.h"

#include <limits>

namespace tensorstep {
namespace {

constexpr int64_t kOffsetBytes = sizeof(int32_t);

/// Word 0 of a string tensor is the count; word i + 1 is where string i starts.
int32_t stringWord(const uint8_t* data, int64_t word)
{
    return loadUnaligned<int32_t>(data + word * kOffsetBytes);
}

int64_t checkedStringBytes(ByteSpan bytes, int64_t count)
{
    const int64_t size = std::ssize(bytes);
    require(size / kOffsetBytes - 2 >= count, "{} bytes are too few for {} strings", size, count);
    require(stringWord(bytes.data(), 0) == count, "the data holds {} strings, but the shape needs {}",
            stringWord(bytes.data(), 0), count);
    int64_t previous = (count + 2) * kOffsetBytes;
    for (int64_t i = 0; i <= count; ++i) {
        const int64_t offset = stringWord(bytes.data(), i + 1);
        require(offset >= previous && offset <= size, "string {} has the invalid offset {}", i, offset);
        previous = offset;
    }
    return previous;
}

/// The leading bytes that make up the value.
ByteSpan usedBytes(DataType type, const Shape& shape, ByteSpan bytes)
{
    if (type == DataType::String) {
        return bytes.first(checkedStringBytes(bytes, shape.count()));
    }
    if (bitsOf(type) == 0) {
        return bytes;
    }
    const int64_t needed = byteSizeOf(type, shape.count());
    require(std::ssize(bytes) >= needed, "{} {} needs {} bytes, but there are {}", type, shape, needed, bytes.size());
    return bytes.first(needed);
}

bool isUsableInPlace(DataType type, ByteSpan bytes)
{
    if (type == DataType::Bool) {
        return std::ranges::all_of(bytes, [](uint8_t byte) { return byte <= 1; });
    }
    const auto alignment = static_cast<uintptr_t>(std::max(1, bitsOf(type) / (isComplex(type) ? 16 : 8)));
    return reinterpret_cast<uintptr_t>(bytes.data()) % alignment == 0;
}

} // namespace

Tensor::Body::Body(DataType elementType, Shape extents)
    : type(elementType), shape(spare_parts::keep(std::move(extents))), count(shape.count())
{
    require(shape.rank() <= limits::kRank, "rank {} is over the limit of {}", shape.rank(), limits::kRank);
}

Tensor::Body::~Body()
{
    if (ownsData) {
        tensor_memory::release(data, size);
        if (owner) {
            const_cast<tensor_memory::Account*>(static_cast<const tensor_memory::Account*>(owner.get()))
                ->fetch_sub(size, std::memory_order_relaxed);
        }
    }
    spare_parts::giveShape(std::move(shape));
}

Tensor::Tensor(DataType type, Shape shape)
    : body_(std::allocate_shared<Body>(spare_parts::Allocator<Body>(), type, std::move(shape)))
{}

Tensor Tensor::withStorage(DataType type, Shape shape, int64_t bytes)
{
    Tensor tensor(type, std::move(shape));
    tensor.body_->data = static_cast<uint8_t*>(tensor_memory::allocate(bytes));
    tensor.body_->size = bytes;
    tensor.body_->ownsData = true;
    // Data of its own needs no other owner, so that place holds the account to refund.
    tensor.body_->owner = tensor_memory::Charging::charge(bytes);
    return tensor;
}

Tensor Tensor::uninitialized(DataType type, Shape shape)
{
    require(bitsOf(type) > 0, "a tensor of {} has no fixed size", type);
    const int64_t bytes = byteSizeOf(type, shape.count());
    return withStorage(type, std::move(shape), bytes);
}

Tensor Tensor::zeros(DataType type, Shape shape)
{
    if (type == DataType::String) {
        const int64_t count = shape.count();
        require(count < std::numeric_limits<int32_t>::max() / kOffsetBytes - 2, "{} strings are too many", count);
        const auto end = static_cast<int32_t>((count + 2) * kOffsetBytes);
        Tensor tensor = withStorage(type, std::move(shape), end);
        auto* words = reinterpret_cast<int32_t*>(tensor.body_->data);
        words[0] = static_cast<int32_t>(count);
        std::fill_n(words + 1, count + 1, end);
        return tensor;
    }
    if (type == DataType::Variant) {
        return {type, std::move(shape)};
    }
    Tensor tensor = uninitialized(type, std::move(shape));
    std::ranges::fill(tensor.mutableBytes(), 0);
    return tensor;
}

Tensor Tensor::copyOf(DataType type, Shape shape, ByteSpan bytes)
{
    const ByteSpan used = usedBytes(type, shape, bytes);
    Tensor tensor = withStorage(type, std::move(shape), std::ssize(used));
    copyBytes(tensor.body_->data, used.data(), std::ssize(used));
    if (type == DataType::Bool) {
        for (uint8_t& byte : tensor.mutableBytes()) {
            byte = byte != 0 ? 1 : 0;
        }
    }
    return tensor;
}

Tensor Tensor::viewOf(DataType type, Shape shape, ByteSpan bytes, std::shared_ptr<const void> owner)
{
    const ByteSpan used = usedBytes(type, shape, bytes);
    // Strings are copied because their offsets were checked, and a mapped file can change afterwards.
    if (type == DataType::String || !isUsableInPlace(type, used)) {
        return copyOf(type, std::move(shape), used);
    }
    Tensor tensor(type, std::move(shape));
    tensor.body_->data = const_cast<uint8_t*>(used.data());
    tensor.body_->size = std::ssize(used);
    tensor.body_->owner = std::move(owner);
    return tensor;
}

Tensor Tensor::ofStrings(Shape shape, std::span<const std::string_view> strings)
{
    int64_t offset = (std::ssize(strings) + 2) * kOffsetBytes;
    int64_t total = offset;
    for (const std::string_view text : strings) {
        total += std::ssize(text);
    }
    require(total <= std::numeric_limits<int32_t>::max(), "a string tensor holds at most 2 GiB, not {} bytes", total);

    Tensor tensor = withStorage(DataType::String, std::move(shape), total);
    tensor.requireCount(std::ssize(strings));
    auto* word = reinterpret_cast<int32_t*>(tensor.body_->data);
    *word++ = static_cast<int32_t>(strings.size());
    for (const std::string_view text : strings) {
        *word++ = static_cast<int32_t>(offset);
        copyBytes(tensor.body_->data + offset, text.data(), std::ssize(text));
        offset += std::ssize(text);
    }
    *word = static_cast<int32_t>(offset);
    return tensor;
}

Tensor Tensor::ofStrings(Shape shape, std::span<const std::string> strings)
{
    return ofStrings(std::move(shape), std::vector<std::string_view>(strings.begin(), strings.end()));
}

Tensor Tensor::ofPayload(DataType type, Shape shape, std::shared_ptr<const Payload> payload)
{
    Tensor tensor = zeros(type, std::move(shape));
    tensor.body_->payload = std::move(payload);
    return tensor;
}

std::string_view Tensor::stringAt(int64_t index) const
{
    requireType(DataType::String);
    require(index >= 0 && index < count(), "there is no string {} among {}", index, count());
    const int32_t begin = stringWord(body_->data, index + 1);
    return asText(bytes().subspan(begin, stringWord(body_->data, index + 2) - begin));
}

std::vector<std::string_view> Tensor::strings() const
{
    requireType(DataType::String);
    std::vector<std::string_view> all(count());
    for (int64_t i = 0; i < count(); ++i) {
        all[i] = stringAt(i);
    }
    return all;
}

Tensor Tensor::alias(DataType type, Shape shape) const
{
    Tensor tensor(type, std::move(shape));
    tensor.body_->data = body_->data;
    tensor.body_->size = body_->size;
    // Skips intermediate aliases, so that a loop of reshapes does not build a chain.
    tensor.body_->owner = body_->ownsData ? body_ : body_->owner;
    tensor.body_->payload = body_->payload;
    return tensor;
}

Tensor Tensor::reshaped(Shape shape) const
{
    require(shape.count() == count(), "shape {} holds {} elements, not the {} of {}", shape, shape.count(), count(),
            body_->shape);
    return alias(type(), std::move(shape));
}

Tensor Tensor::reinterpreted(DataType type, Shape shape) const
{
    require(bitsOf(type) > 0 && byteSizeOf(type, shape.count()) == body_->size, "{} {} cannot be read as {} {}",
            body_->type, body_->shape, type, shape);
    return isUsableInPlace(type, bytes()) ? alias(type, std::move(shape)) : copyOf(type, std::move(shape), bytes());
}

Tensor Tensor::clone() const
{
    Tensor tensor = copyOf(type(), shape(), bytes());
    tensor.body_->payload = body_->payload;
    return tensor;
}

bool Tensor::operator==(const Tensor& other) const
{
    if (!*this || !other) {
        return isSameAs(other);
    }
    return type() == other.type() && shape() == other.shape() && payload() == other.payload() &&
           asText(bytes()) == asText(other.bytes());
}

void Tensor::requireType(DataType expected) const
{
    require(type() == expected, "expected a tensor of {}, got {}", expected, type());
}

void Tensor::requireCount(int64_t given) const
{
    require(given == count(), "shape {} needs {} values, got {}", shape(), count(), given);
}

} // namespace tensorstep
