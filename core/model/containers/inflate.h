#pragma once

#include "core/base/bytes.h"

#include <vector>

namespace tensorstep {

constexpr int64_t kMaxInflatedBytes = int64_t{1} << 30;

bool isGzip(ByteSpan bytes);
/// Both fail on damage, and when the result would be over `kMaxInflatedBytes`.
std::vector<uint8_t> gunzip(ByteSpan bytes);
std::vector<uint8_t> inflateRaw(ByteSpan bytes, int64_t expectedSize);
/// The first few bytes of raw data; fewer, or none, when it is short or damaged.
std::vector<uint8_t> inflateHead(ByteSpan bytes, size_t count);

uint32_t crc32Of(ByteSpan bytes);

} // namespace tensorstep
