#include "core/kernels/recurrent/weights.h"
#include "core/kernels/support/kernel.h"

namespace tensorstep::kernels {
namespace {

/// The cell's operands follow each other from `first`: input weights, recurrent weights, bias and state.
Tensor runPass(Node& node, const RecurrentRoutines& routines, const Pass& pass, int first,
               int auxiliaryWeightsPosition = kAbsent)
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
        inputWeights.addProduct(routines, rowOf(node.in<float>(pass.input), row, depth), out);
        if (hasAuxiliary) {
            auxiliaryWeights.addProduct(routines, rowOf(node.in<float>(pass.auxiliary), row, auxiliaryDepth), out);
        }
        recurrentWeights.addProduct(routines, hidden, out);
        activate(routines, activation, out);
        std::ranges::copy(out, hidden.begin());
    });
    node.setVariable(first + 3, std::move(state));
    return output;
}

/// After the input come the forward cell, the backward cell, the auxiliary input and its weights for each direction.
void bidirectionalRnn(Node& node, const RecurrentRoutines& routines)
{
    runBothWays(node, 9, 10, [&](Pass pass) {
        // Two slips of the stock runtime: in batch-major order both passes read input 0, and in time-major order the
        // hybrid form repeats the whole sequence for each of its steps.
        if (!pass.timeMajor) {
            pass.input = 0;
        } else if (node.input(1).type() != DataType::Float32) {
            pass.laps = pass.rows[0];
        }
        return pass.backward ? runPass(node, routines, pass, 5, 11) : runPass(node, routines, pass, 1, 10);
    });
}

void referenceRnn(Node& node)
{
    runRnn(node, referenceRoutines());
}

} // namespace

void runRnn(Node& node, const RecurrentRoutines& routines)
{
    if (node.code().op == Op::BidirectionalSequenceRnn) {
        bidirectionalRnn(node, routines);
        return;
    }
    const Pass pass = node.code().op == Op::Rnn ? Pass::singleStep(node) : Pass::forward(node);
    node.setOutput(0, runPass(node, routines, pass, 1));
}

void addRnn(Registry& registry)
{
    const std::vector<Form> forms{{{F32, F32}, F32, referenceRnn}, {{F32, I8 | U8}, F32, referenceRnn}};
    registry.add(Op::Rnn, {5, 1}, forms);
    registry.add(Op::UnidirectionalSequenceRnn, {5, 1}, forms);
    registry.add(Op::BidirectionalSequenceRnn, {12, {1, 2}}, forms);
}

} // namespace tensorstep::kernels
