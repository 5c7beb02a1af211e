#include "app/arguments.h"
#include "app/commands/commands.h"
#include "app/json_output.h"

namespace tensorstep::app {
namespace {

class InfoCommand : public Command {
public:
    CommandHelp help() const override { return {"info", "Summarize a model", {"tensorstep info model.tflite"}}; }
    void declare(Parser& parser) override
    {
        model_.declare(parser);
        parser.flag("--json", json_, "Print JSON");
    }
    ExitCode run() override
    {
        const ModelPtr model = model_.open();
        Json subgraphs = Json::array();
        for (const Subgraph& subgraph : model->subgraphs) {
            subgraphs.push_back({{"name", subgraph.name},
                                 {"operators", subgraph.operators.size()},
                                 {"tensors", subgraph.tensors.size()},
                                 {"inputs", subgraph.inputs},
                                 {"outputs", subgraph.outputs}});
        }
        printJson({{"subgraphs", subgraphs}});
        return ExitCode::Done;
    }

private:
    ModelArguments model_;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> makeInfoCommand()
{
    return std::make_unique<InfoCommand>();
}

} // namespace tensorstep::app
