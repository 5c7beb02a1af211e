#include "core/kernels/recurrent/lstm.h"

#include "core/kernels/support/kernel.h"

namespace tensorstep::kernels {
namespace {

/// Where each group of one direction's operands starts.
struct Layout {
    /// Four input weights, four recurrent weights, three peepholes, four biases, the projection and its bias.
    int parameters = 1;
    /// The output state, then the cell state.
    int states = 18;
    int normWeights = kAbsent;
    int auxiliaryWeights = kAbsent;
};

constexpr Layout kOneWay{.normWeights = 20};
constexpr Layout kForward{.states = 35, .auxiliaryWeights = 40};
constexpr Layout kBackward{.parameters = 18, .states = 37, .auxiliaryWeights = 44};
constexpr int kAuxiliaryInput = 39;

/// The forget gate decides which optional parts all gates have.
Lstm::GateOperands gateOperands(const Node& node, const Pass& pass, const Layout& layout, int gate)
{
    const int peepholes = layout.parameters + 8;
    Lstm::GateOperands operands{.inputWeights = layout.parameters + gate,
                                .recurrentWeights = layout.parameters + 4 + gate,
                                .bias = layout.parameters + 11 + gate};
    if (node.hasInput(peepholes + ForgetGate) && gate != CandidateGate) {
        operands.peephole = peepholes + std::min(gate, 2);
    }
    if (layout.normWeights != kAbsent && node.hasInput(layout.normWeights + ForgetGate)) {
        operands.normWeights = layout.normWeights + gate;
    }
    if (pass.auxiliary != kAbsent) {
        operands.auxiliaryWeights = layout.auxiliaryWeights + gate;
    }
    return operands;
}

Lstm describeLstm(const Node& node, const RecurrentRoutines& routines, const Pass& pass, const Layout& layout)
{
    const auto ifPresent = [&](int position) { return node.hasInput(position) ? position : kAbsent; };
    Lstm lstm{.routines = routines,
              .pass = pass,
              .projection = ifPresent(layout.parameters + 15),
              .projectionBias = ifPresent(layout.parameters + 16),
              .outputState = layout.states,
              .cellState = layout.states + 1,
              .depth = pass.depthOf(node, pass.input),
              .cells = unitsOf(node, layout.parameters + OutputGate),
              .cellClip = node.options().real("cell_clip"),
              .projectionClip = node.options().real("proj_clip")};
    require(lstm.cellClip >= 0 && lstm.projectionClip >= 0, "its cell_clip {} and proj_clip {} must be 0 or more",
            lstm.cellClip, lstm.projectionClip);
    lstm.outputs = lstm.projection != kAbsent ? unitsOf(node, lstm.projection) : lstm.cells;
    node.requireInput(lstm.projectionBias == kAbsent || lstm.projection != kAbsent, lstm.projectionBias,
                      "is a projection bias without projection weights");
    for (int gate = node.hasInput(layout.parameters) ? InputGate : ForgetGate; gate < GateCount; ++gate) {
        const Lstm::GateOperands& operands = lstm.gates[gate] = gateOperands(node, pass, layout, gate);
        for (const int vector : {operands.bias, operands.peephole, operands.normWeights}) {
            if (vector != kAbsent) {
                node.requireShape(vector, {lstm.cells});
            }
        }
    }
    return lstm;
}

void runOneWay(Node& node, const RecurrentRoutines& routines, const Pass& pass)
{
    require(node.inputCount() == 20 || node.inputCount() == 24, "it has {} inputs, expected 20 or 24",
            node.inputCount());
    require(node.outputCount() == 1, "it has {} outputs, expected 1", node.outputCount());
    const auto run = node.input(0).type() == DataType::Float32 ? runFloatLstm : runIntegerLstm;
    node.setOutput(0, run(node, describeLstm(node, routines, pass, kOneWay)));
}

void reference(Node& node)
{
    runLstm(node, referenceRoutines());
}

} // namespace

void runLstm(Node& node, const RecurrentRoutines& routines)
{
    constexpr int64_t kBasic = 1;
    if (node.code().op == Op::BidirectionalSequenceLstm) {
        runBothWays(node, kAuxiliaryInput, kForward.auxiliaryWeights + ForgetGate, [&](const Pass& pass) {
            return runFloatLstm(node, describeLstm(node, routines, pass, pass.backward ? kBackward : kForward));
        });
    } else if (node.code().op == Op::UnidirectionalSequenceLstm) {
        runOneWay(node, routines, Pass::forward(node));
    } else if (node.options().integer("kernel_type") == kBasic) {
        floatBasicLstm(node);
    } else {
        runOneWay(node, routines, Pass::singleStep(node));
    }
}

void addLstm(Registry& registry)
{
    const Form floats{{F32, F32, F32}, F32, reference};
    const Form hybrid{{F32, I8 | U8, I8 | U8}, F32, reference};
    const Form integers{{I8, I8, I8}, I8, reference};
    registry.add(Op::Lstm, {{5, 24}, {1, 4}},
                 {floats, hybrid, integers, {{U8, U8, U8, I32, I16}, U8, quantizedBasicLstm}});
    registry.add(Op::UnidirectionalSequenceLstm, {{20, 24}, 1}, {floats, hybrid, integers});
    registry.add(Op::BidirectionalSequenceLstm, {48, {1, 2}}, {floats, hybrid});
}

} // namespace tensorstep::kernels
