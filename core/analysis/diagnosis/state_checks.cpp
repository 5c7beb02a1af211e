#include "core/analysis/diagnosis/state_checks.h"

#include "core/analysis/diagnosis/wording.h"
#include "core/analysis/statistics/difference.h"
#include "core/debug/value_summary.h"
#include "core/model/links.h"
#include "core/scenario/feeds.h"

#include <cmath>
#include <numeric>

namespace tensorstep::diagnosis {
namespace {

/// Times the size that one invocation from a reset state leaves. No filter that forgets gains this much.
constexpr double kRunawayGain = 1e4;
/// For a state that has stopped growing, as at the largest float.
constexpr double kAbsurdGain = 1e8;
constexpr double kDriftGain = 10;
constexpr double kRiseShare = 0.01;
constexpr int64_t kParts = 8;

double sizeOfState(const ValueSummary& summary)
{
    return summary.nonFinite > 0 ? std::numeric_limits<double>::infinity() : std::max({0.0, -summary.min, summary.max});
}

Tensor stateValue(const Origin& origin, Probe probe)
{
    if (const StateKey* key = std::get_if<StateKey>(&probe)) {
        return origin.state && origin.state->contains(*key) ? origin.state->at(*key).tensors.at(0) : Tensor();
    }
    const auto fed =
        std::ranges::find(origin.fed, std::get<TensorId>(probe), [](const auto& entry) { return entry.second.output; });
    return fed != origin.fed.end() ? fed->second.value : Tensor();
}

std::vector<Tensor> outputsOf(const Player& player)
{
    std::vector<Tensor> values;
    const int subgraph = player.execution().frames[0].subgraph;
    for (const int tensor : player.model().subgraphs[subgraph].outputs) {
        values.push_back(player.interpreter().value({subgraph, tensor}));
    }
    return values;
}

/// Whether each eighth of the sequence peaks above the one before, and the second half adds a good share.
bool risesThroughout(std::span<const double> values)
{
    const int64_t length = std::ssize(values) / kParts;
    const auto peakOf = [&](int64_t part) { return std::ranges::max(values.subspan(part * length, length)); };
    for (int64_t part = 1; length > 1 && part < kParts; ++part) {
        if (!(peakOf(part) > peakOf(part - 1))) {
            return false;
        }
    }
    return length > 1 && peakOf(kParts - 1) > 1.8 * peakOf(kParts / 2 - 1);
}

/// A counter rises by one each time, and is meant to.
bool counts(std::span<const double> sizes)
{
    return std::ranges::adjacent_find(sizes, [](double a, double b) { return b != a + 1; }) == sizes.end();
}

} // namespace

void StateChecker::afterInvocation()
{
    last_ = player_->next();
    if (player_->invocation() == 0) {
        firstOutputs_ = outputsOf(*player_);
    }
    if (player_->loaded().invocationCount() == 1) {
        return;
    }
    for (const auto& [key, fed] : last_.fed) {
        record(fed.output, fed.value);
    }
    // An input with a narrower range than its output clips the state on the way back.
    const Invocation& invocation = player_->loaded().at(player_->invocation());
    const std::vector<int>& inputs = player_->model().subgraphs[invocation.subgraph].inputs;
    for (size_t position = 0; position < inputs.size(); ++position) {
        const auto source = invocation.inputs.find(inputs[position]);
        const bool isFed = source != invocation.inputs.end() && source->second.kind == InputSource::Kind::Feed;
        if (const auto fed = isFed ? last_.fed.find(source->second.key) : last_.fed.end(); fed != last_.fed.end()) {
            if (std::vector<double>& shares = histories_.at(fed->second.output).saturation; !shares.empty()) {
                shares.back() = std::max(shares.back(), player_->inputs()->clippedShares[position]);
            }
        }
    }
    for (const auto& [key, entry] : last_.state ? *last_.state : State()) {
        if (key.kind == StateKind::VariableTensor || key.kind == StateKind::ResourceVariable) {
            record(key, entry.tensors.at(0));
        }
    }
}

void StateChecker::record(Probe probe, const Tensor& value)
{
    const Model& model = player_->model();
    const auto [place, isNew] = histories_.try_emplace(probe);
    History& history = place->second;
    if (isNew) {
        const StateKey* key = std::get_if<StateKey>(&probe);
        history.tensor =
            key != nullptr ? tensorOfVariable(model, *key, player_->execution()) : std::get<TensorId>(probe);
        history.name = key != nullptr ? last_.state->at(*key).name
                                      : "the fed-back output " + quotedName(feedKeyOf(model, *history.tensor));
        history.mapping = history.tensor ? RealMapping::ofValue(model, *history.tensor, value) : RealMapping();
    }
    if (isFloat(value.type()) || history.mapping.isQuantized()) {
        const ValueSummary summary = summarize(value, history.mapping);
        history.sizes.resize(player_->invocation() + 1, 0);
        history.sizes.back() = sizeOfState(summary);
        history.saturation.resize(history.sizes.size(), 0);
        history.saturation.back() = history.mapping.isQuantized()
                                        ? summary.share(expectedClipping(model.at(*history.tensor)).saturated(summary))
                                        : 0;
    }
}

Finding StateChecker::findingAt(const History& history, int64_t invocation, FindingKind kind) const
{
    Finding finding{.severity = Severity::Warning,
                    .kind = kind,
                    .afterNode = true,
                    .step = std::numeric_limits<int64_t>::max(),
                    .invocation = invocation};
    if (history.tensor) {
        const Links links(player_->model().subgraphs[history.tensor->subgraph]);
        const std::span<const int> readers = links.consumers(history.tensor->tensor);
        // A variable tensor is written by the node that reads it.
        const int node = links.producer(history.tensor->tensor) >= 0 ? links.producer(history.tensor->tensor)
                         : readers.empty()                           ? -1
                                                                     : readers[0];
        finding.subgraph = history.tensor->subgraph;
        finding.node = node >= 0 ? std::optional(node) : std::nullopt;
        finding.tensor = history.tensor->tensor;
    }
    return finding;
}

std::optional<Finding> StateChecker::growth(Probe probe, const History& history, Player& trial,
                                            const CancelFlag& cancel) const
{
    constexpr double kStuck = 0.2;
    const std::span<const double> all = history.sizes;
    const std::span<const double> sizes(all.begin(),
                                        std::ranges::find_if(all, [](double size) { return std::isinf(size); }));
    if (sizes.size() < 2 || counts(sizes)) {
        return std::nullopt;
    }
    const std::span<const double> late = std::span(history.saturation).last(history.saturation.size() / 2);
    if (const double clipped = std::reduce(late.begin(), late.end()) / static_cast<double>(late.size());
        clipped > kStuck && std::ssize(sizes) >= 2 * kParts) {
        const auto stuck = std::ranges::find_if(history.saturation, [&](double share) { return share > kStuck; });
        Finding finding = findingAt(history, stuck - history.saturation.begin(), FindingKind::DriftingState);
        finding.title = "State outgrows its range";
        finding.message = sentence(fmt::format("from invocation {}, {} does not fit the range that stores it: {:.0f}% "
                                               "of it is clipped over the second half of the sequence",
                                               finding.invocation, history.name, 100 * clipped));
        finding.advice =
            "Calibrate on whole sequences, with the state fed back, so that its range covers what builds up over time.";
        return finding;
    }
    const int64_t peak = std::ranges::max_element(sizes) - sizes.begin();
    if (sizes[peak] <= kDriftGain * sizes[0]) {
        return std::nullopt;
    }
    // What the same inputs leave without a past. A louder input raises this as much as it does the state.
    double fresh = sizes[0];
    // A burst in the input may be over before the state peaks, so the rise is tried too.
    std::vector<int64_t> tried{
        std::ranges::find_if(sizes, [&](double size) { return size > kRiseShare * sizes[peak]; }) - sizes.begin()};
    for (int64_t part = 1; part <= kParts; ++part) {
        tried.push_back(peak * part / kParts);
    }
    for (const int64_t invocation : tried) {
        trial.begin({invocation});
        if (const Tensor value = trial.finish({}, cancel) ? Tensor() : stateValue(trial.next(), probe)) {
            fresh = std::max(fresh, sizeOfState(summarize(value, history.mapping)));
        }
    }
    // Behind a delay, a state can be far above what one invocation leaves, but it does not go on rising.
    const auto& resets = player_->loaded().scenario().resets;
    const auto reset = resets.upper_bound(peak);
    const int64_t end = reset != resets.end() ? std::min(*reset, std::ssize(sizes)) : std::ssize(sizes);
    const bool risesToTheEnd = peak >= end - std::max<int64_t>(end / kParts, 1) || sizes.size() < all.size();
    const bool runsAway = fresh > 0 && sizes[peak] > (risesToTheEnd ? kRunawayGain : kAbsurdGain) * fresh;
    if (!runsAway && !(fresh > 0 && sizes[peak] > kDriftGain * fresh && risesThroughout(sizes))) {
        return std::nullopt;
    }
    const int64_t first =
        std::ranges::find_if(sizes, [&](double size) { return size > kDriftGain * fresh; }) - sizes.begin();
    Finding finding = findingAt(history, first, runsAway ? FindingKind::RunawayState : FindingKind::DriftingState);
    finding.severity = runsAway ? Severity::Error : Severity::Warning;
    finding.title = runsAway ? "State runs away" : "State drifts";
    finding.message =
        sentence(fmt::format("{} grows from invocation to invocation: one invocation from a reset state leaves at most "
                             "{:.3g} in it, but it holds {:.3g} after invocation {} and {:.3g} after invocation {}",
                             history.name, fresh, sizes[first], first, sizes[peak], peak));
    if (sizes.size() < all.size()) {
        addSentence(finding.message, fmt::format("in invocation {} it is no longer finite", sizes.size()));
    }
    finding.advice = runsAway ? "The recurrence amplifies its own state. Bound it with a tanh or a clip, or keep the "
                                "recurrent weights' gain below 1, and check that each output is fed to its own input."
                              : "Nothing makes this state forget. Reset it between utterances (--reset-at), or give it "
                                "a leak; training on short clips hides this.";
    return finding;
}

std::optional<Finding> StateChecker::leftover(Player& trial, const CancelFlag& cancel) const
{
    const auto isVariable = [](const auto& entry) {
        return entry.first.kind != StateKind::Initialized && entry.first.kind != StateKind::HashTable;
    };
    const auto isRandom = [](const auto& entry) { return entry.first.kind == StateKind::RandomStream; };
    if (!last_.state || std::ranges::none_of(*last_.state, isVariable) || std::ranges::any_of(*last_.state, isRandom)) {
        return std::nullopt;
    }
    trial.begin({.state = last_.state});
    if (trial.finish({}, cancel)) {
        return std::nullopt;
    }
    const Model& model = trial.model();
    const std::vector<Tensor> again = outputsOf(trial);
    const int subgraph = trial.execution().frames[0].subgraph;
    for (size_t position = 0; position < again.size(); ++position) {
        const TensorId id{subgraph, model.subgraphs[subgraph].outputs[position]};
        const Tensor& first = firstOutputs_[position];
        if (!first || !again[position] || first == again[position] || first.count() != again[position].count() ||
            !isNumeric(first.type())) {
            continue;
        }
        Difference difference;
        difference.add(realNumbersOf(model, id, first), realNumbersOf(model, id, again[position]), cancel);
        return Finding{.kind = FindingKind::LeftoverState,
                       .title = "Leftover state changes the answer",
                       .message = sentence(fmt::format("the model keeps state in variables. Given the first input "
                                                       "again after the run, {} differs by up to {:.3g}",
                                                       nameOf(model, id), difference.maxAbs())),
                       .advice =
                           "That is as meant within one stream. Between unrelated inputs, call reset_all_variables(), "
                           "or Reset() in TFLite Micro; resource variables need a new interpreter in LiteRT.",
                       .subgraph = subgraph,
                       .tensor = id.tensor};
    }
    return std::nullopt;
}

Findings StateChecker::findings(const CancelFlag& cancel) const
{
    Findings findings;
    if (histories_.empty() && !last_.state) {
        return findings;
    }
    Scenario withoutResets = player_->loaded().scenario();
    withoutResets.resets.clear();
    Player trial(player_->loaded().with(withoutResets));
    for (const auto& [probe, history] : histories_) {
        if (std::optional<Finding> finding = growth(probe, history, trial, cancel)) {
            findings.push_back(std::move(*finding));
        }
    }
    if (std::optional<Finding> finding = leftover(trial, cancel)) {
        findings.push_back(std::move(*finding));
    }
    return findings;
}

} // namespace tensorstep::diagnosis
