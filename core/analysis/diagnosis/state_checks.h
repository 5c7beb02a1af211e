#pragma once

#include "core/analysis/diagnosis/diagnosis.h"
#include "core/analysis/sequence/trace.h"
#include "core/scenario/player.h"

namespace tensorstep::diagnosis {

/// Follows variables and fed-back outputs over a sequence: state that runs away or drifts, and state left over from
/// earlier invocations that changes the answer to the same input.
class StateChecker {
public:
    explicit StateChecker(const Player& player) : player_(&player) {}

    void afterInvocation();
    /// Runs a few more invocations on a player of its own, to tell growth with time from growth with the input.
    Findings findings(const CancelFlag& cancel) const;

private:
    struct History {
        std::string name;
        /// The tensor through which it is written.
        std::optional<TensorId> tensor;
        RealMapping mapping;
        /// By invocation, the largest magnitude, and the share at the ends of a quantized range.
        std::vector<double> sizes;
        std::vector<double> saturation;
    };

    void record(Probe probe, const Tensor& value);
    Finding findingAt(const History& history, int64_t invocation, FindingKind kind) const;
    std::optional<Finding> growth(Probe probe, const History& history, Player& trial, const CancelFlag& cancel) const;
    std::optional<Finding> leftover(Player& trial, const CancelFlag& cancel) const;

    const Player* player_;
    std::map<Probe, History> histories_;
    std::vector<Tensor> firstOutputs_;
    /// What the last invocation that finished has left.
    Origin last_;
};

} // namespace tensorstep::diagnosis
