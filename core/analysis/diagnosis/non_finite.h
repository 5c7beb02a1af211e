#pragma once

#include "core/analysis/diagnosis/diagnosis.h"

namespace tensorstep::diagnosis {

struct NonFiniteCount {
    int64_t nans = 0;
    int64_t infinities = 0;
    /// The first element that is either, and the first NaN; -1 without one.
    int64_t first = -1;
    int64_t firstNan = -1;

    explicit operator bool() const { return first >= 0; }
};

NonFiniteCount countNonFinite(const Tensor& value, const CancelFlag& cancel = CancelFlag::never());
/// "2 NaNs and 1 infinity"
std::string toString(const NonFiniteCount& count);

/// The finding for a constant that holds such values. An infinity that serves as a mask or a bound is only a note.
Finding nonFiniteWeights(const Model& model, TensorId id, std::optional<int> reader, const NonFiniteCount& count);

/// Follows NaNs and infinities through a run, and reports only where they begin.
class NonFiniteTracker {
public:
    explicit NonFiniteTracker(const Model& model) : model_(&model) {}

    void checkInput(TensorId id, const Tensor& value);
    void afterNode(NodeId id, const Execution& execution);
    size_t findingCount() const { return origins_.size(); }
    Findings findings() const;

private:
    struct Origin {
        Finding finding;
        /// The first node that made finite values of these.
        std::optional<NodeId> hiddenBy = {};
        bool reachesOutput = false;
    };

    /// Indices into `origins_`, or one of these.
    static constexpr int kNone = -1;
    static constexpr int kDeliberate = -2;

    int inheritedOrigin(NodeId id) const;
    int originOf(NodeId id, TensorId output, const Execution& execution, int inherited);
    int addOrigin(Finding finding);
    Finding madeBy(NodeId id, TensorId output, int64_t element, const Execution& execution) const;

    const Model* model_;
    std::vector<Origin> origins_;
    /// The tensors that hold such values now.
    std::map<TensorId, int> carriers_;
    std::map<NodeId, int> originAt_;
};

} // namespace tensorstep::diagnosis
