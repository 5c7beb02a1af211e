#include "core/analysis/language/generation.h"

#include "core/base/list_text.h"
#include "core/base/parsing.h"
#include "core/base/text.h"
#include "core/scenario/feeds.h"
#include "core/scenario/token_inputs.h"

#include <cmath>

namespace tensorstep {
namespace {

using SourceKind = InputSource::Kind;

Invocation callAt(const LanguageModel::Entry& entry, int64_t position, InputSource tokens)
{
    Invocation call{entry.subgraph};
    call.inputs[entry.tokens] = std::move(tokens);
    call.inputs[entry.positions] = {.kind = SourceKind::Positions, .start = position};
    if (entry.mask) {
        call.inputs[*entry.mask] = {.kind = SourceKind::CausalMask, .start = position};
    }
    for (const auto& [tensor, key] : entry.caches) {
        call.inputs[tensor] = {.kind = SourceKind::Feed, .key = key};
    }
    return call;
}

/// The shortest prefill that takes all that is left, else the longest that it fills, else decode. Padding lands in
/// later positions, which the mask hides until decoding overwrites them. It must fit every cache: a slice that runs
/// past the end is moved back, over the prompt.
const LanguageModel::Entry& entryFor(const LanguageModel& language, int64_t position, int64_t left)
{
    int64_t paddedEnd = language.capacity;
    for (const LanguageModel::Cache& cache : language.caches) {
        paddedEnd = std::min(paddedEnd, cache.length);
    }
    const LanguageModel::Entry* best = &language.decode;
    for (const LanguageModel::Entry& prefill : language.prefills) {
        if (prefill.length <= left) {
            best = &prefill;
        } else {
            const bool isExact = best != &language.decode && best->length == left;
            return left > 0 && !isExact && position + prefill.length <= paddedEnd ? prefill : *best;
        }
    }
    return *best;
}

const InputSource* sourceIn(const Invocation& call, int tensor, SourceKind kind)
{
    const auto found = call.inputs.find(tensor);
    return found != call.inputs.end() && found->second.kind == kind ? &found->second : nullptr;
}

} // namespace

std::optional<TokenIds> parseTokenIds(std::string_view text)
{
    constexpr std::string_view kSeparators = "[], \t\r\n";
    TokenIds ids;
    for (size_t at = 0; (at = text.find_first_not_of(kSeparators, at)) != std::string_view::npos;) {
        const std::string_view word = text.substr(at, text.find_first_of(kSeparators, at) - at);
        const std::optional<int64_t> id = parseIndex<int64_t>(word);
        if (!id) {
            return std::nullopt;
        }
        ids.push_back(*id);
        at += word.size();
    }
    return ids;
}

int64_t roomAfter(const LanguageModel& language, const TokenIds& prompt)
{
    return language.capacity - std::ssize(prompt) + 1;
}

Scenario generationScenario(Scenario base, const LanguageModel& language, const TokenIds& prompt, int64_t count)
{
    const int64_t length = std::ssize(prompt);
    require(length > 0, "the prompt is empty");
    for (int64_t position = 0; position < length; ++position) {
        require(prompt[position] >= 0 && prompt[position] < language.vocabulary,
                "token {} at position {} of the prompt is outside the model's vocabulary of ids 0 to {}",
                prompt[position], position, language.vocabulary - 1);
    }
    require(length <= language.capacity, "the prompt has {}, but the cache holds {}", countOf(length, "token"),
            countOf(language.capacity, "position"));
    require(count <= roomAfter(language, prompt),
            "the cache holds {}, so after a prompt of {} there is room to generate {}, not {}",
            countOf(language.capacity, "position"), countOf(length, "token"), roomAfter(language, prompt), count);

    base.resets.clear();
    std::erase_if(base.edits, [](const Edit& edit) { return edit.write.has_value(); });
    base.invocations.clear();
    for (int64_t position = 0; position < length;) {
        const int64_t left = length - 1 - position;
        const LanguageModel::Entry& entry = entryFor(language, position, left);
        const int64_t taken = std::clamp<int64_t>(left, 1, entry.length);
        TokenIds chunk(prompt.begin() + position, prompt.begin() + position + taken);
        chunk.resize(entry.length);
        const std::string text = listText(chunk, [](int64_t id) { return std::to_string(id); }, " ");
        base.invocations.push_back(callAt(entry, position, {.kind = SourceKind::Text, .text = text}));
        position += taken;
    }
    if (count > 1) {
        const InputSource choice{.kind = SourceKind::Greedy, .key = feedKeyOf(*base.model, language.logits)};
        base.invocations.emplace_back(callAt(language.decode, length, choice)).repeat = count - 1;
    }
    return base;
}

std::optional<Generation> Generation::of(const Scenario& scenario, const LanguageModel& language)
{
    Generation generation{.count = 1};
    for (int64_t invocation = 0; const Invocation& call : scenario.invocations) {
        const auto prefill = std::ranges::find(language.prefills, call.subgraph, &LanguageModel::Entry::subgraph);
        const LanguageModel::Entry& entry = prefill != language.prefills.end() ? *prefill : language.decode;
        const InputSource* positions = sourceIn(call, entry.positions, SourceKind::Positions);
        if (call.subgraph != entry.subgraph || positions == nullptr) {
            return std::nullopt;
        }
        if (sourceIn(call, entry.tokens, SourceKind::Greedy) != nullptr && invocation > 0 &&
            &entry == &language.decode) {
            generation.count += call.repeat;
            continue;
        }
        const InputSource* typed = sourceIn(call, entry.tokens, SourceKind::Text);
        const std::optional<TokenIds> ids = typed != nullptr ? parseTokenIds(typed->text) : std::nullopt;
        if (!ids || std::ssize(*ids) != entry.length || call.repeat > 1 || generation.count > 1 ||
            positions->start > std::ssize(generation.prompt)) {
            return std::nullopt;
        }
        // What lies at or after this start was padding.
        generation.prompt.resize(positions->start);
        generation.takenIn.resize(positions->start);
        generation.prompt.insert(generation.prompt.end(), ids->begin(), ids->end());
        generation.takenIn.resize(generation.prompt.size(), invocation++);
    }
    const bool decodes = !generation.prompt.empty() &&
                         scenario.invocations[generation.firstChoice()].subgraph == language.decode.subgraph;
    return decodes ? std::optional(std::move(generation)) : std::nullopt;
}

void Transcript::add(const Model& model, TensorId id, const Tensor& logits, int64_t candidateCount)
{
    const std::vector<double> scores = lastRowOf(model, id, logits);
    const std::vector<int64_t> highest = highestOf(scores, std::max<int64_t>(candidateCount, 1));
    const auto weightOf = [&](double score) { return std::exp(score - scores[highest[0]]); };
    double total = 0;
    for (const double score : scores) {
        total += weightOf(score);
    }
    tokens.push_back(highest[0]);
    std::vector<Candidate>& added = candidates.emplace_back();
    for (const int64_t token : highest) {
        added.push_back({token, scores[token], weightOf(scores[token]) / total});
    }
}

bool Transcript::endsWithOneOf(const std::vector<TokenIds>& endings) const
{
    return std::ranges::any_of(endings, [this](const TokenIds& ending) {
        return !ending.empty() && ending.size() <= tokens.size() &&
               std::equal(ending.rbegin(), ending.rend(), tokens.rbegin());
    });
}

std::optional<int64_t> Transcript::firstNonFinite() const
{
    const auto found = std::ranges::find_if(
        candidates, [](const std::vector<Candidate>& each) { return std::isnan(each[0].probability); });
    return found != candidates.end() ? std::optional(found - candidates.begin()) : std::nullopt;
}

} // namespace tensorstep
