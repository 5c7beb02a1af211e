#pragma once

// TFLite Micro's compressed weights. Errors give the cause without naming the tensor.

#include "core/model/model.h"

#include <map>

namespace tensorstep {

/// The metadata entry that lists the compressed constants.
constexpr std::string_view kCompressionMetadata = "COMPRESSION_METADATA";

/// What that entry says, for a model whose buffers and metadata entries have been read.
std::map<TensorId, Compression> readCompressions(const Model& model);

/// Replaces packed `indices` by their values. Each channel of `info` has a table of its own: of `tableLength` values,
/// or else an equal share of `tables`.
std::vector<uint8_t> expandIndices(const TensorInfo& info, ByteSpan indices, int indexBits, ByteSpan tables,
                                   std::optional<int64_t> tableLength = {});

/// The bytes of one output of a TFLM_DECODE node. `ancillary` names the method and holds its tables.
std::vector<uint8_t> decodeWeights(const TensorInfo& output, ByteSpan encoded, ByteSpan ancillary);

/// "2-bit indices into the tables in buffer 5, 20 B in all"
std::string toString(const Compression& compression);

} // namespace tensorstep
