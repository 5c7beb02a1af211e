#pragma once

// Reading protocol buffers. Switching on tag and wire type together makes a field of the wrong type an unknown field,
// which is what protobuf does, and keeps protozero's assertions from firing on a damaged file.

#include <protozero/pbf_reader.hpp>

#include <string_view>

namespace tensorstep::flex {

constexpr uint32_t varintField(uint32_t number)
{
    return protozero::tag_and_type(number, protozero::pbf_wire_type::varint);
}

/// Also a string, a message or a packed list.
constexpr uint32_t bytesField(uint32_t number)
{
    return protozero::tag_and_type(number, protozero::pbf_wire_type::length_delimited);
}

constexpr uint32_t floatField(uint32_t number)
{
    return protozero::tag_and_type(number, protozero::pbf_wire_type::fixed32);
}

inline std::string_view readBytes(protozero::pbf_reader& reader)
{
    const protozero::data_view view = reader.get_view();
    return {view.data(), view.size()};
}

/// Calls `read(field, reader)` for each field; it returns false for one that it leaves unread.
template <class Read>
void forEachField(std::string_view message, const Read& read)
{
    protozero::pbf_reader reader(message.data(), message.size());
    while (reader.next()) {
        if (!read(reader.tag_and_type(), reader)) {
            reader.skip();
        }
    }
}

/// Calls `read(bytes)` for each occurrence of one string or message field.
template <class Read>
void forEachBytes(std::string_view message, uint32_t number, const Read& read)
{
    forEachField(message, [&](uint32_t field, protozero::pbf_reader& reader) {
        if (field == bytesField(number)) {
            read(readBytes(reader));
        }
        return field == bytesField(number);
    });
}

/// The last occurrence of a string or message field; empty when absent.
inline std::string_view bytesIn(std::string_view message, uint32_t number)
{
    std::string_view last;
    forEachBytes(message, number, [&](std::string_view bytes) { last = bytes; });
    return last;
}

/// The last occurrence of an integer field; 0 when absent.
inline int64_t integerIn(std::string_view message, uint32_t number)
{
    int64_t last = 0;
    forEachField(message, [&](uint32_t field, protozero::pbf_reader& reader) {
        if (field == varintField(number)) {
            last = reader.get_int64();
        }
        return field == varintField(number);
    });
    return last;
}

} // namespace tensorstep::flex
