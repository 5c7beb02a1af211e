#pragma once

#include "core/analysis/causes/lab.h"

namespace tensorstep::causes {

/// The values that a tensor ought to hold, and what its number format would do to them.
struct TensorSurvey {
    /// When it is first written.
    Moment moment;
    /// Of the finite values, as is all that follows.
    int64_t count = 0;
    ValueRange range;
    double energy = 0;
    /// Where the largest magnitude lies in its first value.
    int64_t peakElement = 0;
    /// The smallest magnitude above zero.
    double least = std::numeric_limits<double>::infinity();
    /// The largest magnitudes along the last axis.
    std::vector<float> channelPeaks;

    /// The values beyond the quantized range, and the squares of what is cut off.
    int64_t clipped = 0;
    double clippedEnergy = 0;
    /// The values other than zero that round to it.
    int64_t lost = 0;
    /// The values other than zero within an eighth of the quantized range, and those of them within a few steps.
    ValueRange ordinary;
    int64_t small = 0;
    int64_t tiny = 0;
    /// The values between an eighth and a half of the range.
    int64_t middling = 0;

    /// `step` and `capacity` are those of the tensor that stores the values, if that is quantized.
    void add(const Tensor& real, double step, const std::optional<ValueRange>& capacity);
    double share(int64_t elements) const { return static_cast<double>(elements) / static_cast<double>(count); }
    double span() const { return count > 0 ? range.max - range.min : 0; }
    /// The error of clipping against the signal, in amplitude: from 0 to 1.
    double clippingLoss() const;
};

/// The largest magnitude of float32 values for each place on an axis.
std::vector<float> channelPeaksOf(const Tensor& real, int axis);

/// The tensors of a run.
class Survey {
public:
    explicit Survey(const Model& model) : model_(&model) {}

    void add(TensorId id, const Tensor& real, Moment moment);
    /// Null for a tensor that has had no finite value.
    const TensorSurvey* find(TensorId id) const;
    /// In the order in which they were first written.
    const std::vector<TensorId>& tensors() const { return order_; }

private:
    const Model* model_;
    std::map<TensorId, TensorSurvey> surveys_;
    std::vector<TensorId> order_;
};

} // namespace tensorstep::causes
