// Running only the first nodes in half precision harms the outputs from some node on, and bisection finds that node.
// It then goes back to float32 and the search goes on behind it, until the outputs are whole with all other nodes in
// half precision. That last run is the experiment. An overflow that does no harm, such as a mask's, is never looked at.

#include "core/analysis/half/half_fault.h"

#include "core/analysis/half/half_evidence.h"
#include "core/analysis/half/half_trials.h"
#include "core/analysis/statistics/difference.h"
#include "core/base/list_text.h"
#include "core/base/text.h"

#include <cmath>

namespace tensorstep {
namespace {

/// Half precision usually keeps 40 to 60 dB.
constexpr double kHarmedDb = 20;
constexpr double kRuinedDb = 10;
/// By how much half precision must be worse than a model's own quantization, and an experiment better than that.
constexpr double kMarginDb = 10;
constexpr int kMostRuns = 100;

bool hasQuantizedTensor(const Model& model)
{
    return std::ranges::any_of(model.subgraphs, [](const Subgraph& graph) {
        return std::ranges::any_of(graph.tensors, [](const TensorInfo& info) {
            return isInteger(info.type) && (info.quantization.isAffine() || info.quantization.blocks);
        });
    });
}

class HalfSearch {
public:
    HalfSearch(const LoadedScenario& scenario, const std::set<NodeId>& onCpu, const CancelFlag& cancel)
        : model_(scenario.model().get()), onCpu_(&onCpu), trials_(scenario, cancel), count_(trials_.order().size())
    {
        for (size_t place = 0; place < count_; ++place) {
            placeOf_[trials_.order()[place]] = place;
        }
    }

    std::optional<HalfFault> find()
    {
        if (!trials_.hasTruth()) {
            return std::nullopt;
        }
        const std::vector<double> before = measure(count_);
        const std::optional<size_t> worst = setTargets(before);
        if (!worst) {
            return std::nullopt;
        }
        size_t sound = firstHarm(0, count_);
        HalfFault fault{.node = trials_.order()[sound - 1], .ruins = before[*worst] < kRuinedDb};
        inFloat_.insert(fault.node);
        HalfWitness witness(fault.node);
        measure(sound, [&](NodeId id) { witness.observe(trials_.player(), id); });
        fault.evidence = witness.evidence(*model_);

        std::vector<double> after = measure(count_);
        while (fallsShort(after) && sound < count_ && trials_.runs() < kMostRuns) {
            sound = nextHarm(sound);
            const NodeId id = trials_.order()[sound - 1];
            if (!readsFromFloat(id)) {
                fault.alsoAt.push_back(id);
            }
            inFloat_.insert(id);
            after = measure(count_);
        }
        const bool gaveUp = fallsShort(after);
        if (gaveUp) {
            after = measure(sound);
        }
        if (fallsShort(after)) {
            return std::nullopt;
        }
        fault.experiment = experimentOf(before[*worst], after[*worst], gaveUp);
        fault.experiment.remedy = {.inFloat = inFloat_, .numerics = Numerics::Fp16};
        fault.experiment.remedy.inFloat.insert(onCpu_->begin(), onCpu_->end());
        fault.experiment.remedy.inFloat.insert(
            trials_.order().begin() + static_cast<ptrdiff_t>(gaveUp ? sound : count_), trials_.order().end());
        return fault;
    }

private:
    /// The first `prefix` nodes run in half precision, but for those that have gone back to float32.
    std::vector<double> measure(size_t prefix, const std::function<void(NodeId)>& afterNode = {})
    {
        const auto numericsOf = [&](NodeId id) {
            const auto place = placeOf_.find(id);
            // A branch that only half precision takes counts as last.
            const bool isEarly = place != placeOf_.end() ? place->second < prefix : prefix == count_;
            if (!isEarly || inFloat_.contains(id)) {
                return Numerics::Real;
            }
            return onCpu_->contains(id) ? Numerics::Reference : Numerics::Fp16;
        };
        return trials_.measure(numericsOf, afterNode);
    }

    /// Decides what each output must come back to. Returns the worst of those that are harmed.
    std::optional<size_t> setTargets(const std::vector<double>& before)
    {
        if (std::ranges::none_of(before, [](double decibels) { return decibels < kHarmedDb; })) {
            return std::nullopt;
        }
        targets_.assign(before.size(), kHarmedDb);
        const std::vector<double> onCpu = hasQuantizedTensor(*model_)
                                              ? trials_.measure([](NodeId) { return Numerics::Reference; })
                                              : std::vector<double>(before.size(), HUGE_VAL);
        std::optional<size_t> worst;
        for (size_t i = 0; i < before.size(); ++i) {
            targets_[i] = std::min(kHarmedDb, onCpu[i] - kMarginDb);
            if (before[i] < targets_[i]) {
                targets_[i] = std::max(targets_[i], std::min(before[i] + kMarginDb, onCpu[i] - kMarginDb / 2));
                worst = !worst || before[i] < before[*worst] ? i : worst;
            }
        }
        return worst;
    }

    bool fallsShort(const std::vector<double>& decibels) const
    {
        return !std::ranges::equal(decibels, targets_, std::ranges::greater_equal());
    }

    /// The length of a prefix that harms, while the one before it does not.
    size_t firstHarm(size_t sound, size_t harmful)
    {
        while (harmful - sound > 1) {
            const size_t middle = (sound + harmful) / 2;
            (fallsShort(measure(middle)) ? harmful : sound) = middle;
        }
        return harmful;
    }

    /// A value that does not fit usually passes through a few more nodes, so the next harm is near.
    size_t nextHarm(size_t sound)
    {
        size_t stride = 1;
        for (; sound + stride < count_ && !fallsShort(measure(sound + stride)); stride *= 2) {
            sound += stride;
        }
        return firstHarm(sound, std::min(sound + stride, count_));
    }

    bool readsFromFloat(NodeId id) const
    {
        return std::ranges::any_of(inFloat_, [&](NodeId other) {
            const std::vector<int>& written = model_->at(other).outputs;
            return other.subgraph == id.subgraph &&
                   std::ranges::find_first_of(written, model_->at(id).inputs) != written.end();
        });
    }

    Experiment experimentOf(double before, double after, bool withAllLater) const
    {
        constexpr size_t kShown = 8;
        const auto numberOf = [](NodeId id) {
            return id.subgraph == 0 ? std::to_string(id.node) : fmt::format("{}:{}", id.subgraph, id.node);
        };
        const std::vector<NodeId> nodes(inFloat_.begin(), inFloat_.end());
        return {fmt::format("with {} {}{} in float32 and the rest in half precision, the outputs go from {} to {}",
                            nodes.size() == 1 ? "node" : "nodes", shortListText(nodes, kShown, numberOf),
                            withAllLater ? " and all later ones" : "",
                            std::isinf(before) ? "NaN, infinite or missing values" : formatSnr(before),
                            std::isinf(after) ? "the very values of float32" : formatSnr(after)),
                before, after};
    }

    const Model* model_;
    const std::set<NodeId>* onCpu_;
    HalfTrials trials_;
    size_t count_;
    std::map<NodeId, size_t> placeOf_;
    std::set<NodeId> inFloat_;
    /// By output, the least SNR that counts as unharmed.
    std::vector<double> targets_;
};

} // namespace

std::optional<HalfFault> findHalfFault(const LoadedScenario& scenario, const std::set<NodeId>& onCpu,
                                       const CancelFlag& cancel)
{
    return HalfSearch(scenario, onCpu, cancel).find();
}

} // namespace tensorstep
