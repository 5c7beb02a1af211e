#include "core/analysis/language/prefill_check.h"

#include "core/analysis/language/generation.h"
#include "core/base/list_text.h"
#include "core/base/text.h"
#include "core/io/data_file.h"
#include "core/runtime/elements.h"
#include "core/runtime/real_values.h"
#include "core/scenario/feeds.h"
#include "core/scenario/player.h"
#include "core/scenario/token_inputs.h"

#include <cmath>

namespace tensorstep {
namespace {

/// Sums in another order move a float a little. Where values are then rounded, they may move a whole step.
double usualTolerance(const Model& model)
{
    constexpr double kFloat = 1e-3;
    constexpr double kRounded = 5e-2;
    for (const Subgraph& graph : model.subgraphs) {
        for (const TensorInfo& info : graph.tensors) {
            const bool isHalf = isFloat(info.type) && bitsOf(info.type) < 32 && !info.isConstant();
            if (isHalf ||
                (info.isConstant() && !isFloat(info.type) && bitsOf(info.type) <= 8 && info.type != DataType::Bool) ||
                info.quantization.isAffine()) {
                return kRounded;
            }
        }
    }
    return kFloat;
}

class RelativeError {
public:
    void add(double a, double b)
    {
        if (std::isfinite(a) && std::isfinite(b)) {
            difference_ += (a - b) * (a - b);
            energyA_ += a * a;
            energyB_ += b * b;
        } else if (a != b && !(std::isnan(a) && std::isnan(b))) {
            difference_ = std::numeric_limits<double>::infinity();
        }
    }
    double value() const { return difference_ == 0 ? 0 : std::sqrt(difference_ / std::max(energyA_, energyB_)); }

private:
    double difference_ = 0;
    double energyA_ = 0;
    double energyB_ = 0;
};

/// What a prompt leaves behind.
struct PromptResult {
    std::map<std::string, FedValue> caches;
    std::vector<double> logits;
};

PromptResult playPrompt(const LoadedScenario& scenario, const LanguageModel& language, const CancelFlag& cancel)
{
    Player player(scenario);
    if (const std::optional<Fault> fault = player.play({}, cancel)) {
        throw Error(fault->message);
    }
    return {player.next().fed, lastRowOf(player.model(), language.logits, player.interpreter().value(language.logits))};
}

/// For the first `count` positions; later ones hold padding.
std::vector<RelativeError> errorsByPosition(const Model& model, const FedValue& a, const FedValue& b, int axis,
                                            int64_t count)
{
    const Shape& shape = a.value.shape();
    require(shape == b.value.shape() && axis < shape.rank(), "{} has shape {} after prefill, but {} after decoding",
            describe(a.output.tensor, model.at(a.output)), shape, b.value.shape());
    const Tensor realA = RealMapping(model, a.output, shape).dequantize(a.value);
    const Tensor realB = RealMapping(model, b.output, shape).dequantize(b.value);
    const int64_t outer = shape.count(0, axis);
    const int64_t inner = shape.count(axis + 1, shape.rank());
    std::vector<RelativeError> errors(std::min(count, shape[axis]));
    for (int64_t block = 0; block < outer; ++block) {
        const int64_t first = block * shape[axis] * inner;
        for (int64_t offset = 0; offset < std::ssize(errors) * inner; ++offset) {
            errors[offset / inner].add(numberAt(realA, first + offset), numberAt(realB, first + offset));
        }
    }
    return errors;
}

void comparePromptResults(const Model& model, const LanguageModel& language, const PromptResult& prefilled,
                          const PromptResult& decoded, int64_t length, PrefillCheck& check)
{
    const auto note = [&](const std::string& output, int64_t position, double error) {
        check.largestError = std::max(check.largestError, error);
        if (error > check.tolerance && (!check.mismatch || position < check.mismatch->position)) {
            check.mismatch = {.output = output, .position = position, .error = error};
        }
    };
    for (const auto& [key, axis, extent] : language.caches) {
        require(prefilled.caches.contains(key) && decoded.caches.contains(key), "nothing writes the cache {}",
                quotedName(key));
        for (int64_t position = 0; const RelativeError& error : errorsByPosition(
                                       model, prefilled.caches.at(key), decoded.caches.at(key), axis, length)) {
            note(key, position++, error.value());
        }
    }
    RelativeError error;
    for (size_t token = 0; token < std::min(prefilled.logits.size(), decoded.logits.size()); ++token) {
        error.add(prefilled.logits[token], decoded.logits[token]);
    }
    note(feedKeyOf(model, language.logits), length - 1, error.value());
}

} // namespace

std::string PrefillCheck::message() const
{
    if (!mismatch) {
        return fmt::format("{} and decoding token by token leave the same cache and logits: the largest relative error "
                           "is {:.2g}, within {:g}",
                           listText(signatures, quotedName), largestError, tolerance);
    }
    return fmt::format(
        "{} differs from decoding token by token, first in {} at position {}: the relative error is {:.2g}, above {:g}",
        quotedName(mismatch->signature), quotedName(mismatch->output), mismatch->position, mismatch->error, tolerance);
}

PrefillCheck checkPrefill(const LoadedScenario& scenario, const LanguageModel& language, const TokenIds& prompt,
                          std::optional<double> tolerance, const CancelFlag& cancel)
{
    const Model& model = *scenario.model();
    require(!language.prefills.empty(), "{}: it has no prefill signature to check", model.path);
    require(prompt.size() > 1, "checking prefill needs a prompt of at least two tokens, because decode takes the last");
    const auto through = [&](std::vector<LanguageModel::Entry> prefills) {
        LanguageModel limited = language;
        limited.prefills = std::move(prefills);
        return generationScenario(scenario.scenario(), limited, prompt, 1);
    };
    const auto play = [&](const std::string& subject, const Scenario& plan) {
        return naming(subject, [&] { return playPrompt(scenario.with(plan, {}, cancel), language, cancel); });
    };
    const PromptResult decoded = play("decoding token by token", through({}));

    PrefillCheck check{.tolerance = tolerance.value_or(usualTolerance(model))};
    const auto tryPlan = [&](const Scenario& plan, bool isAsGenerated) {
        const size_t known = check.signatures.size();
        for (const LanguageModel::Entry& prefill : language.prefills) {
            if (std::ranges::count(plan.invocations, prefill.subgraph, &Invocation::subgraph) > 0 &&
                std::ranges::count(check.signatures, prefill.key) == 0) {
                check.signatures.push_back(prefill.key);
            }
        }
        if (check.signatures.size() == known) {
            return;
        }
        comparePromptResults(model, language, play("prefilling", plan), decoded, std::ssize(prompt), check);
        const std::optional<Generation> generation = Generation::of(plan, language);
        if (!check.mismatch || !generation) {
            return;
        }
        PrefillCheck::Mismatch& mismatch = *check.mismatch;
        // Decode is the measure, so a position that it took was spoilt by the prefill before.
        int64_t invocation = generation->takenIn[mismatch.position];
        while (invocation > 0 && plan.invocations[invocation].subgraph == language.decode.subgraph) {
            --invocation;
        }
        const int subgraph = plan.invocations[invocation].subgraph;
        const auto prefill = std::ranges::find(language.prefills, subgraph, &LanguageModel::Entry::subgraph);
        mismatch.signature = prefill != language.prefills.end() ? prefill->key : language.decode.key;
        mismatch.invocation = isAsGenerated ? std::optional(invocation) : std::nullopt;
        if (const std::optional<int> tensor = findOutput(model, subgraph, mismatch.output)) {
            mismatch.tensor = {subgraph, *tensor};
        }
    };
    tryPlan(through(language.prefills), true);
    for (const LanguageModel::Entry& prefill : language.prefills) {
        if (!check.mismatch) {
            tryPlan(through({prefill}), false);
        }
    }
    require(!check.signatures.empty(), "{}: no prefill signature can take this prompt", model.path);
    return check;
}

} // namespace tensorstep
