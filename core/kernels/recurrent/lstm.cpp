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

Lstm describeLstm(const Node& node, const Pass& pass, const Layout& layout)
{
    const auto ifPresent = [&](int position) { return node.hasInput(position) ? position : kAbsent; };
    Lstm lstm{.pass = pass,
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

void runOneWay(Node& node, const Pass& pass)
{
    require(node.inputCount() == 20 || node.inputCount() == 24, "it has {} inputs, expected 20 or 24",
            node.inputCount());
    require(node.outputCount() == 1, "it has {} outputs, expected 1", node.outputCount());
    const auto run = node.input(0).type() == DataType::Float32 ? runFloatLstm : runIntegerLstm;
    node.setOutput(0, run(node, describeLstm(node, pass, kOneWay)));
}

void singleStepLstm(Node& node)
{
    constexpr int64_t kBasic = 1;
    if (node.options().integer("kernel_type") == kBasic) {
        floatBasicLstm(node);
    } else {
        runOneWay(node, Pass::singleStep(node));
    }
}

void unidirectionalLstm(Node& node)
{
    runOneWay(node, Pass::forward(node));
}

void bidirectionalLstm(Node& node)
{
    runBothWays(node, kAuxiliaryInput, kForward.auxiliaryWeights + ForgetGate, [&](const Pass& pass) {
        return runFloatLstm(node, describeLstm(node, pass, pass.backward ? kBackward : kForward));
    });
}

std::vector<Form> floatForms(Kernel kernel)
{
    return {{{F32, F32, F32}, F32, kernel}, {{F32, I8 | U8, I8 | U8}, F32, kernel}};
}

} // namespace

void addLstm(Registry& registry)
{
    constexpr Arity kSingleStep{{5, 24}, {1, 4}};
    registry.add(Op::Lstm, kSingleStep, floatForms(singleStepLstm));
    registry.add(Op::Lstm, kSingleStep,
                 {{{I8, I8, I8}, I8, singleStepLstm}, {{U8, U8, U8, I32, I16}, U8, quantizedBasicLstm}});
    registry.add(Op::UnidirectionalSequenceLstm, {{20, 24}, 1}, floatForms(unidirectionalLstm));
    registry.add(Op::UnidirectionalSequenceLstm, {{20, 24}, 1}, {{{I8, I8, I8}, I8, unidirectionalLstm}});
    registry.add(Op::BidirectionalSequenceLstm, {48, {1, 2}}, floatForms(bidirectionalLstm));
}

} // namespace tensorstep::kernels
