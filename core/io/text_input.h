#pragma once

// Text for a model whose metadata has a tokenizer, made into ids as TensorFlow's Task library makes them.

#include "core/model/metadata.h"
#include "core/runtime/tensor.h"

namespace tensorstep {

/// The inputs that one text fills, by tensor index.
struct TextInputs {
    /// Lives as long as the model.
    const TokenizerMetadata* tokenizer = nullptr;
    int ids = 0;
    /// -1 when there is no such input.
    int mask = -1;
    int segments = -1;
};

/// Nothing when the subgraph has no tokenizer.
std::optional<TextInputs> textInputsOf(const Model& model, int subgraph);

/// As int64 in `shape`, padded or cut; a last axis that `resizes` takes their number. Every row of a batch is the same.
Tensor tokenIdsOf(const Model& model, const TokenizerMetadata& tokenizer, std::string_view text, Shape shape,
                  bool resizes, std::vector<std::string>& notices);

/// As int64 in the same shape: 1 up to the last id of each row that is not 0, the padding.
Tensor maskOfTokens(const Tensor& ids);

} // namespace tensorstep
