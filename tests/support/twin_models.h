#pragma once

// Small networks in float and in int8, calibrated as a converter would.

#include "core/analysis/compare/comparer.h"
#include "core/analysis/diagnosis/diagnosis.h"
#include "core/scenario/player.h"
#include "tests/support/model_builder.h"
#include "tests/support/scenarios.h"

#include <cmath>
#include <random>

namespace tensorstep::test {

constexpr int64_t kRows = 32;
constexpr int64_t kChannels = 8;

inline Tensor noiseOf(const Shape& shape, unsigned seed, float size = 1)
{
    std::mt19937 random(seed);
    Tensor values = Tensor::zeros(DataType::Float32, shape);
    for (float& value : values.mutableValues<float>()) {
        value = size * (static_cast<float>(random() % 2001) / 1000 - 1);
    }
    return values;
}

inline Tensor rowsOfNoise(float size = 1)
{
    return noiseOf({kRows, kChannels}, 1, size);
}

/// Builds one recipe in float or, given the ranges of a float run, in int8 with the same nodes.
class TwinBuilder {
public:
    using Recipe = std::function<int(TwinBuilder&, int)>;

    explicit TwinBuilder(const Recipe& recipe, std::vector<ValueRange> ranges = {}) : ranges_(std::move(ranges))
    {
        const int x = model_.input(next({kRows, kChannels}));
        model_.markOutput(recipe(*this, x));
    }

    ModelPtr build() const { return model_.build(); }

    int apply(Op op, const std::vector<int>& inputs, int64_t channels = kChannels, const std::string& options = {})
    {
        const int result = model_.tensor(next({kRows, channels}));
        model_.op(op, inputs, {result}, options);
        return result;
    }

    int constant(const Tensor& values)
    {
        const TensorSpec spec = next(values.shape());
        return model_.constant(spec, stored(spec, values).bytes());
    }

    /// Channel 3 of its result, or of its input, counts that many times.
    int dense(int x, float resultGain = 1, float inputGain = 1, const std::string& activation = "NONE")
    {
        Tensor weights = noiseOf({kChannels, kChannels}, count_ + 2, 0.6F);
        for (int64_t i = 0; i < kChannels; ++i) {
            float& inRow = weights.mutableValues<float>()[3 * kChannels + i];
            inRow = (isLargeRowNegative ? -std::abs(inRow) : inRow) * resultGain;
            weights.mutableValues<float>()[i * kChannels + 3] *= inputGain;
        }
        TensorSpec spec = next(weights.shape());
        if (!ranges_.empty()) {
            const std::span<const float> values = weights.values<float>();
            const auto peakOf = [](std::span<const float> part) {
                return std::max(std::ranges::max(part), -std::ranges::min(part)) / 127;
            };
            spec.scales.clear();
            for (int64_t row = 0; row < (isPerTensor ? 1 : kChannels); ++row) {
                spec.scales.push_back(peakOf(isPerTensor ? values : values.subspan(row * kChannels, kChannels)));
            }
            spec.zeroPoints.assign(spec.scales.size(), 0);
        }
        return apply(Op::FullyConnected, {x, model_.constant(spec, stored(spec, weights).bytes()), -1}, kChannels,
                     "fused_activation_function: " + activation);
    }

    /// Gives the next tensor the range of another, as converters do around a CONCATENATION.
    void shareNextRange(int other)
    {
        if (!ranges_.empty()) {
            ranges_[count_] = ranges_[other];
        }
    }

    bool isPerTensor = false;
    /// So that a RELU hides that channel's results.
    bool isLargeRowNegative = false;

private:
    TensorSpec next(const Shape& shape)
    {
        TensorSpec spec{fmt::format("v{}", count_), DataType::Float32, shape};
        if (!ranges_.empty()) {
            const ValueRange range = ranges_[count_];
            const double scale = (range.max - range.min) / 255;
            spec.type = DataType::Int8;
            spec.scales = {static_cast<float>(scale)};
            spec.zeroPoints = {std::lround(-128 - range.min / scale)};
        }
        ++count_;
        return spec;
    }

    static Tensor stored(const TensorSpec& spec, const Tensor& values)
    {
        const TensorInfo info{.type = spec.type, .quantization = {spec.scales, spec.zeroPoints}};
        return RealMapping(info, values.shape()).quantize(values, spec.type);
    }

    ModelBuilder model_;
    std::vector<ValueRange> ranges_;
    int count_ = 0;
};

struct Twins {
    explicit Twins(const TwinBuilder::Recipe& recipe, float calibratedSize = 1) : plain(TwinBuilder(recipe).build())
    {
        Player player(loadedOn(plain, {rowsOfNoise(calibratedSize)}));
        player.play({});
        std::vector<ValueRange> ranges;
        for (TensorId id; plain->contains(id); ++id.tensor) {
            const Tensor value = player.interpreter().value(id);
            ranges.push_back({std::min(0.F, std::ranges::min(value.values<float>())),
                              std::max(0.F, std::ranges::max(value.values<float>()))});
        }
        quantized = TwinBuilder(recipe, ranges).build();
    }

    Findings findings(float size = 1) const
    {
        return rankFindings(*quantized, {checkValues(loadedOn(quantized, {rowsOfNoise(size)}))});
    }
    Comparison comparison(float size = 1) const
    {
        return compare({.a = loadedOn(plain, {rowsOfNoise(size)}), .b = {quantized}});
    }

    ModelPtr plain;
    ModelPtr quantized;
};

} // namespace tensorstep::test
