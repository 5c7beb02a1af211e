#pragma once

// The integer arithmetic of SOFTMAX and LOG_SOFTMAX. An element enters by its gap: how many stored steps it lies
// below the largest of its row. Its weight is e^(−beta × real gap), and the row's total is the sum of its weights.

#include "core/kernels/support/quantized_unary.h"

namespace tensorstep::kernels {

/// For 8-bit inputs.
class Softmax8 {
public:
    /// Fails for a negative beta.
    Softmax8(const Affine& input, float beta);

    /// What an element adds to the total, with 12 integer bits.
    int32_t summand(int gap) const { return roundingShiftRight(weights_[gap], kTotalIntegerBits); }

    /// One over the total; its result is the probability in units of 2^-`outputBits`.
    static Multiplier normalizer(int64_t total, int outputBits);
    int32_t probability(int gap, Multiplier normalizer) const { return normalizer.apply(weights_[gap]); }

    struct LogTotal {
        /// With 5 integer bits.
        int32_t value = 0;
        /// From this gap on, a logarithm is below what the arithmetic can hold.
        int firstLostGap = 0;
    };

    LogTotal logTotal(int64_t total) const;
    /// In sixteenths, from -255 to 0.
    int32_t logProbability(int gap, LogTotal total) const;

private:
    static constexpr int kExponentIntegerBits = 5;
    static constexpr int kTotalIntegerBits = 12;

    /// From a negated gap to the exponent.
    Multiplier toExponent_;
    /// Gaps past it weigh nothing.
    int widestGap_ = 0;
    /// As fractions.
    std::array<int32_t, 256> weights_{};
};

/// For int16, with weights and probabilities in units of 2^-15.
class Softmax16 {
public:
    /// Fails for a negative beta.
    Softmax16(const Affine& input, float beta);

    int32_t weight(int32_t gap) const;

    /// One over the total, as `mantissa / 2^shift`.
    struct Normalizer {
        int32_t mantissa = 0;
        int shift = 0;

        int32_t operator()(int32_t weight) const;
    };

    static Normalizer normalizer(int64_t total);

private:
    /// To the table's input, whose whole range is exponents from -10 to 0.
    Multiplier toTable_;
};

} // namespace tensorstep::kernels
