#pragma once

#include "core/model/model.h"
#include "core/runtime/real_values.h"

#include <limits>

namespace tensorstep {

/// What one quick pass over a tensor finds. Cheap enough to take after every node.
struct ValueSummary {
    int64_t count = 0;
    int64_t nonFinite = 0;
    /// Of the finite real values; infinite when there are none.
    double min = std::numeric_limits<double>::infinity();
    double max = -std::numeric_limits<double>::infinity();
    double sum = 0;
    int64_t zeros = 0;
    /// Quantized elements at the ends of their type's range.
    int64_t atLowest = 0;
    int64_t atHighest = 0;

    double share(int64_t elements) const
    {
        return count > 0 ? static_cast<double>(elements) / static_cast<double>(count) : 0;
    }
};

/// A tensor that holds no numbers gives an empty summary.
ValueSummary summarize(const Tensor& value, const RealMapping& mapping);
bool hasNonFinite(const Tensor& value);

/// The ends of a quantized range at which values pile up by design, as zeros do after a ReLU.
struct ExpectedClipping {
    bool low = false;
    bool high = false;

    /// The elements at an end that is not expected.
    int64_t saturated(const ValueSummary& summary) const
    {
        return (low ? 0 : summary.atLowest) + (high ? 0 : summary.atHighest);
    }
};

ExpectedClipping expectedClipping(const TensorInfo& info);

} // namespace tensorstep
