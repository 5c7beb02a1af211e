#include "core/runtime/patch.h"

namespace tensorstep {

std::vector<Patch> patchesBetween(ByteSpan base, ByteSpan value)
{
    // Differences closer than this share a patch.
    constexpr int64_t kBridgedGap = 32;
    if (base.size() != value.size()) {
        return {{0, std::string(asText(value))}};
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
        patches.push_back({first, std::string(asText(value.subspan(first, last - first + 1)))});
        first = last;
    }
    return patches;
}

Tensor patched(const Tensor& value, const std::vector<Patch>& patches)
{
    // Patching the offsets of strings, or a handle, could make it point anywhere.
    if (patches.empty() || !isNumeric(value.type())) {
        return value;
    }
    Tensor copy = value.clone();
    const std::span<uint8_t> bytes = copy.mutableBytes();
    for (const Patch& patch : patches) {
        if (patch.offset >= 0 && patch.offset <= std::ssize(bytes) - std::ssize(patch.bytes)) {
            copyBytes(bytes.data() + patch.offset, patch.bytes.data(), std::ssize(patch.bytes));
        }
    }
    // Copying makes proper booleans.
    return value.type() == DataType::Bool ? copy.clone() : copy;
}

} // namespace tensorstep
