#include "app/cli/stop_arguments.h"

#include "app/cli/arguments.h"

namespace tensorstep::app {
namespace {

struct Outcome {
    const char* status;
    ExitCode exitCode;
};

Outcome outcomeOf(StopReason reason)
{
    switch (reason) {
    case StopReason::Finished: return {"finished", ExitCode::Done};
    case StopReason::Breakpoint: return {"breakpoint", ExitCode::Stopped};
    case StopReason::NullRegistration: return {"null_registration", ExitCode::NullRegistration};
    default: return {"error", ExitCode::Failed};
    }
}

} // namespace

void StopArguments::declare(Parser& parser)
{
    parser.option("--until", "NODE", until, "Stop before this node: NODE, SUBGRAPH:NODE, or end for none");
    parser.integer("--until-invocation", untilInvocation, 0, std::numeric_limits<int64_t>::max(),
                   "Stop as this invocation begins, or with --until in it; counted from 0");
    parser.repeated("--break-on", "nan|saturation|EXPR", conditions, "Stop after a node whose output meets this");
}

std::vector<Breakpoint> StopArguments::breakpoints(const Model& model, int subgraph) const
{
    std::vector<Breakpoint> all;
    for (const std::string& condition : conditions) {
        try {
            Condition::parse(condition);
        } catch (const Error& error) {
            throw UsageError(error.what());
        }
        all.push_back({.condition = condition});
    }
    if (const bool namesNode = !until.empty() && until != "end"; namesNode || untilInvocation) {
        all.push_back({.node = namesNode ? std::optional(parseNode(model, subgraph, until)) : std::nullopt,
                       .invocation = untilInvocation});
    }
    return all;
}

ExitCode exitCodeOf(StopReason reason)
{
    return outcomeOf(reason).exitCode;
}

Json stopJson(const Debugger& debugger)
{
    const Stop& stop = debugger.stop();
    Json result{{"status", outcomeOf(stop.reason).status}, {"message", stop.message}, {"stopped_at", nullptr}};
    if (stop.node) {
        result["stopped_at"] = {{"subgraph", stop.node->subgraph},
                                {"node", stop.node->node},
                                {"op", debugger.model().codeOf(*stop.node).name()},
                                {"tensor", jsonOrNull(stop.tensor)},
                                {"element", jsonOrNull(stop.element)},
                                {"invocation", debugger.moment().invocation}};
    }
    return result;
}

} // namespace tensorstep::app
