#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

namespace tensorstep {

using ByteSpan = std::span<const uint8_t>;

inline std::string_view asText(ByteSpan bytes)
{
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline ByteSpan asBytes(std::string_view text)
{
    return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

/// Reads a little-endian value at any alignment. The caller checks the bounds.
template <class T>
T loadUnaligned(const uint8_t* address)
{
    T value;
    std::memcpy(static_cast<void*>(&value), address, sizeof(T));
    return value;
}

/// `memcpy` that accepts the null pointers of empty tensors.
inline void copyBytes(void* to, const void* from, int64_t count)
{
    if (count > 0) {
        std::memcpy(to, from, static_cast<size_t>(count));
    }
}

} // namespace tensorstep
