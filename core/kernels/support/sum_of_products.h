#pragma once

// The reference arithmetic of every contraction. Families differ only in their geometry and in the types they take.

#include "core/kernels/support/contraction_scheme.h"
#include "core/runtime/elements.h"

namespace tensorstep::kernels {

/// Output 0 is `element(runs, offset, channel)` for each position's runs and each channel's offset.
template <class Out, class Element>
void fillContraction(Node& node, const Contraction& contraction, Element element)
{
    Out* out = node.out<Out>(0, contraction.output).data();
    const int64_t positions = contraction.positions();
    for (int64_t position = 0; position < positions; ++position) {
        const std::vector<Contraction::Run> runs = contraction.runsAt(position);
        for (int64_t channel = 0; channel < contraction.channels(); ++channel) {
            node.pollCancel();
            *out++ = static_cast<Out>(element(runs, contraction.forChannel(channel), channel));
        }
    }
}

/// Σ (input − inputZero) × (weight − weightZero) over `length` products from the start of each run.
template <class Sum, class In, class Weight>
struct SumOfProducts {
    const In* input;
    const Weight* weights;
    Contraction::Run step;
    int64_t length;
    Sum inputZero = 0;
    Sum weightZero = 0;

    Sum operator()(std::span<const Contraction::Run> runs, Contraction::Run offset) const
    {
        Sum sum = 0;
        for (const Contraction::Run& run : runs) {
            for (int64_t i = 0; i < length; ++i) {
                sum += (input[run.input + offset.input + i * step.input] - inputZero) *
                       (weights[run.weight + offset.weight + i * step.weight] - weightZero);
            }
        }
        return sum;
    }
};

template <class In, class Weight, class Out>
void contractIntegers(Node& node, const Contraction& contraction, const IntegerScheme& scheme, const Tensor& weights)
{
    const SumOfProducts<int64_t, In, Weight> sum{node.in<In>(contraction.inputOperand).data(),
                                                 weights.values<Weight>().data(),
                                                 contraction.step,
                                                 contraction.depth,
                                                 scheme.inputZero,
                                                 scheme.weightZero};
    fillContraction<Out>(node, contraction, [&](const auto& runs, Contraction::Run offset, int64_t channel) {
        return scheme.finish(sum(runs, offset), channel);
    });
}

/// Gives an empty output and returns true if there is nothing to compute. Channel counts are then not bounded by any
/// tensor's size, so nothing may be allocated for each channel.
bool finishedIfEmpty(Node& node, const Contraction& contraction);

/// `Weight` is int8 also for packed weights.
template <class In, class Weight, class Out = In>
void integerContraction(Node& node)
{
    const Contraction contraction = contractionOf(node);
    if (!finishedIfEmpty(node, contraction)) {
        contractIntegers<In, Weight, Out>(node, contraction, integerSchemeOf(node, contraction),
                                          unpacked(weightsAsRead(node, contraction)));
    }
}

void floatContraction(Node& node);
void hybridContraction(Node& node);

} // namespace tensorstep::kernels
