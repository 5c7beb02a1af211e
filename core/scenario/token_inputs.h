#pragma once

#include "core/io/input_source.h"
#include "core/scenario/origin.h"

namespace tensorstep {

/// The value of a source that `followsTokens`, in the `index`th invocation that has it.
PreparedInput tokenInput(const Model& model, TensorId id, const Shape& shape, const InputSource& source, int64_t index,
                         const Origin& origin);

/// The real values of the last row of an output: the scores of the next token.
std::vector<double> lastRowOf(const Model& model, TensorId id, const Tensor& value);
/// The indices of the `count` highest scores, highest first. Ties go to the lower index, and NaN comes last.
std::vector<int64_t> highestOf(const std::vector<double>& scores, int64_t count);

} // namespace tensorstep
