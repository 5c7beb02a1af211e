#pragma once

#include "app/cli/arguments.h"
#include "app/cli/input_arguments.h"
#include "core/debug/workspace.h"
#include "core/scenario/loaded_scenario.h"

namespace tensorstep::app {

/// All that describes a run: a model or a workspace, with the options for its signature, inputs, edits and engine.
struct ScenarioArguments {
    ModelArguments model;
    EntryArguments entry;
    InputArguments inputs;
    EngineArguments engine;
    std::vector<std::string> supplied;
    std::vector<std::string> resets;
    std::optional<int64_t> invocations;
    /// Off for a command that reports them in its own way.
    bool printsWarnings = true;

    /// All but the file, which commands name differently.
    void declare(Parser& parser);
    /// The workspace that the file is, or an empty one for a model, with the engine's options applied.
    Workspace open() const;
    /// Applies the other options, and reads the inputs' files.
    LoadedScenario load(const Workspace& workspace) const;
};

/// Prints what the user should know about the inputs.
void printInputNotices(const LoadedScenario& scenario);

} // namespace tensorstep::app
