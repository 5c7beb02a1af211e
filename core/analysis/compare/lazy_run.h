#pragma once

#include "core/analysis/compare/tensor_source.h"
#include "core/scenario/player.h"

namespace tensorstep {

/// Runs an invocation only as far as the values asked for need, and keeps only those that are wanted, so that several
/// runs of a large model fit in memory side by side.
class LazyRun : public TensorSource {
public:
    /// Gives what later nodes read in place of a wanted value; an empty tensor keeps the value.
    using Substitute = std::function<Tensor(Write)>;

    /// `cancel` must outlive the run.
    LazyRun(const LoadedScenario& scenario, std::set<TensorId> wanted, const CancelFlag& cancel,
            Substitute substitute = {});

    Player& player() { return player_; }
    const Player& player() const { return player_; }
    /// `inputs` replace the scenario's own.
    void begin(Origin origin, InputsPtr inputs);
    /// The wanted values in the order in which they are computed, each once; nothing at the end.
    std::optional<Write> nextWrite();
    /// Runs the rest of the invocation without keeping anything, and returns whether it ended well.
    bool finish();

    Tensor value(Write write) override;
    /// Also one that is not computed yet. A tensor's writes are released in their order.
    void release(Write write) override;
    std::optional<Fault> fault() const override { return fault_; }

private:
    bool canStep() const { return !fault_ && !player_.interpreter().finished(); }
    void step();
    void collect(int subgraph, const std::vector<int>& written);

    Player player_;
    std::set<TensorId> wanted_;
    const CancelFlag* cancel_;
    Substitute substitute_;
    std::map<TensorId, int64_t> writeCounts_;
    std::map<TensorId, int64_t> releaseCounts_;
    std::map<Write, Tensor> kept_;
    std::deque<Write> unseen_;
    std::optional<Fault> fault_;
};

} // namespace tensorstep
