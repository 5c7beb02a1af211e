#pragma once

// Why a model's outputs are worse than those of its float twin. Statistics only nominate causes; one is named when
// undoing it, and nothing else, brings the outputs back.

#include "core/analysis/causes/cause.h"
#include "core/analysis/causes/experiment.h"
#include "core/analysis/causes/lab.h"

namespace tensorstep::causes {

/// A constant of the same subgraph that stretches a range.
struct ExtremeConstant {
    int tensor = -1;
    /// The size of the values that it crowds out.
    double ordinary = 0;
};

/// A cause at its place. All text is printable.
struct Explanation {
    Cause cause = Cause::Unknown;
    /// What it does to the tensor: `Clipping`, `CoarseScale` or `Unknown`.
    Cause symptom = Cause::Unknown;
    /// The evidence, and the node of that subgraph where the user would fix it; none for an input.
    TensorId tensor;
    std::optional<int> node = {};
    std::optional<int64_t> element = {};
    Moment moment = {};
    /// A few words.
    std::string title;
    /// A clause about the node or input, which it does not name: "its output is …".
    std::string clause;
    /// Whole sentences.
    std::string advice;
    std::optional<Experiment> experiment = {};
    std::optional<ExtremeConstant> extreme = {};
};

/// The model that the one under suspicion was made from. Ids are those of the one under suspicion.
struct Original {
    Readings readings;
    /// The real values of a node's constant operand; empty when it has no counterpart.
    std::function<Tensor(NodeId, int tensor)> constant;
    /// A tensor that is suspected on other grounds.
    std::optional<TensorId> suspect = {};
};

/// Decibels of the outputs. From the first on they are unharmed, and below the second they are ruined.
constexpr double kUnharmedDb = 30;
constexpr double kRuinedOutputsDb = 12;

struct Investigation {
    /// Nothing when the model has no float twin to differ from, or does not get to its outputs.
    std::optional<Harm> harm;
    /// Worst first.
    std::vector<Explanation> proven;
    /// What looks wrong, but was not shown to do harm.
    std::vector<Explanation> unproven;
    /// For `Original::suspect`, whatever its outcome.
    std::optional<Experiment> ofSuspect;
    /// Whether the outputs are bad, although nothing is proven.
    bool isUnexplained = false;
};

/// Whether it runs on quantized activations, so that `real` numerics make a twin that differs.
bool hasFloatTwin(const Scenario& scenario);

/// Without an original, the model with `real` numerics is the reference. Throws Cancelled.
Investigation investigate(Lab& lab, const Original* original, const CancelFlag& cancel);

/// Up to this many samples are worth the time of each experiment.
constexpr size_t kMostSamples = 8;

} // namespace tensorstep::causes
