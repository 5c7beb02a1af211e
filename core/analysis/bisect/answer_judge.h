#pragma once

#include "core/analysis/bisect/external_runner.h"
#include "core/scenario/loaded_scenario.h"

namespace tensorstep {

/// What is already known of the runner.
struct RunnerHabits {
    bool computesInHalf = false;
    /// Its values from a run of the same inputs in which every node was right.
    TensorValues cleared = {};
};

/// With the indices of the model that ran.
struct Judgement {
    struct Deviation {
        int node = 0;
        int tensor = 0;
        bool isShape = false;
        /// "is off by up to 12 quantization steps (8.1 dB)"
        std::string text;
    };

    /// The first output that is wrong beyond what some numerics explain, and how many before it are right.
    std::optional<Deviation> deviation;
    int rightCount = 0;
    /// The first output that is right only if rounding has built up before it.
    std::optional<Deviation> drift;
    /// Nodes whose results were taken on trust: those that cannot run here, and the others.
    std::set<int> unrunnable;
    std::set<int> unpredictable;
    /// What it took, besides the reference, to explain the outputs.
    std::set<Numerics> numerics;
    bool isHalf = false;
    /// The lowest among the outputs, against the reference numerics.
    std::optional<double> snrDb;
};

/// Each output is computed anew from the runner's own values of the outputs before it, as `compare` does for a dump.
Judgement judgeAnswer(const LoadedScenario& scenario, const TensorValues& outputs, const RunnerHabits& habits,
                      const CancelFlag& cancel);

} // namespace tensorstep
