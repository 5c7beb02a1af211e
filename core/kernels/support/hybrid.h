#pragma once

// A hybrid kernel has float activations and integer weights: it quantizes each input row to int8 as it runs.

#include <cstdint>
#include <span>
#include <vector>

namespace tensorstep::kernels {

/// How one row's floats map to int8: real = scale × (stored − zeroPoint).
struct RowScale {
    float scale = 1;
    int32_t zeroPoint = 0;
    /// What the floats are multiplied by. It is not always exactly 1 / scale.
    float inverse = 1;
    /// The least stored value; a symmetric row leaves -128 unused.
    int32_t lowest = -128;

    /// For a row whose values span [min, max]. A symmetric row has the zero point 0.
    static RowScale of(float min, float max, bool asymmetric);
    /// Ties round away from zero, before the zero point is added, as on x86-64 and Arm. NaN gives `lowest`.
    int8_t quantize(float value) const;
};

/// Fills `stored`, which is as long as `row`.
RowScale quantizeRow(std::span<const float> row, bool asymmetric, std::span<int8_t> stored);

struct QuantizedRows {
    /// Laid out like the floats.
    std::vector<int8_t> values;
    std::vector<RowScale> rows;
};

/// Quantizes consecutive rows of `length` values, each by its own range.
QuantizedRows quantizeRows(std::span<const float> values, int64_t length, bool asymmetric);

} // namespace tensorstep::kernels
