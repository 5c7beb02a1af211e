#pragma once

// Does prefill leave the same cache as decoding the prompt token by token?

#include "core/analysis/language/language_model.h"
#include "core/scenario/loaded_scenario.h"

namespace tensorstep {

struct PrefillCheck {
    struct Mismatch {
        /// The signature that took the token at `position`.
        std::string signature;
        /// The name of a cache, or of the logits when only they differ.
        std::string output;
        int64_t position = 0;
        double error = 0;
        /// That output in the signature's subgraph.
        std::optional<TensorId> tensor = {};
        /// Unset when generating from this prompt does not use the signature.
        std::optional<int64_t> invocation = {};
    };

    /// The prefill signatures that ran.
    std::vector<std::string> signatures;
    /// An error is the length of the difference at one position, as a share of the values' length there.
    double tolerance = 0;
    double largestError = 0;
    /// At the lowest position, and there in the earliest layer.
    std::optional<Mismatch> mismatch = {};

    std::string message() const;
};

/// Runs the prompt as generating does, and then through each prefill signature that this leaves out, on the engine and
/// the edited constants of `scenario`. Fails when a node does, or when no prefill can take the prompt.
PrefillCheck checkPrefill(const LoadedScenario& scenario, const LanguageModel& language, const TokenIds& prompt,
                          std::optional<double> tolerance = {}, const CancelFlag& cancel = CancelFlag::never());

} // namespace tensorstep
