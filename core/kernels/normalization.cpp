// Operators that weigh each element against the others of its row, which runs along the last axis.

#include "core/kernels/support/elementwise.h"
#include "core/kernels/support/fixed_point.h"
#include "core/kernels/support/quantized_softmax.h"
#include "core/kernels/support/truncate.h"

#include <cmath>

namespace tensorstep::kernels {
namespace {

/// Calls `normalize(inputRow, outputRow)`, never with an empty row.
template <class In, class Out = In, class Normalize>
void mapRows(Node& node, const Normalize& normalize)
{
    const Shape& shape = node.input(0).shape();
    node.requireInput(shape.rank() > 0, 0, "is a scalar, expected at least one axis");
    const std::span<const In> in = node.in<In>(0);
    const std::span<Out> out = node.out<Out>(0, shape);
    for (size_t first = 0; first < in.size(); first += shape.back()) {
        node.pollCancel();
        normalize(in.subspan(first, shape.back()), out.subspan(first, shape.back()));
    }
}

/// Passes over NaN.
template <class T>
float largestFloat(std::span<const T> row)
{
    float largest = std::numeric_limits<float>::lowest();
    for (const float x : row) {
        largest = std::max(largest, x);
    }
    return largest;
}

template <class T>
void softmax(Node& node)
{
    const float beta = node.options().real("beta");
    mapRows<T>(node, [=](std::span<const T> in, std::span<T> out) {
        const float largest = largestFloat(in);
        float total = 0;
        for (size_t i = 0; i < in.size(); ++i) {
            const float weight = std::exp((in[i] - largest) * beta);
            out[i] = T(weight);
            total += weight;
        }
        std::ranges::transform(out, out.begin(), [=](float weight) { return T(weight / total); });
    });
}

void logSoftmax(Node& node)
{
    mapRows<float>(node, [](std::span<const float> in, std::span<float> out) {
        const float largest = largestFloat(in);
        float total = 0;
        for (const float x : in) {
            total += std::exp(x - largest);
        }
        const float logTotal = std::log(total);
        std::ranges::transform(in, out.begin(), [=](float x) { return x - largest - logTotal; });
    });
}

template <class T>
int64_t totalWeight(const Softmax8& rule, std::span<const T> row, T largest)
{
    int64_t total = 0;
    for (const T x : row) {
        total += rule.summand(largest - x);
    }
    return total;
}

/// The optimized kernels weigh in float. An element's gap is how many steps it lies below the largest of its row.
class FloatWeights {
public:
    FloatWeights(const Affine& input, float beta)
    {
        for (int gap = 0; gap < std::ssize(byGap_); ++gap) {
            byGap_[gap] = std::exp(-input.scale * beta * static_cast<float>(gap));
        }
    }

    float operator[](int gap) const { return byGap_[gap]; }

    template <class T>
    float total(std::span<const T> row, T largest) const
    {
        float sum = 0;
        for (const T x : row) {
            sum += byGap_[largest - x];
        }
        return sum;
    }

private:
    std::array<float, 256> byGap_{};
};

template <class In, class Out>
Eval softmax8InFloat(Node& node)
{
    const FloatWeights weights(Affine::ofInput(node), node.options().real("beta"));
    return [weights, output = Affine::ofOutput(node)](Node& step) {
        mapRows<In, Out>(step, [&](std::span<const In> in, std::span<Out> out) {
            const In largest = std::ranges::max(in);
            const float normalizer = 1 / (weights.total(in, largest) * output.scale);
            std::ranges::transform(in, out.begin(), [&](In x) {
                // uint8 has its own rounding, and no zero point.
                return std::is_same_v<Out, uint8_t>
                           ? output.range(truncateTo<int32_t>(std::fma(weights[largest - x], normalizer, 0.5F)))
                           : output.storedAt(std::round(weights[largest - x] * normalizer));
            });
        });
    };
}

template <class T>
Eval logSoftmax8InFloat(Node& node)
{
    const Affine input = Affine::ofInput(node);
    return [input, weights = FloatWeights(input, 1), output = Affine::ofOutput(node)](Node& step) {
        mapRows<T>(step, [&](std::span<const T> in, std::span<T> out) {
            const T largest = std::ranges::max(in);
            const float logTotal = std::log(weights.total(in, largest));
            const float offset = std::fma(input.scale, static_cast<float>(largest), logTotal) / output.scale;
            std::ranges::transform(in, out.begin(), [&](T x) {
                return output.storedAt(
                    std::nearbyint(std::fma(input.scale / output.scale, static_cast<float>(x), -offset)));
            });
        });
    };
}

/// Probabilities span the whole output type. The stock runtime checks that the file agrees only for int8.
template <class In, class Out>
Eval softmax8(Node& node)
{
    if constexpr (std::is_same_v<Out, int8_t>) {
        requireOutputQuantization(node, 1.0F / 256, -128);
    }
    if (isOptimized(node.numerics())) {
        return softmax8InFloat<In, Out>(node);
    }
    return [rule = Softmax8(Affine::ofInput(node), node.options().real("beta"))](Node& step) {
        mapRows<In, Out>(step, [&](std::span<const In> in, std::span<Out> out) {
            const In largest = std::ranges::max(in);
            const Multiplier normalizer = Softmax8::normalizer(totalWeight(rule, in, largest), 8 * sizeof(Out));
            std::ranges::transform(in, out.begin(), [&](In x) {
                return saturate<Out>(rule.probability(largest - x, normalizer) + std::numeric_limits<Out>::min());
            });
        });
    };
}

Eval softmax16(Node& node)
{
    requireCentredInt16(node);
    requireOutputQuantization(node, 0x1p-15F, 0);
    return [rule = Softmax16(Affine::ofInput(node), node.options().real("beta"))](Node& step) {
        mapRows<int16_t>(step, [&](std::span<const int16_t> in, std::span<int16_t> out) {
            const int16_t largest = std::ranges::max(in);
            int64_t total = 0;
            for (size_t i = 0; i < in.size(); ++i) {
                out[i] = static_cast<int16_t>(rule.weight(largest - in[i]));
                total += out[i];
            }
            std::ranges::transform(out, out.begin(), Softmax16::normalizer(total));
        });
    };
}

template <class T>
Eval logSoftmax8(Node& node)
{
    constexpr int32_t kZeroPoint = std::numeric_limits<T>::max();
    requireOutputQuantization(node, 1.0F / 16, kZeroPoint);
    if (isOptimized(node.numerics())) {
        return logSoftmax8InFloat<T>(node);
    }
    return [rule = Softmax8(Affine::ofInput(node), 1)](Node& step) {
        mapRows<T>(step, [&](std::span<const T> in, std::span<T> out) {
            const T largest = std::ranges::max(in);
            const Softmax8::LogTotal total = rule.logTotal(totalWeight(rule, in, largest));
            std::ranges::transform(in, out.begin(),
                                   [&](T x) { return rule.logProbability(largest - x, total) + kZeroPoint; });
        });
    };
}

float sumOfSquares(std::span<const float> values)
{
    float sum = 0;
    for (const float x : values) {
        sum += x * x;
    }
    return sum;
}

void requireNoActivation(const Node& node)
{
    require(fusedActivation(node.options()) == Activation::None, "it has a fused activation, but allows none");
}

void l2Normalization(Node& node)
{
    requireNoActivation(node);
    mapRows<float>(node, [](std::span<const float> in, std::span<float> out) {
        const float length = std::max(std::sqrt(sumOfSquares(in)), 1e-6F);
        std::ranges::transform(in, out.begin(), [=](float x) { return x / length; });
    });
}

template <class T>
Eval quantizedL2Normalization(Node& node)
{
    constexpr int kFractionBits = 7;
    constexpr int32_t kZeroPoint = std::is_signed_v<T> ? 0 : 128;
    requireNoActivation(node);
    requireOutputQuantization(node, 1.0F / (1 << kFractionBits), kZeroPoint);
    return [input = Affine::ofInput(node)](Node& step) {
        mapRows<T>(step, [&](std::span<const T> in, std::span<T> out) {
            int64_t squares = 0;
            for (const T x : in) {
                squares += int64_t{input.centred(x)} * input.centred(x);
            }
            // The two types gain their fraction bits at different points, and so round differently.
            const int raisedFirst = std::is_signed_v<T> ? 0 : kFractionBits;
            Multiplier inverseLength = fixed::inverseSquareRoot(squares);
            inverseLength.shift += kFractionBits - raisedFirst;
            std::ranges::transform(in, out.begin(), [&](T x) {
                return saturate<T>(int64_t{inverseLength.apply(input.centred(x) << raisedFirst)} + kZeroPoint);
            });
        });
    };
}

/// The window includes both ends, as in the stock runtime's optimized kernel. Its reference kernel drops the last.
void localResponseNormalization(Node& node)
{
    const Options& options = node.options();
    const int64_t radius = options.integer("radius");
    require(radius >= 0, "its radius is {}, expected at least 0", radius);
    const float bias = options.real("bias");
    const float alpha = options.real("alpha");
    const float beta = options.real("beta");
    mapRows<float>(node, [&](std::span<const float> in, std::span<float> out) {
        for (int64_t i = 0; i < std::ssize(in); ++i) {
            node.pollCancel();
            const int64_t first = std::max<int64_t>(i - radius, 0);
            const int64_t end = std::min<int64_t>(i + radius + 1, std::ssize(in));
            out[i] = in[i] * std::pow(bias + alpha * sumOfSquares(in.subspan(first, end - first)), -beta);
        }
    });
}

} // namespace

void addNormalization(Registry& registry)
{
    registry.add(Op::Softmax, {1, 1},
                 {unary(F32, softmax<float>),
                  unary(F16, softmax<Float16>),
                  unary(I8, softmax8<int8_t, int8_t>),
                  unary(U8, softmax8<uint8_t, uint8_t>),
                  {{I8}, I16, softmax8<int8_t, int16_t>},
                  {{U8}, I16, softmax8<uint8_t, int16_t>},
                  unary(I16, softmax16)});
    registry.add(Op::LogSoftmax, {1, 1},
                 {unary(F32, logSoftmax), unary(I8, logSoftmax8<int8_t>), unary(U8, logSoftmax8<uint8_t>)});
    registry.add(Op::L2Normalization, {1, 1},
                 {unary(F32, l2Normalization), unary(I8, quantizedL2Normalization<int8_t>),
                  unary(U8, quantizedL2Normalization<uint8_t>)});
    registry.add(Op::LocalResponseNormalization, {1, 1}, {unary(F32, localResponseNormalization)});
}

} // namespace tensorstep::kernels
