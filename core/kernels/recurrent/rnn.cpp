#include "core/kernels/recurrent/weights.h"
#include "core/kernels/support/kernel.h"

namespace tensorstep::kernels {
namespace {

/// The cell's operands follow each other from `first`: input weights, recurrent weights, bias and state.
Tensor runRnn(Node& node, const Pass& pass, int first, int auxiliaryWeightsPosition = kAbsent)
{
    const int64_t units = unitsOf(node, first);
    const int64_t depth = pass.depthOf(node, pass.input);
    const FloatWeights inputWeights(node, first, units, depth);
    const FloatWeights recurrentWeights(node, first + 1, units, units);
    node.requireShape(first + 2, {units});
    const bool hasAuxiliary = pass.auxiliary != kAbsent;
    const int64_t auxiliaryDepth = hasAuxiliary ? pass.depthOf(node, pass.auxiliary) : 0;
    const FloatWeights auxiliaryWeights =
        hasAuxiliary ? FloatWeights(node, auxiliaryWeightsPosition, units, auxiliaryDepth) : FloatWeights();
    const Activation activation = fusedActivation(node.options());

    Tensor state = copyOfState(node, first + 3, DataType::Float32, pass.batches(), units);
    Tensor output = Tensor::uninitialized(DataType::Float32, pass.shapeWithDepth(units));
    pass.forEachRow(node, [&](int64_t batch, int64_t row) {
        const std::span<float> hidden = rowOf(state.mutableValues<float>(), batch, units);
        const std::span<float> out = rowOf(output.mutableValues<float>(), row, units);
        std::ranges::copy(node.in<float>(first + 2), out.begin());
        inputWeights.addProduct(rowOf(node.in<float>(pass.input), row, depth), out);
        if (hasAuxiliary) {
            auxiliaryWeights.addProduct(rowOf(node.in<float>(pass.auxiliary), row, auxiliaryDepth), out);
        }
        recurrentWeights.addProduct(hidden, out);
        activate(activation, out);
        std::ranges::copy(out, hidden.begin());
    });
    node.setVariable(first + 3, std::move(state));
    return output;
}

void rnn(Node& node)
{
    node.setOutput(0, runRnn(node, Pass::singleStep(node), 1));
}

void unidirectionalRnn(Node& node)
{
    node.setOutput(0, runRnn(node, Pass::forward(node), 1));
}

/// After the input come the forward cell, the backward cell, the auxiliary input and its weights for each direction.
void bidirectionalRnn(Node& node)
{
    runBothWays(node, 9, 10, [&](Pass pass) {
        // Two slips of the stock runtime: in batch-major order both passes read input 0, and in time-major order the
        // hybrid form repeats the whole sequence for each of its steps.
        if (!pass.timeMajor) {
            pass.input = 0;
        } else if (node.input(1).type() != DataType::Float32) {
            pass.laps = pass.rows[0];
        }
        return pass.backward ? runRnn(node, pass, 5, 11) : runRnn(node, pass, 1, 10);
    });
}

std::vector<Form> formsOf(Kernel kernel)
{
    return {{{F32, F32}, F32, kernel}, {{F32, I8 | U8}, F32, kernel}};
}

} // namespace

void addRnn(Registry& registry)
{
    registry.add(Op::Rnn, {5, 1}, formsOf(rnn));
    registry.add(Op::UnidirectionalSequenceRnn, {5, 1}, formsOf(unidirectionalRnn));
    registry.add(Op::BidirectionalSequenceRnn, {12, {1, 2}}, formsOf(bidirectionalRnn));
}

} // namespace tensorstep::kernels
