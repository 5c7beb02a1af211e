#pragma once

#include "core/analysis/diagnosis/diagnosis.h"
#include "core/debug/value_summary.h"
#include "core/model/links.h"

#include <set>

namespace tensorstep::diagnosis {

/// Finds quantized tensors whose range is too narrow or too wide for their values. What lies downstream of a finding
/// is reported only if it is clearly worse.
class RangeChecker {
public:
    RangeChecker(const Model& model, bool randomInputs) : model_(&model), randomInputs_(randomInputs) {}

    void checkInput(TensorId id, const Tensor& value, const Tensor& real, double clippedShare);
    /// `spoiled` tells that the node's values are known to be wrong for another reason.
    void afterNode(NodeId id, const Execution& execution, bool spoiled);
    const Findings& findings() const { return findings_; }

private:
    /// A finding, and a measure from 0 to 1 of how much it destroys.
    struct Suspicion {
        Finding finding;
        double harm = 0;
    };

    struct Seen {
        ValueSummary summary;
        /// Of the worst finding upstream.
        double harm = 0;
    };

    const Seen* seen(int subgraph, int tensor) const;
    const Links& linksOf(int subgraph);
    bool inputsFitInto(NodeId id, TensorId output) const;
    ExpectedClipping explainedClipping(NodeId id, TensorId output);
    std::optional<Suspicion> saturation(NodeId id, TensorId output, const Tensor& value, const ValueSummary& summary);
    std::optional<Suspicion> fewLevels(NodeId id, TensorId output, const ValueSummary& summary);
    std::optional<Suspicion> crowdedOut(NodeId id, TensorId output) const;
    void report(Finding finding);

    const Model* model_;
    bool randomInputs_;
    std::map<TensorId, Seen> seen_;
    std::map<int, Links> links_;
    /// A loop reports a node once.
    std::set<NodeId> reported_;
    Findings findings_;
};

} // namespace tensorstep::diagnosis
