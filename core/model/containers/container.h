#pragma once

// Finds the models inside other files. Errors give the cause without the file's name.

#include "core/base/bytes.h"

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace tensorstep {

struct Member {
    std::string name;
    /// The model in place; unused when there is a `decode`.
    ByteSpan bytes;
    std::function<std::vector<uint8_t>()> decode;
    /// External weights that the container holds for this model.
    ByteSpan weights;
};

struct Container {
    /// "ZIP archive"
    std::string kind;
    /// At least one.
    std::vector<Member> members;
    /// What else it holds, such as a tokenizer.
    std::vector<Member> otherFiles = {};
};

/// Owns bytes that were decompressed or parsed. They never move.
using DecodedBytes = std::deque<std::vector<uint8_t>>;

/// Each gives nothing when the file is of another kind, and fails when it is damaged or holds no model.
std::optional<Container> readZipContainer(ByteSpan file, DecodedBytes& decoded);
std::optional<Container> readTarContainer(ByteSpan file);
std::optional<Container> readLitertlmContainer(ByteSpan file);
/// Text without a model's array counts as another kind.
std::optional<Container> readCArrays(ByteSpan file, DecodedBytes& decoded);

} // namespace tensorstep
