#pragma once

#include "core/scenario/player.h"

namespace tensorstep {

/// Plays one scenario again and again with other numerics, and measures its outputs against those under `real`.
class HalfTrials {
public:
    using Choice = std::function<Numerics(NodeId)>;

    /// Makes the run under `real`. `cancel` must outlive it.
    HalfTrials(const LoadedScenario& scenario, const CancelFlag& cancel);

    /// Whether that run finished.
    bool hasTruth() const { return hasTruth_; }
    /// The nodes that it ran, in the order in which each first finished.
    const std::vector<NodeId>& order() const { return order_; }
    int runs() const { return runs_; }
    Player& player() { return player_; }

    /// The SNR of each output over all invocations; minus infinite for all when the run fails.
    std::vector<double> measure(const Choice& numericsOf, const std::function<void(NodeId)>& afterNode = {});

private:
    /// The values that are measured, each with its place in `outputs_`, in the order in which they are written.
    using Values = std::vector<std::pair<size_t, Tensor>>;

    void findOutputs();
    bool play(const Choice& numericsOf, const std::function<void(NodeId)>& afterNode);
    void collect(NodeId id, Values& values);

    Player player_;
    const CancelFlag* cancel_;
    std::vector<TensorId> outputs_;
    std::vector<NodeId> order_;
    Values truth_;
    bool hasTruth_ = false;
    /// A loop's counter can stick in half precision, so a run may not take many more steps than the true one.
    int64_t mostSteps_ = std::numeric_limits<int64_t>::max();
    int runs_ = 0;
};

} // namespace tensorstep
