#pragma once

// At each step an LSTM computes four gates from the input, its last output and, through peepholes, its cell state:
//
//     cell   = forget × cell + input × candidate
//     output = projection(output gate × activation(cell))
//
// Peepholes, layer normalization and the projection are optional. So is the input gate, which is then 1 − forget.

#include "core/kernels/recurrent/weights.h"

#include <array>

namespace tensorstep::kernels {

/// In the order of their operands.
enum Gate : uint8_t { InputGate, ForgetGate, CandidateGate, OutputGate, GateCount };

/// Where one direction's operands are, with the sizes that they agree on.
struct Lstm {
    /// Operand positions; kAbsent for what the gate does not have.
    struct GateOperands {
        int inputWeights = kAbsent;
        int recurrentWeights = kAbsent;
        int auxiliaryWeights = kAbsent;
        int peephole = kAbsent;
        int normWeights = kAbsent;
        int bias = kAbsent;
    };

    const RecurrentRoutines& routines;
    Pass pass;
    std::array<GateOperands, GateCount> gates;
    int projection = kAbsent;
    int projectionBias = kAbsent;
    int outputState = kAbsent;
    int cellState = kAbsent;

    int64_t depth = 0;
    int64_t cells = 0;
    int64_t outputs = 0;
    /// 0 means no clipping.
    float cellClip = 0;
    float projectionClip = 0;

    bool hasInputGate() const { return gates[InputGate].inputWeights != kAbsent; }
    int firstGate() const { return hasInputGate() ? InputGate : ForgetGate; }
};

// Each runs the pass, updates both states and returns the outputs.
Tensor runFloatLstm(Node& node, const Lstm& lstm);
Tensor runIntegerLstm(Node& node, const Lstm& lstm);

// The older kernel type, which has one matrix for all gates and returns its state.
void floatBasicLstm(Node& node);
void quantizedBasicLstm(Node& node);

float logistic(float x);

} // namespace tensorstep::kernels
