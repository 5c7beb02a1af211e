#pragma once

#include "app/cli/command.h"

namespace tensorstep::app {

std::unique_ptr<Command> makeBenchCommand();
std::unique_ptr<Command> makeInfoCommand();
std::unique_ptr<Command> makeMemoryCommand();
std::unique_ptr<Command> makeOpsCommand();
std::unique_ptr<Command> makeDumpCommand();
std::unique_ptr<Command> makeTensorCommand();
std::unique_ptr<Command> makeRunCommand();
std::unique_ptr<Command> makeGenerateCommand();
std::unique_ptr<Command> makeDiagnoseCommand();
std::unique_ptr<Command> makePreprocessingCommand();
std::unique_ptr<Command> makeCompareCommand();
std::unique_ptr<Command> makeRepairCommand();
std::unique_ptr<Command> makeExplainCommand();
std::unique_ptr<Command> makeEditCommand();
std::unique_ptr<Command> makeCutCommand();
std::unique_ptr<Command> makeBisectCommand();

// In app/window, and only in a build with the window.
std::unique_ptr<Command> makeWindowCommand();
std::unique_ptr<Command> makeExportCommand();

} // namespace tensorstep::app
