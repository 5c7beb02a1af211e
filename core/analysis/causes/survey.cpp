#include "core/analysis/causes/survey.h"

#include <cmath>

namespace tensorstep::causes {

void TensorSurvey::add(const Tensor& real, double step, const std::optional<ValueRange>& capacity)
{
    constexpr double kTinySteps = 4;
    const std::span<const float> values = real.values<float>();
    const size_t channels = real.rank() > 0 ? real.shape().back() : 1;
    channelPeaks.resize(values.empty() ? 0 : channels);
    const bool isFirst = count == 0;
    const double reach = capacity ? capacity->magnitude() : 0;
    double peak = 0;
    for (size_t i = 0, channel = 0; i < values.size(); ++i, channel = channel + 1 < channels ? channel + 1 : 0) {
        const double value = values[i];
        const double size = std::abs(value);
        if (!std::isfinite(value)) {
            continue;
        }
        ++count;
        range.include(value);
        if (size == 0) {
            continue;
        }
        energy += size * size;
        least = std::min(least, size);
        channelPeaks[channel] = std::max(channelPeaks[channel], std::abs(values[i]));
        if (isFirst && size > peak) {
            peak = size;
            peakElement = static_cast<int64_t>(i);
        }
        if (!capacity) {
            continue;
        }
        if (const double excess = std::max(value - capacity->max, capacity->min - value); excess > step) {
            ++clipped;
            clippedEnergy += excess * excess;
        }
        if (size < reach / 8) {
            ordinary.include(value);
            ++small;
            tiny += size < kTinySteps * step ? 1 : 0;
            lost += size < step / 2 ? 1 : 0;
        } else {
            middling += size < reach / 2 ? 1 : 0;
        }
    }
}

double TensorSurvey::clippingLoss() const
{
    return energy > 0 ? std::min(std::sqrt(clippedEnergy / energy), 1.0) : 0;
}

std::vector<float> channelPeaksOf(const Tensor& real, int axis)
{
    std::vector<float> peaks(real.shape()[axis]);
    const int64_t inner = real.shape().count(axis + 1, real.rank());
    const std::span<const float> values = real.values<float>();
    for (int64_t i = 0; i < real.count(); ++i) {
        float& peak = peaks[i / inner % std::ssize(peaks)];
        peak = std::max(peak, std::abs(values[i]));
    }
    return peaks;
}

void Survey::add(TensorId id, const Tensor& real, Moment moment)
{
    const auto [entry, isNew] = surveys_.try_emplace(id, TensorSurvey{.moment = moment});
    entry->second.add(real, model_->at(id).quantization.scale(), capacityOf(model_->at(id)));
    if (isNew) {
        order_.push_back(id);
    }
}

const TensorSurvey* Survey::find(TensorId id) const
{
    const auto found = surveys_.find(id);
    return found != surveys_.end() && found->second.count > 0 ? &found->second : nullptr;
}

} // namespace tensorstep::causes
