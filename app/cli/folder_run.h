#pragma once

#include "app/cli/command.h"
#include "app/cli/input_arguments.h"
#include "core/base/path.h"
#include "core/scenario/loaded_scenario.h"

namespace tensorstep::app {

/// Runs the scenario with each file of a folder as the input, and writes a classifier's answers and accuracy.
ExitCode runOverFolder(const LoadedScenario& scenario, const Path& folder, const ImageOptions& image,
                       const LabelArguments& labels, bool json);

} // namespace tensorstep::app
