#pragma once

// Generating is an ordinary scenario: prefill takes all of the prompt but its last token, decode takes that, and then
// each choice of the invocation before.

#include "core/analysis/language/language_model.h"
#include "core/scenario/scenario.h"

namespace tensorstep {

/// "3,14, 15", "3 14 15" or "[3, 14, 15]". Nothing for any other text.
std::optional<TokenIds> parseTokenIds(std::string_view text);

/// How many tokens fit behind a prompt. The last one chosen needs no place in the cache.
int64_t roomAfter(const LanguageModel& language, const TokenIds& prompt);

/// `base` with the invocations that choose `count` tokens, and without what was tied to its own. Fails when a token is
/// outside the vocabulary or the cache is too short.
Scenario generationScenario(Scenario base, const LanguageModel& language, const TokenIds& prompt, int64_t count);

/// What such a scenario asks for.
struct Generation {
    TokenIds prompt;
    /// The invocation that takes each of them.
    std::vector<int64_t> takenIn;
    int64_t count = 0;

    /// Nothing for a scenario of another form.
    static std::optional<Generation> of(const Scenario& scenario, const LanguageModel& language);
    /// The invocation that chooses the first token; each later one chooses the next.
    int64_t firstChoice() const { return takenIn.back(); }
};

struct Candidate {
    int64_t token = 0;
    double logit = 0;
    /// By the softmax over the whole vocabulary; NaN if any logit is NaN or +inf.
    double probability = 0;
};

/// The tokens that a run has chosen so far.
struct Transcript {
    TokenIds tokens;
    /// For each of them, the likeliest first.
    std::vector<std::vector<Candidate>> candidates;

    void add(const Model& model, TensorId id, const Tensor& logits, int64_t candidateCount);
    bool endsWithOneOf(const std::vector<TokenIds>& endings) const;
    /// The first choice that a NaN or an infinity made meaningless.
    std::optional<int64_t> firstNonFinite() const;
};

} // namespace tensorstep
