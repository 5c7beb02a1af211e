#pragma once

// How does one value go over the invocations of a scenario?

#include "core/runtime/real_values.h"
#include "core/scenario/loaded_scenario.h"

#include <variant>

namespace tensorstep {

/// A tensor as last written in each invocation, or a variable as each invocation leaves it.
using Probe = std::variant<TensorId, StateKey>;

/// One number for each invocation; NaN where the probe has no value.
using TraceLine = std::vector<float>;

struct Trace {
    enum Statistic : uint8_t { Max, Min, Mean, AbsMax, TopIndex, StatisticCount };
    static constexpr int64_t kMostElements = 8;

    /// Real values, of a tensor that has no more than `kMostElements`.
    std::vector<TraceLine> elements;
    std::array<TraceLine, StatisticCount> statistics;
    /// The first invocation in which it holds a NaN or an infinity.
    std::optional<int64_t> firstNonFinite;
    /// Every variable that the run has had, with its name.
    std::map<StateKey, std::string> variables;
    /// Why the run ended early, and where.
    std::string stopMessage;
    int64_t stoppedIn = 0;
};

/// Plays the scenario apart from any debugger. `done` counts the invocations for another thread to read.
Trace traceProbe(const LoadedScenario& scenario, Probe probe, const CancelFlag& cancel = CancelFlag::never(),
                 std::atomic<int64_t>* done = nullptr);

/// How a variable's stored numbers map to real values. A resource variable's do as those that are assigned to it.
RealMapping mappingOfVariable(const Model& model, StateKey key, const Execution& execution);
/// The tensor whose value a variable has now, if there is one.
std::optional<TensorId> tensorOfVariable(const Model& model, StateKey key, const Execution& execution);

} // namespace tensorstep
