#pragma once

// What statistics suspect. A hypothesis proves nothing until its remedy has been tried.

#include "core/analysis/causes/investigation.h"
#include "core/analysis/causes/survey.h"

namespace tensorstep::causes {

struct Hypothesis {
    Explanation explanation;
    Remedy remedy = {};
    /// What the remedy does: "the input rescaled". Empty when it only runs nodes in float.
    std::string trial = {};
    /// The share of a tensor's signal that is lost, from 0 to 1. It orders the experiments.
    double strength = 0;
    /// For an input: the model computes well on it, but on the wrong thing, so the remedy gives the reference.
    bool remedyIsReference = false;
    /// For an input: the model's metadata asks for other values, so the calibration is not what is wrong.
    bool contradictsMetadata = false;
    /// It changes more than one thing, so it is tried only when no other helps.
    bool isLastResort = false;
};

using Hypotheses = std::vector<Hypothesis>;

/// Quantized tensors whose range does not suit their values.
Hypotheses activationHypotheses(const Lab& lab, const Survey& survey);
/// The same about one tensor, however little speaks for it. Nothing unless it is quantized.
std::optional<Hypothesis> hypothesisAbout(const Lab& lab, const Survey& survey, TensorId id);
/// Weights with too coarse a scale, and sums and biases that overflow.
Hypotheses weightHypotheses(const Lab& lab, const Survey& survey, const Original* original, const CancelFlag& cancel);
/// For a node that is known to do harm, in the order in which to try them.
Hypotheses nodeHypotheses(const Lab& lab, const Survey& survey, NodeId id);
/// One whose scale both its values and its reader's bias show to have been changed, whatever harm that does.
std::optional<Explanation> firstRescaledTensor(const Lab& lab, const Survey& survey);
Hypotheses inputHypotheses(const Lab& lab);

struct Contraction {
    int input = -1;
    int weights = -1;
    /// -1 without one.
    int bias = -1;
    /// Of the weights: the axis of the output's channels.
    int axis = 0;
};

/// The tensors of a convolution or FULLY_CONNECTED.
std::optional<Contraction> contractionAt(const Dataflow& flow, int node);

inline constexpr const char* kKeepFloatAdvice = "keep these nodes in float, by naming their outputs in "
                                                "tf.lite.experimental.QuantizationDebugOptions(denylisted_nodes=[...])";

} // namespace tensorstep::causes
