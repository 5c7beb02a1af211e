#pragma once

#include "core/base/cancel.h"
#include "core/model/model.h"
#include "core/runtime/tensor.h"

#include <string>
#include <vector>

namespace tensorstep {

struct TopValue {
    /// A flat index.
    int64_t index = 0;
    /// Untrusted text; empty when there is none.
    std::string label;
    /// Dequantized.
    double value = 0;
};

/// The labels that the model embeds for a subgraph output; empty when it has none.
std::vector<std::string> labelsFor(const Model& model, TensorId id);

/// The `count` highest real values, highest first, with NaN last. Empty for a tensor that holds no numbers.
std::vector<TopValue> topValues(const Model& model, TensorId id, const Tensor& value,
                                const std::vector<std::string>& labels, int count,
                                const CancelFlag& cancel = CancelFlag::never());

/// The extent of the axis that labels run along: the last that is not 1.
int64_t classCountOf(const Shape& shape);

} // namespace tensorstep
