#pragma once

#include "core/base/bytes.h"
#include "core/base/data_type.h"
#include "core/base/shape.h"

#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace tensorstep {

/// The content of a variant tensor, such as a list of tensors. Immutable, like the tensor that holds it.
class Payload {
public:
    virtual ~Payload() = default;
    /// One printable line for the user.
    virtual std::string describe() const = 0;
};

/// A value: type, shape and bytes in the file's own encoding (packed int4, offset-table strings).
/// A cheap handle to an immutable body, safe to share between threads. Only its creator writes it, before sharing it.
/// A default-constructed Tensor is "no value" and allows nothing but the test for that.
class Tensor {
public:
    Tensor() = default;

    static Tensor zeros(DataType type, Shape shape);
    static Tensor uninitialized(DataType type, Shape shape);
    /// Copies `bytes`, which must be enough for the shape.
    static Tensor copyOf(DataType type, Shape shape, ByteSpan bytes);
    /// Refers to bytes that `owner` keeps alive; copies them only if they are misaligned or not proper booleans.
    static Tensor viewOf(DataType type, Shape shape, ByteSpan bytes, std::shared_ptr<const void> owner);
    static Tensor ofStrings(Shape shape, std::span<const std::string_view> strings);
    static Tensor ofStrings(Shape shape, std::span<const std::string> strings);
    static Tensor ofPayload(DataType type, Shape shape, std::shared_ptr<const Payload> payload);

    template <class T>
    static Tensor of(Shape shape, const std::vector<T>& values)
    {
        Tensor tensor = uninitialized(kDataTypeOf<T>, std::move(shape));
        tensor.requireCount(std::ssize(values));
        std::copy(values.begin(), values.end(), tensor.mutableValues<T>().begin());
        return tensor;
    }

    template <class T>
    static Tensor scalar(T value)
    {
        return of<T>({}, {value});
    }

    explicit operator bool() const { return body_ != nullptr; }
    DataType type() const { return body_->type; }
    const Shape& shape() const { return body_->shape; }
    int rank() const { return body_->shape.rank(); }
    int64_t count() const { return body_->count; }
    ByteSpan bytes() const { return {body_->data, static_cast<size_t>(body_->size)}; }
    /// Null unless made by `ofPayload`.
    const std::shared_ptr<const Payload>& payload() const { return body_->payload; }

    /// Fails unless the tensor holds `T`.
    template <class T>
    std::span<const T> values() const
    {
        requireType(kDataTypeOf<T>);
        return {reinterpret_cast<const T*>(body_->data), static_cast<size_t>(count())};
    }

    template <class T>
    std::span<T> mutableValues()
    {
        requireType(kDataTypeOf<T>);
        return {reinterpret_cast<T*>(body_->data), static_cast<size_t>(count())};
    }

    std::span<uint8_t> mutableBytes() { return {body_->data, static_cast<size_t>(body_->size)}; }

    std::string_view stringAt(int64_t index) const;
    std::vector<std::string_view> strings() const;

    /// The same bytes, not copied, under another shape with as many elements.
    Tensor reshaped(Shape shape) const;
    /// The same bytes, not copied, as another fixed-size type of the same total size.
    Tensor reinterpreted(DataType type, Shape shape) const;
    /// A private copy that may be written.
    Tensor clone() const;

    /// Whether both are handles to one body.
    bool isSameAs(const Tensor& other) const { return body_ == other.body_; }
    /// Same type, shape and bytes, so NaN equals NaN.
    bool operator==(const Tensor& other) const;

private:
    struct Body {
        Body(DataType elementType, Shape extents);
        ~Body();
        Body(const Body&) = delete;
        Body& operator=(const Body&) = delete;

        DataType type;
        bool ownsData = false;
        Shape shape;
        int64_t count;
        uint8_t* data = nullptr;
        int64_t size = 0;
        std::shared_ptr<const void> owner;
        std::shared_ptr<const Payload> payload;
    };

    Tensor(DataType type, Shape shape);
    static Tensor withStorage(DataType type, Shape shape, int64_t bytes);
    Tensor alias(DataType type, Shape shape) const;
    void requireType(DataType expected) const;
    void requireCount(int64_t given) const;

    std::shared_ptr<Body> body_;
};

} // namespace tensorstep
