#include "core/rewrite/flat_writer.h"

#include <bit>

namespace tensorstep::flat {

Writer::Ref Writer::scalars(ByteSpan bytes, int width)
{
    constexpr size_t kOpaqueAlignment = 16;
    // FlatBuffers only asserts its limit. Half of it is left for the tables.
    require(builder_.GetSize() + bytes.size() < FLATBUFFERS_MAX_BUFFER_SIZE / 2,
            "its options and lists are over the limit of 1 GiB");
    const size_t count = bytes.size() / width;
    // Bytes may be anything, such as a custom operator's tables of wider numbers.
    builder_.ForceVectorAlignment(count, width, width == 1 ? kOpaqueAlignment : width);
    builder_.PreAlign<flatbuffers::uoffset_t>(bytes.size());
    uint8_t* target = nullptr;
    const Ref vector = builder_.CreateUninitializedVector(bytes.size(), &target).o;
    copyBytes(target, bytes.data(), std::ssize(bytes));
    flatbuffers::WriteScalar(target - kOffsetBytes, static_cast<flatbuffers::uoffset_t>(count));
    return vector;
}

Writer::Ref Writer::list(const std::vector<Ref>& items)
{
    return builder_.CreateVector(std::vector<flatbuffers::Offset<void>>(items.begin(), items.end())).o;
}

Writer::Ref Writer::table(const Table& base, const std::vector<Entry>& entries)
{
    const std::vector<Field>& fields = base.type().fields;
    std::vector<std::optional<int64_t>> values(fields.size());
    for (const Entry& entry : entries) {
        values[base.type().field(entry.field).slot] = entry.value;
    }
    for (const Field& field : fields) {
        if (!values[field.slot] && base.positionOf(field.slot) != 0) {
            values[field.slot] = copyOf(base, field);
        }
    }
    const flatbuffers::uoffset_t start = builder_.StartTable();
    // Widest first, which needs no padding.
    for (int width = sizeof(int64_t); width > 0; width /= 2) {
        for (const Field& field : fields) {
            if (values[field.slot] && (field.isScalar() ? field.width : kOffsetBytes) == width) {
                add(field, *values[field.slot]);
            }
        }
    }
    return builder_.EndTable(start);
}

std::vector<uint8_t> Writer::finish(Ref root, const char* identifier)
{
    builder_.Finish(flatbuffers::Offset<void>(root), identifier);
    return {builder_.GetBufferPointer(), builder_.GetBufferPointer() + builder_.GetSize()};
}

int64_t Writer::copyOf(const Table& source, const Field& field)
{
    if (field.isScalar()) {
        return field.kind == Kind::Float ? floatBits(field, source.real(field)) : source.integer(field);
    }
    if (!field.isVector && field.kind != Kind::String) {
        return table(source.table(field));
    }
    const Vector vector = source.vector(field);
    if (!field.isVector) {
        return text(asText(vector.bytes()));
    }
    if (field.holdsScalars()) {
        return scalars(vector.bytes(), field.width);
    }
    std::vector<Ref> items(vector.size());
    for (int64_t i = 0; i < vector.size(); ++i) {
        items[i] = field.kind == Kind::String ? text(asText(vector.string(i).bytes())) : table(vector.table(i));
    }
    return list(items);
}

void Writer::add(const Field& field, int64_t value)
{
    const flatbuffers::voffset_t slot = flatbuffers::FieldIndexToOffset(field.slot);
    if (!field.isScalar()) {
        builder_.AddOffset(slot, flatbuffers::Offset<void>(value));
        return;
    }
    const int64_t absent = field.kind == Kind::Float ? floatBits(field, field.defaultReal) : field.defaultInteger;
    switch (field.width) {
    case 1: builder_.AddElement<uint8_t>(slot, value, absent); break;
    case 2: builder_.AddElement<uint16_t>(slot, value, absent); break;
    case 4: builder_.AddElement<uint32_t>(slot, value, absent); break;
    default: builder_.AddElement<int64_t>(slot, value, absent);
    }
}

int64_t floatBits(const Field& field, double value)
{
    return field.width == sizeof(float) ? std::bit_cast<uint32_t>(static_cast<float>(value))
                                        : std::bit_cast<int64_t>(value);
}

} // namespace tensorstep::flat
