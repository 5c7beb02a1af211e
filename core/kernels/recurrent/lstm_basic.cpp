// The basic LSTM takes the input, last output, weights, bias and last cell state. It returns the output, the cell
// state, and two working values: the input joined with the last output, and the gates' sums.

#include "core/kernels/recurrent/lstm.h"
#include "core/kernels/support/fixed_point.h"

#include <cmath>

namespace tensorstep::kernels {
namespace {

constexpr int kLastOutput = 1;
constexpr int kWeights = 2;
constexpr int kBasicBias = 3;
constexpr int kLastCell = 4;

template <class Sum>
struct GateSums {
    Sum input;
    Sum candidate;
    Sum forget;
    Sum output;
};

/// `sumOf(weights, joined, row)` gives one gate sum, and `update(sums, cell)` advances one cell and gives its output.
template <class Value, class Sum, class SumOf, class Update>
void basicLstm(Node& node, SumOf sumOf, Update update)
{
    require(node.inputCount() == 5 && node.outputCount() == 4, "it has {} inputs and {} outputs, expected 5 and 4",
            node.inputCount(), node.outputCount());
    const Pass pass = Pass::singleStep(node);
    const int64_t depth = pass.depthOf(node, 0);
    const int64_t cells = pass.depthOf(node, kLastOutput);
    node.requireInput(cells > 0, kLastOutput, "has no columns");
    node.requireShape(kWeights, {GateCount * cells, depth + cells});
    node.requireShape(kBasicBias, {GateCount * cells});
    node.requireShape(kLastCell, pass.shapeWithDepth(cells));
    node.requireInputType(kLastCell, kDataTypeOf<Sum>);

    Tensor output = Tensor::uninitialized(kDataTypeOf<Value>, pass.shapeWithDepth(cells));
    Tensor state = node.input(kLastCell).clone();
    const std::span<Value> allJoined = node.out<Value>(2, pass.shapeWithDepth(depth + cells));
    const std::span<Sum> allSums = node.out<Sum>(3, pass.shapeWithDepth(GateCount * cells));
    pass.forEachRow(node, [&](int64_t batch, int64_t) {
        const std::span<Value> joined = rowOf(allJoined, batch, depth + cells);
        std::ranges::copy(rowOf(node.in<Value>(0), batch, depth), joined.begin());
        std::ranges::copy(rowOf(node.in<Value>(kLastOutput), batch, cells), joined.begin() + depth);
        const std::span<Sum> sums = rowOf(allSums, batch, GateCount * cells);
        for (int64_t row = 0; row < std::ssize(sums); ++row) {
            sums[row] = sumOf(rowOf(node.in<Value>(kWeights), row, depth + cells), joined, row);
        }
        for (int64_t i = 0; i < cells; ++i) {
            output.mutableValues<Value>()[batch * cells + i] =
                update({sums[i], sums[cells + i], sums[2 * cells + i], sums[3 * cells + i]},
                       state.mutableValues<Sum>()[batch * cells + i]);
        }
    });
    for (const auto& [position, value] : {std::pair(kLastOutput, output), std::pair(kLastCell, state)}) {
        if (node.inputInfo(position).isVariable) {
            node.setVariable(position, value);
        }
    }
    node.setOutput(0, std::move(output));
    node.setOutput(1, std::move(state));
}

} // namespace

void floatBasicLstm(Node& node)
{
    const auto sumOf = [&](std::span<const float> weights, std::span<const float> joined, int64_t row) {
        return floatDot(weights, joined) + node.in<float>(kBasicBias)[row];
    };
    basicLstm<float, float>(node, sumOf, [](const GateSums<float>& sums, float& cell) {
        cell = logistic(sums.input) * std::tanh(sums.candidate) + logistic(sums.forget) * cell;
        return logistic(sums.output) * std::tanh(cell);
    });
}

/// The scales are fixed: values span [-1, 1) around 128, sums have three integer bits and the cell state four.
void quantizedBasicLstm(Node& node)
{
    constexpr int32_t kZero = 128;
    constexpr int kSumBits = 3;
    constexpr int kCellBits = 4;
    const float cellScale = node.outputInfo(1).quantization.scale();
    node.requireOutput(std::abs(std::log2(cellScale) + 15 - kCellBits) < 1e-3F, 1, "has scale {}, expected 2^-11",
                       cellScale);
    const Multiplier toSum = Multiplier::of(std::ldexp(scaleOf(node, kBasicBias), 15 - kSumBits));
    const int32_t weightZero = node.inputInfo(kWeights).quantization.zeroPoint();

    const auto sumOf = [&](std::span<const uint8_t> weights, std::span<const uint8_t> joined, int64_t row) {
        int32_t sum = node.in<int32_t>(kBasicBias)[row];
        for (size_t i = 0; i < weights.size(); ++i) {
            sum += (weights[i] - weightZero) * (joined[i] - kZero);
        }
        // The stock runtime has only an optimized kernel for this, whose last shift rounds ties upward.
        const int shift = std::max(-toSum.shift, 0);
        const int64_t scaled = Multiplier{toSum.mantissa, toSum.shift + shift}.apply(sum);
        return saturate<int16_t>((scaled + (int64_t{1} << shift >> 1)) >> shift);
    };
    basicLstm<uint8_t, int16_t>(node, sumOf, [](const GateSums<int16_t>& sums, int16_t& cell) {
        const auto gated = [](int16_t sum, int16_t value) {
            return fixed::product(fixed::logistic(sum, kSumBits), value);
        };
        const int16_t admitted = gated(sums.input, fixed::tanh(sums.candidate, kSumBits));
        cell = saturate<int16_t>(fixed::timesPowerOfTwo(admitted, -kCellBits) + gated(sums.forget, cell));
        const int16_t squashed = fixed::tanh(fixed::timesPowerOfTwo(cell, kCellBits - kSumBits), kSumBits);
        return saturate<uint8_t>(kZero + roundingShiftRight(gated(sums.output, squashed), 8));
    });
}

} // namespace tensorstep::kernels
