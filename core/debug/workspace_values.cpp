#include "core/debug/workspace_values.h"

#include <charconv>

namespace tensorstep {
namespace {

/// Differences closer than this share a patch.
constexpr int64_t kBridgedGap = 32;

std::string toHex(ByteSpan bytes)
{
    constexpr std::string_view kDigits = "0123456789abcdef";
    std::string hex;
    hex.reserve(2 * bytes.size());
    for (const uint8_t byte : bytes) {
        hex += {kDigits[byte >> 4], kDigits[byte & 15]};
    }
    return hex;
}

} // namespace

std::vector<Patch> patchesBetween(ByteSpan base, ByteSpan value)
{
    if (base.size() != value.size()) {
        return {{0, toHex(value)}};
    }
    std::vector<Patch> patches;
    const int64_t size = std::ssize(value);
    for (int64_t first = 0; first < size; ++first) {
        if (base[first] == value[first]) {
            continue;
        }
        int64_t last = first;
        for (int64_t i = first; i < std::min(size, last + kBridgedGap); ++i) {
            last = base[i] != value[i] ? i : last;
        }
        patches.push_back({first, toHex(value.subspan(first, last - first + 1))});
        first = last;
    }
    return patches;
}

std::vector<uint8_t> applyPatches(ByteSpan base, int64_t size, const std::vector<Patch>& patches)
{
    std::vector<uint8_t> bytes(base.begin(), base.end());
    if (std::ssize(base) != size) {
        require(patches.size() == 1 && std::ssize(patches[0].hex) / 2 == size, "an edit lacks some of its {} bytes",
                size);
        bytes.resize(size);
    }
    for (const auto& [offset, hex] : patches) {
        const int64_t length = std::ssize(hex) / 2;
        require(hex.size() % 2 == 0 && offset >= 0 && offset <= size - length,
                "an edit's bytes lie outside its tensor");
        for (int64_t i = 0; i < length; ++i) {
            const char* digits = &hex[2 * i];
            require(std::from_chars(digits, digits + 2, bytes[offset + i], 16).ptr == digits + 2,
                    "an edit's bytes are not hexadecimal");
        }
    }
    return bytes;
}

} // namespace tensorstep
