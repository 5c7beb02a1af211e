#include "core/model/compression.h"

#include "core/base/text.h"
#include "core/model/flat/verify.h"
#include "core/model/metadata.h"

#include <utility>

namespace tensorstep {
namespace {

/// Takes bits from the highest of each byte to the lowest.
class BitCursor {
public:
    explicit BitCursor(ByteSpan bytes) : bytes_(bytes) {}

    /// Zeros follow the last byte, since a Huffman table looks further than the last code is long.
    int64_t peek(int count) const
    {
        int64_t bits = 0;
        for (int64_t at = position_; at < position_ + count; ++at) {
            bits = bits << 1 | (at / 8 < std::ssize(bytes_) ? bytes_[at / 8] >> (7 - at % 8) & 1 : 0);
        }
        return bits;
    }

    int64_t take(int count)
    {
        const int64_t bits = peek(count);
        position_ += count;
        require(position_ <= 8 * std::ssize(bytes_), "its {} encoded bytes end before its last value", bytes_.size());
        return bits;
    }

private:
    ByteSpan bytes_;
    int64_t position_ = 0;
};

/// The tensor's bytes, where `next(channel)` gives those of each element in turn.
template <class Next>
std::vector<uint8_t> decodeElements(const TensorInfo& info, ByteSpan encoded, Next next)
{
    const int64_t count = info.shape.count();
    require(count <= 8 * std::ssize(encoded), "{} encoded bytes cannot hold its {} values", encoded.size(), count);
    const int64_t channels = std::max<int64_t>(std::ssize(info.quantization.scales), 1);
    const int axis = info.quantization.axis;
    require(channels == 1 || (axis < info.shape.rank() && info.shape[axis] == channels),
            "its {} scales do not fit its shape {}", channels, info.shape);
    const int64_t run = channels == 1 ? count : info.shape.count(axis + 1, info.shape.rank());
    std::vector<uint8_t> bytes;
    bytes.reserve(byteSizeOf(info.type, count));
    for (int64_t i = 0; i < count; ++i) {
        const ByteSpan value = next(i / run % channels);
        bytes.insert(bytes.end(), value.begin(), value.end());
    }
    return bytes;
}

int64_t compressedWidthOf(const TensorInfo& info)
{
    require(bitsOf(info.type) >= 8 && bitsOf(info.type) <= 64, "{} cannot be compressed", info.type);
    return bitsOf(info.type) / 8;
}

ByteSpan tableEntry(ByteSpan table, int64_t index, int64_t width)
{
    require((index + 1) * width <= std::ssize(table), "it refers to entry {} of a table of {}", index,
            std::ssize(table) / width);
    return table.subspan(index * width, width);
}

ByteSpan lowBytesOf(const int64_t& number, int64_t width)
{
    return {reinterpret_cast<const uint8_t*>(&number), static_cast<size_t>(width)};
}

/// A set bit takes the next of the kept values; a clear one is a real zero.
std::vector<uint8_t> restorePruned(const TensorInfo& info, ByteSpan flags, ByteSpan kept)
{
    const int64_t width = compressedWidthOf(info);
    const std::vector<int64_t> zeros =
        info.quantization.isAffine() ? info.quantization.zeroPoints : std::vector{int64_t{0}};
    BitCursor bits(flags);
    int64_t used = 0;
    return decodeElements(info, flags, [&](int64_t channel) {
        return bits.take(1) != 0 ? tableEntry(kept, used++, width) : lowBytesOf(zeros[channel], width);
    });
}

/// An entry has, from its highest bit: whether it is a symbol, a count of four bits, and a payload. A symbol's count is
/// how many of the bits just looked at were its code. Otherwise the next table lies `payload` entries on, and looks at
/// count + 1 bits.
std::vector<uint8_t> decodeHuffman(const TensorInfo& info, ByteSpan codes, uint8_t parameters, ByteSpan tables)
{
    const int entryBytes = (parameters & 1) != 0 ? 4 : 2;
    const int payloadBits = 8 * entryBytes - 5;
    require(info.type == DataType::Int8 || (info.type == DataType::Int16 && entryBytes == 4),
            "a Huffman table of {} bits cannot hold {}", 8 * entryBytes, info.type);
    BitCursor bits(codes);
    int64_t payload = 0;
    return decodeElements(info, codes, [&](int64_t /*channel*/) {
        int looksAt = (parameters >> 4) + 1;
        for (int64_t at = 0;; at += payload) {
            at += bits.peek(looksAt);
            const int64_t entry = flat::loadInteger(tableEntry(tables, at, entryBytes), 0, entryBytes, false);
            const auto count = static_cast<int>(entry >> payloadBits & 15);
            payload = entry & ((1 << payloadBits) - 1);
            if (entry >> (payloadBits + 4) != 0) {
                bits.take(std::min(count, looksAt));
                return lowBytesOf(payload, compressedWidthOf(info));
            }
            bits.take(std::exchange(looksAt, count + 1));
        }
    });
}

} // namespace

std::map<TensorId, Compression> readCompressions(const Model& model)
try {
    std::map<TensorId, Compression> all;
    const ByteSpan bytes = metadataBytes(model, kCompressionMetadata).value_or(ByteSpan());
    if (bytes.empty()) {
        return all;
    }
    const flat::Table root = flat::verifiedRoot(bytes, flat::compressionMetadataType());
    require(root.integer("schema_version") <= 1, "it has version {}, and only 1 is known",
            root.integer("schema_version"));
    const flat::Vector subgraphs = root.vector("subgraphs");
    for (int subgraph = 0; subgraph < subgraphs.size(); ++subgraph) {
        const flat::Vector tensors = subgraphs.table(subgraph).vector("lut_tensors");
        for (int64_t i = 0; i < tensors.size(); ++i) {
            const flat::Table table = tensors.table(i);
            const int64_t buffer = table.integer("value_buffer");
            require(buffer < std::ssize(model.buffers), "it refers to buffer {}, but the model has {}", buffer,
                    model.buffers.size());
            all[{subgraph, static_cast<int>(table.integer("tensor"))}] = {
                .indexBits = static_cast<int>(table.integer("index_bitwidth")),
                .tableBuffer = static_cast<int>(buffer)};
        }
    }
    return all;
} catch (const Error& error) {
    fail("its {} cannot be read: {}", kCompressionMetadata, error.what());
}

std::vector<uint8_t> expandIndices(const TensorInfo& info, ByteSpan indices, int indexBits, ByteSpan tables,
                                   std::optional<int64_t> tableLength)
{
    constexpr int kWidestIndex = 7;
    require(indexBits >= 1 && indexBits <= kWidestIndex, "its indices have {} bits, expected 1 to {}", indexBits,
            kWidestIndex);
    const int64_t width = compressedWidthOf(info);
    const int64_t length =
        tableLength.value_or(std::ssize(tables) / width / std::max<int64_t>(std::ssize(info.quantization.scales), 1));
    BitCursor bits(indices);
    return decodeElements(info, indices, [&](int64_t channel) {
        const int64_t index = bits.take(indexBits);
        require(index < length, "it refers to entry {} of a table of {}", index, length);
        return tableEntry(tables, channel * length + index, width);
    });
}

std::vector<uint8_t> decodeWeights(const TensorInfo& output, ByteSpan encoded, ByteSpan ancillary)
{
    // The header: the method, its own version, at byte 4 the method's version, then the method's parameters.
    constexpr size_t kHeaderBytes = 16;
    enum class Method : uint8_t { LookUp, Huffman, Pruning };
    require(ancillary.size() >= kHeaderBytes, "its tables lack their header of {} bytes", kHeaderBytes);
    const auto method = static_cast<Method>(ancillary[0]);
    require(method <= Method::Pruning, "method {} is none of look-up tables, Huffman codes and pruning", ancillary[0]);
    require(ancillary[1] == 1 && ancillary[4] == 1, "its header has the versions {} and {}, and only 1 is known",
            ancillary[1], ancillary[4]);
    const ByteSpan tables = ancillary.subspan(kHeaderBytes);
    if (method == Method::LookUp) {
        return expandIndices(output, encoded, ancillary[5] & 7, tables, ancillary[6]);
    }
    return method == Method::Huffman ? decodeHuffman(output, encoded, ancillary[5], tables)
                                     : restorePruned(output, encoded, tables);
}

std::string toString(const Compression& compression)
{
    return fmt::format("{}-bit indices into the tables in buffer {}, {} in all", compression.indexBits,
                       compression.tableBuffer, formatBytes(compression.storedBytes));
}

} // namespace tensorstep
