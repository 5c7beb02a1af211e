#pragma once

// Arguments that several commands share.

#include "app/cli/parser.h"
#include "core/base/path.h"
#include "core/model/open_model.h"
#include "core/scenario/engine.h"

namespace tensorstep::app {

/// FILE, --member and --allow-outside-weights.
struct ModelArguments {
    Path path;
    OpenOptions options;

    void declare(Parser& parser);
    /// Only the options, for a command that names its files itself.
    void declareOptions(Parser& parser);
    /// Prints the model's warnings.
    ModelPtr open() const;
};

/// --subgraph and --signature.
struct EntryArguments {
    std::optional<int64_t> subgraph;
    std::string signature;

    void declare(Parser& parser);
    bool isGiven() const { return subgraph || !signature.empty(); }
    /// The chosen subgraph, by default the first.
    int resolve(const Model& model) const;
};

/// An option that names numerics; `numericsNamed` reads its value.
void declareNumerics(Parser& parser, const std::string& option, std::string& target, const std::string& help);

/// --plugin, --flex, --kernels, --numerics, --threads, --seed, --memory-budget, --kernel-timeout and --max-steps.
struct EngineArguments {
    std::vector<std::string> plugins;
    std::string flex;
    std::string kernels;
    std::string numerics;
    std::optional<int64_t> threads;
    std::optional<int64_t> seed;
    std::optional<int64_t> memoryBudgetMiB;
    std::optional<double> kernelTimeoutSeconds;
    std::optional<int64_t> maxSteps;

    void declare(Parser& parser);
    /// `defaults` holds for what was not given.
    EngineOptions options(const EngineOptions& defaults = {}) const;
};

/// "12" is a node of `subgraph`, and "2:12" is node 12 of subgraph 2. Throws a UsageError when there is none.
NodeId parseNode(const Model& model, int subgraph, const std::string& text);

} // namespace tensorstep::app
