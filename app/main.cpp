#include "app/cli/library_messages.h"
#include "app/commands/commands.h"

int main(int argc, char** argv)
{
    using namespace tensorstep::app;

    silenceLibraries();
    std::vector<std::unique_ptr<Command>> commands;
    commands.push_back(makeInfoCommand());
    commands.push_back(makeMemoryCommand());
    commands.push_back(makeBenchCommand());
    commands.push_back(makeOpsCommand());
    commands.push_back(makeRunCommand());
    commands.push_back(makeGenerateCommand());
    commands.push_back(makeDiagnoseCommand());
    commands.push_back(makePreprocessingCommand());
    commands.push_back(makeCompareCommand());
    commands.push_back(makeBisectCommand());
    commands.push_back(makeRepairCommand());
    commands.push_back(makeExplainCommand());
    commands.push_back(makeEditCommand());
    commands.push_back(makeCutCommand());

    commands.push_back(makeDumpCommand());
    commands.push_back(makeTensorCommand());
    std::unique_ptr<Command> window;
#ifdef TENSORSTEP_WINDOW
    commands.push_back(makeExportCommand());
    window = makeWindowCommand();
#endif
    return static_cast<int>(dispatch(argc, argv, commands, window.get()));
}
