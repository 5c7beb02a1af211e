#include "core/model/flat/table.h"

#include <algorithm>
#include <limits>

namespace tensorstep::flat {
namespace {

int64_t follow(ByteSpan buffer, int64_t position)
{
    const auto offset = load<int32_t>(buffer, position);
    require(offset > 0, "the offset at byte {} does not point forward", position);
    return position + offset;
}

std::string nameOfValue(const Field& field, int64_t number)
{
    const EnumType::Value* value = field.values->find(number);
    return value != nullptr ? std::string(value->name) : std::to_string(number);
}

} // namespace

PastTheEnd::PastTheEnd(int64_t end) : Error(fmt::format("it reaches byte {}, past the end", end)), neededSize(end) {}

ByteSpan slice(ByteSpan bytes, uint64_t offset, uint64_t size)
{
    if (offset > bytes.size() || size > bytes.size() - offset) [[unlikely]] {
        constexpr uint64_t kFar = std::numeric_limits<int64_t>::max() / 2;
        throw PastTheEnd(static_cast<int64_t>(std::min(offset, kFar) + std::min(size, kFar)));
    }
    return bytes.subspan(offset, size);
}

int64_t loadInteger(ByteSpan bytes, uint64_t offset, int width, bool isSigned)
{
    switch (width) {
    case 1: return isSigned ? int64_t{load<int8_t>(bytes, offset)} : load<uint8_t>(bytes, offset);
    case 2: return isSigned ? int64_t{load<int16_t>(bytes, offset)} : load<uint16_t>(bytes, offset);
    case 4: return isSigned ? int64_t{load<int32_t>(bytes, offset)} : load<uint32_t>(bytes, offset);
    default: return load<int64_t>(bytes, offset);
    }
}

double loadReal(ByteSpan bytes, uint64_t offset, int width)
{
    require(width == 4 || width == 8, "the number at byte {} is not a float", offset);
    return width == 4 ? load<float>(bytes, offset) : load<double>(bytes, offset);
}

Table::Table(ByteSpan buffer, int64_t position, const TableType& type)
    : buffer_(buffer), type_(&type), position_(position)
{
    if (position == 0) {
        return;
    }
    vtable_ = position - load<int32_t>(buffer, position);
    require(vtable_ >= 0 && position % 4 == 0 && vtable_ % 2 == 0, "there is no table at byte {}", position);
    vtableSize_ = load<uint16_t>(buffer, vtable_);
    require(vtableSize_ >= kVtableHeaderBytes && vtableSize_ % 2 == 0, "there is no table at byte {}", position);
    slice(buffer, vtable_, vtableSize_);
}

Table Table::root(ByteSpan buffer, const TableType& type)
{
    return {buffer, follow(buffer, 0), type};
}

int64_t Table::size() const
{
    return position_ != 0 ? load<uint16_t>(buffer_, vtable_ + 2) : 0;
}

int Table::slotCount() const
{
    return position_ != 0 ? static_cast<int>((vtableSize_ - kVtableHeaderBytes) / 2) : 0;
}

int64_t Table::positionOf(int slot) const
{
    const int64_t offset = slot < slotCount() ? load<uint16_t>(buffer_, vtable_ + kVtableHeaderBytes + 2 * slot) : 0;
    return offset != 0 ? position_ + offset : 0;
}

int64_t Table::targetOf(int slot) const
{
    const int64_t position = positionOf(slot);
    return position != 0 ? follow(buffer_, position) : 0;
}

int64_t Table::integer(const Field& field) const
{
    const int64_t position = positionOf(field.slot);
    return position != 0 ? loadInteger(buffer_, position, field.width, field.kind == Kind::Signed)
                         : field.defaultInteger;
}

double Table::real(const Field& field) const
{
    const int64_t position = positionOf(field.slot);
    return position != 0 ? loadReal(buffer_, position, field.width) : field.defaultReal;
}

Vector Table::vector(const Field& field) const
{
    return {buffer_, targetOf(field.slot), field, field.isVector ? field.width : 1};
}

Table Table::table(const Field& field) const
{
    if (field.kind == Kind::Table) {
        return {buffer_, targetOf(field.slot), *field.table};
    }
    static const TableType kUnknown{.name = "unknown"};
    const int64_t tag = integer(type_->fields[field.slot - 1]);
    const EnumType::Value* member = field.values->find(tag);
    return {buffer_, tag != 0 ? targetOf(field.slot) : 0, tag != 0 && member != nullptr ? *member->table : kUnknown};
}

Vector Table::vector(std::string_view name) const
{
    return vector(type_->field(name));
}

std::string Table::text(std::string_view name) const
{
    return std::string(asText(vector(name).bytes()));
}

std::string Table::enumName(std::string_view name) const
{
    return nameOfValue(type_->field(name), integer(name));
}

Vector::Vector(ByteSpan buffer, int64_t position, const Field& field, int width)
    : buffer_(buffer), field_(&field), position_(position), width_(width)
{
    if (position != 0) {
        size_ = load<uint32_t>(buffer, position);
        slice(buffer, positionOf(0), size_ * width);
    }
}

ByteSpan Vector::bytes() const
{
    return position_ != 0 ? buffer_.subspan(positionOf(0), size_ * width_) : ByteSpan();
}

int64_t Vector::integer(int64_t index) const
{
    return loadInteger(buffer_, positionOf(index), width_, field_->kind == Kind::Signed);
}

double Vector::real(int64_t index) const
{
    return loadReal(buffer_, positionOf(index), width_);
}

Vector Vector::string(int64_t index) const
{
    return {buffer_, follow(buffer_, positionOf(index)), *field_, 1};
}

Table Vector::table(int64_t index) const
{
    require(index >= 0 && index < size_, "{} has no element {}", field_->name, index);
    return {buffer_, follow(buffer_, positionOf(index)), *field_->table};
}

std::string Vector::enumName(int64_t index) const
{
    return nameOfValue(*field_, integer(index));
}

} // namespace tensorstep::flat
