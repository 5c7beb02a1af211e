#include "core/model/containers/inflate.h"

#include "core/base/error.h"
#include "core/base/text.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <memory>

namespace tensorstep {
namespace {

constexpr int kGzipWindow = MAX_WBITS + 16;
constexpr int kRawWindow = -MAX_WBITS;

/// Gives `consume` each piece of the result. Gzip members may follow one another.
template <class Consume>
void inflatePieces(ByteSpan bytes, int window, Consume consume)
{
    z_stream stream{};
    require(inflateInit2(&stream, window) == Z_OK, "there is no memory to decompress it");
    const std::unique_ptr<z_stream, int (*)(z_stream*)> closer(&stream, inflateEnd);
    std::vector<uint8_t> piece(size_t{1} << 16);
    while (true) {
        stream.next_in = bytes.data();
        stream.avail_in = static_cast<uInt>(std::min<size_t>(bytes.size(), kMaxInflatedBytes));
        stream.next_out = piece.data();
        stream.avail_out = static_cast<uInt>(piece.size());
        const int status = inflate(&stream, Z_NO_FLUSH);
        require(status != Z_BUF_ERROR, "its compressed data is truncated, as after an unfinished download");
        require(status == Z_OK || status == Z_STREAM_END, "its compressed data is damaged ({})",
                stream.msg != nullptr ? stream.msg : zError(status));
        bytes = bytes.subspan(stream.next_in - bytes.data());
        consume(ByteSpan(piece).first(piece.size() - stream.avail_out));
        if (status == Z_STREAM_END) {
            if (window != kGzipWindow || !isGzip(bytes)) {
                return;
            }
            inflateReset(&stream);
        }
    }
}

void requireWithinLimit(int64_t size)
{
    if (size > kMaxInflatedBytes) {
        fail("it decompresses to more than the limit of {}; unpack it first", formatBytes(kMaxInflatedBytes));
    }
}

std::vector<uint8_t> inflateExactly(ByteSpan bytes, int window, int64_t size)
{
    requireWithinLimit(size);
    std::vector<uint8_t> result;
    // A stated size may be a lie, so reserve no more than deflate can expand these bytes to.
    constexpr int64_t kLargestRatio = 1032;
    result.reserve(std::min(size, std::ssize(bytes) * kLargestRatio));
    inflatePieces(bytes, window, [&](ByteSpan piece) {
        require(std::ssize(result) + std::ssize(piece) <= size, "it decompresses to more than its stated size");
        result.insert(result.end(), piece.begin(), piece.end());
    });
    require(std::ssize(result) == size, "it decompresses to less than its stated size");
    return result;
}

} // namespace

bool isGzip(ByteSpan bytes)
{
    return asText(bytes).starts_with("\x1f\x8b\x08");
}

std::vector<uint8_t> gunzip(ByteSpan bytes)
{
    // Measured first, so that a bomb costs no memory.
    int64_t size = 0;
    inflatePieces(bytes, kGzipWindow, [&](ByteSpan piece) { requireWithinLimit(size += std::ssize(piece)); });
    return inflateExactly(bytes, kGzipWindow, size);
}

std::vector<uint8_t> inflateRaw(ByteSpan bytes, int64_t expectedSize)
{
    return inflateExactly(bytes, kRawWindow, expectedSize);
}

std::vector<uint8_t> inflateHead(ByteSpan bytes, size_t count)
{
    constexpr size_t kEnoughInput = 4096;
    std::vector<uint8_t> head(count);
    z_stream stream{.next_in = bytes.data(),
                    .avail_in = static_cast<uInt>(std::min(bytes.size(), kEnoughInput)),
                    .next_out = head.data(),
                    .avail_out = static_cast<uInt>(count)};
    if (inflateInit2(&stream, kRawWindow) == Z_OK) {
        inflate(&stream, Z_SYNC_FLUSH);
        inflateEnd(&stream);
    }
    head.resize(count - stream.avail_out);
    return head;
}

uint32_t crc32Of(ByteSpan bytes)
{
    return static_cast<uint32_t>(crc32_z(0, bytes.data(), bytes.size()));
}

} // namespace tensorstep
