#pragma once

// How far a run's outputs lie from a reference. Each part of an output is judged on its own scale, so that large boxes
// cannot hide dead scores.

#include "core/analysis/flow/dataflow.h"

#include <map>

namespace tensorstep::causes {

/// A tensor by which the outputs are judged: an output, or the last smooth value before one.
struct Gauge {
    enum class Kind : uint8_t { Values, Probabilities, Logits };

    struct Part {
        int64_t extent = 0;
        Kind kind = Kind::Values;
    };

    TensorId tensor;
    Kind kind = Kind::Values;
    /// One step of its quantization, or 0.
    double step = 0;
    /// What was joined along `axis` to make it; empty when it is judged whole.
    std::vector<Part> parts = {};
    int axis = 0;
};

std::vector<Gauge> gaugesOf(const Dataflow& flow, const std::vector<int>& outputs);

/// The real values of the gauges as float32, one for each time that they were written.
using Readings = std::map<TensorId, std::vector<Tensor>>;

struct Harm {
    /// Of the worst part.
    double snrDb = std::numeric_limits<double>::infinity();
    /// "the output", "part 1 of the output", "the SOFTMAX's input"
    std::string what = "the output";
    /// False for a handful of values that are off by a few steps: they may lie near zero by chance.
    bool isTelling = true;
};

/// Nothing when no gauge has values on both sides.
std::optional<Harm> harmOf(const std::vector<Gauge>& gauges, const Readings& reference, const Readings& actual);

} // namespace tensorstep::causes
