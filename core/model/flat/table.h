#pragma once

// Reads a FlatBuffer by its schema. FlatBuffers' own accessors trust an earlier verification, which says nothing once
// a mapped file has been rewritten, so every access here checks its bounds. Positions count from the buffer's start.

#include "core/base/error.h"
#include "core/model/flat/schema.h"

namespace tensorstep::flat {

constexpr int64_t kOffsetBytes = 4;
/// A vtable starts with its own size and its table's.
constexpr int64_t kVtableHeaderBytes = 4;

/// Something reaches past the last byte, as in a truncated file.
class PastTheEnd : public Error {
public:
    explicit PastTheEnd(int64_t end);

    int64_t neededSize;
};

/// `size` bytes at `offset`; throws PastTheEnd unless they are all there.
ByteSpan slice(ByteSpan bytes, uint64_t offset, uint64_t size);

template <class T>
T load(ByteSpan bytes, uint64_t offset)
{
    return loadUnaligned<T>(slice(bytes, offset, sizeof(T)).data());
}

/// A little-endian integer of 1, 2, 4 or 8 bytes.
int64_t loadInteger(ByteSpan bytes, uint64_t offset, int width, bool isSigned);
double loadReal(ByteSpan bytes, uint64_t offset, int width);

class Vector;

/// An absent table has every field absent, and an absent field reads as its default or as empty.
class Table {
public:
    Table(ByteSpan buffer, int64_t position, const TableType& type);
    static Table root(ByteSpan buffer, const TableType& type);

    explicit operator bool() const { return position_ != 0; }
    const TableType& type() const { return *type_; }
    int64_t position() const { return position_; }
    int64_t vtablePosition() const { return vtable_; }
    int64_t vtableSize() const { return vtableSize_; }
    int64_t size() const;
    /// May exceed the schema's fields, in a file from a newer format.
    int slotCount() const;
    /// Where the field is stored in the table; 0 when it is absent.
    int64_t positionOf(int slot) const;
    /// Where the offset in this slot leads; 0 when it is absent.
    int64_t targetOf(int slot) const;

    int64_t integer(const Field& field) const;
    double real(const Field& field) const;
    /// A string is a vector of its bytes.
    Vector vector(const Field& field) const;
    /// A table, or the member of a union. A member from a newer format is a table without fields.
    Table table(const Field& field) const;

    int64_t integer(std::string_view name) const { return integer(type_->field(name)); }
    Vector vector(std::string_view name) const;
    Table table(std::string_view name) const { return table(type_->field(name)); }
    std::string text(std::string_view name) const;
    /// The name of an enum's value, or its number when it has none.
    std::string enumName(std::string_view name) const;

private:
    ByteSpan buffer_;
    const TableType* type_;
    int64_t position_;
    int64_t vtable_ = 0;
    int64_t vtableSize_ = 0;
};

class Vector {
public:
    /// `position` is that of the length, or 0 when the vector is absent.
    Vector(ByteSpan buffer, int64_t position, const Field& field, int width);

    explicit operator bool() const { return position_ != 0; }
    int64_t size() const { return size_; }
    int64_t position() const { return position_; }
    int64_t positionOf(int64_t index) const { return position_ + kOffsetBytes + index * width_; }
    ByteSpan bytes() const;

    int64_t integer(int64_t index) const;
    double real(int64_t index) const;
    Vector string(int64_t index) const;
    Table table(int64_t index) const;
    std::string enumName(int64_t index) const;

    template <class T>
    std::vector<T> numbers() const
    {
        std::vector<T> values(size_);
        for (int64_t i = 0; i < size_; ++i) {
            values[i] = std::is_floating_point_v<T> ? static_cast<T>(real(i)) : static_cast<T>(integer(i));
        }
        return values;
    }

    /// What `read` makes of each table.
    template <class Read>
    auto map(Read read) const
    {
        std::vector<decltype(read(table(0)))> results;
        results.reserve(size_);
        for (int64_t i = 0; i < size_; ++i) {
            results.push_back(read(table(i)));
        }
        return results;
    }

private:
    ByteSpan buffer_;
    const Field* field_;
    int64_t position_;
    int64_t size_ = 0;
    int width_;
};

} // namespace tensorstep::flat
