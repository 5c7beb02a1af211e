#include "core/kernels/recurrent/lstm.h"
#include "core/runtime/registration.h"

#include <cmath>
#include <numeric>

namespace tensorstep::kernels {
namespace {

/// One batch's vectors at one step.
struct Rows {
    std::span<const float> input;
    std::span<const float> auxiliary;
    std::span<float> output;
    std::span<float> cell;
};

/// To mean 0 and variance 1.
void standardize(std::span<float> values)
{
    constexpr float kVarianceFloor = 1e-8F;
    const auto count = static_cast<float>(values.size());
    const float mean = std::accumulate(values.begin(), values.end(), 0.0F) / count;
    for (float& value : values) {
        value -= mean;
    }
    const float scale = 1 / std::sqrt(floatDot(values, values) / count + kVarianceFloor);
    for (float& value : values) {
        value *= scale;
    }
}

void clipFloats(std::span<float> values, float limit)
{
    if (limit > 0) {
        std::ranges::transform(values, values.begin(), Bounds<float>{-limit, limit});
    }
}

class FloatGate {
public:
    FloatGate() = default;

    FloatGate(const Node& node, const Lstm& lstm, const Lstm::GateOperands& operands)
        : input_(node, operands.inputWeights, lstm.cells, lstm.depth),
          recurrent_(FloatWeights::fullOrDiagonal(node, operands.recurrentWeights, lstm.cells, lstm.outputs)),
          normWeights_(optionalVector<float>(node, operands.normWeights, lstm.cells)),
          bias_(node.in<float>(operands.bias))
    {
        if (operands.auxiliaryWeights != kAbsent) {
            auxiliary_ = {node, operands.auxiliaryWeights, lstm.cells, lstm.pass.depthOf(node, lstm.pass.auxiliary)};
        }
        if (operands.peephole != kAbsent) {
            peephole_ = FloatWeights::fullOrDiagonal(node, operands.peephole, lstm.cells, lstm.cells);
        }
    }

    /// Before the activation.
    std::vector<float> sums(const RecurrentRoutines& routines, const Rows& rows) const
    {
        std::vector<float> sums(bias_.size());
        if (normWeights_.empty()) {
            std::ranges::copy(bias_, sums.begin());
        }
        input_.addProduct(routines, rows.input, sums);
        auxiliary_.addProduct(routines, rows.auxiliary, sums);
        recurrent_.addProduct(routines, rows.output, sums);
        peephole_.addProduct(routines, rows.cell, sums);
        if (!normWeights_.empty()) {
            standardize(sums);
            for (size_t i = 0; i < sums.size(); ++i) {
                sums[i] = sums[i] * normWeights_[i] + bias_[i];
            }
        }
        return sums;
    }

private:
    FloatWeights input_;
    FloatWeights auxiliary_;
    FloatWeights recurrent_;
    FloatWeights peephole_;
    std::span<const float> normWeights_;
    std::span<const float> bias_;
};

class FloatCell {
public:
    FloatCell(const Node& node, const Lstm& lstm)
        : lstm_(lstm),
          activation_(fusedActivation(node.options())),
          projectionBias_(optionalVector<float>(node, lstm.projectionBias, lstm.outputs))
    {
        const Lstm::GateOperands& candidate = lstm.gates[CandidateGate];
        if (activation_ == Activation::None && node.input(candidate.inputWeights).type() == DataType::Float32 &&
            (candidate.auxiliaryWeights != kAbsent || node.input(candidate.recurrentWeights).rank() == 1)) {
            throw Unsupported("without an activation, the stock runtime's float LSTM with auxiliary or diagonal "
                              "weights reads unfinished sums");
        }
        for (int gate = lstm.firstGate(); gate < GateCount; ++gate) {
            gates_[gate] = {node, lstm, lstm.gates[gate]};
        }
        if (lstm.projection != kAbsent) {
            projection_ = {node, lstm.projection, lstm.outputs, lstm.cells};
        }
    }

    void step(const Rows& rows) const
    {
        std::vector<float> hidden = updateCell(rows);
        const std::vector<float> gate = openings(OutputGate, rows);
        // Without an activation the stock runtime skips this copy too, and so gates the candidate.
        if (activation_ != Activation::None) {
            std::ranges::copy(rows.cell, hidden.begin());
            activate(lstm_.routines, activation_, hidden);
        }
        for (size_t i = 0; i < hidden.size(); ++i) {
            hidden[i] *= gate[i];
        }
        if (lstm_.projection == kAbsent) {
            std::ranges::copy(hidden, rows.output.begin());
            return;
        }
        std::ranges::fill(rows.output, 0.0F);
        std::ranges::copy(projectionBias_, rows.output.begin());
        projection_.addProduct(lstm_.routines, hidden, rows.output);
        clipFloats(rows.output, lstm_.projectionClip);
    }

private:
    /// How far the gate is open for each cell, from 0 to 1.
    std::vector<float> openings(Gate gate, const Rows& rows) const
    {
        std::vector<float> values = gates_[gate].sums(lstm_.routines, rows);
        lstm_.routines.logistic(values);
        return values;
    }

    /// Returns the candidate.
    std::vector<float> updateCell(const Rows& rows) const
    {
        const std::vector<float> input = openings(InputGate, rows);
        const std::vector<float> forget = openings(ForgetGate, rows);
        std::vector<float> candidate = gates_[CandidateGate].sums(lstm_.routines, rows);
        activate(lstm_.routines, activation_, candidate);
        for (size_t i = 0; i < rows.cell.size(); ++i) {
            rows.cell[i] = forget[i] * rows.cell[i] + (input.empty() ? 1 - forget[i] : input[i]) * candidate[i];
        }
        clipFloats(rows.cell, lstm_.cellClip);
        return candidate;
    }

    const Lstm& lstm_;
    Activation activation_;
    std::array<FloatGate, GateCount> gates_;
    FloatWeights projection_;
    std::span<const float> projectionBias_;
};

} // namespace

float logistic(float x)
{
    return 1 / (1 + std::exp(-x));
}

Tensor runFloatLstm(Node& node, const Lstm& lstm)
{
    const Pass& pass = lstm.pass;
    const FloatCell cell(node, lstm);
    Tensor outputState = copyOfState(node, lstm.outputState, DataType::Float32, pass.batches(), lstm.outputs);
    Tensor cellState = copyOfState(node, lstm.cellState, DataType::Float32, pass.batches(), lstm.cells);
    Tensor output = Tensor::uninitialized(DataType::Float32, pass.shapeWithDepth(lstm.outputs));
    const auto inputRow = [&](int position, int64_t row) {
        return position == kAbsent ? std::span<const float>()
                                   : rowOf(node.in<float>(position), row, node.input(position).shape().back());
    };
    pass.forEachRow(node, [&](int64_t batch, int64_t row) {
        const Rows rows{inputRow(pass.input, row), inputRow(pass.auxiliary, row),
                        rowOf(outputState.mutableValues<float>(), batch, lstm.outputs),
                        rowOf(cellState.mutableValues<float>(), batch, lstm.cells)};
        cell.step(rows);
        std::ranges::copy(rows.output, rowOf(output.mutableValues<float>(), row, lstm.outputs).begin());
    });
    node.setVariable(lstm.outputState, std::move(outputState));
    node.setVariable(lstm.cellState, std::move(cellState));
    return output;
}

} // namespace tensorstep::kernels
