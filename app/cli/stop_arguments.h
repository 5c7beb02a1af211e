#pragma once

#include "app/cli/command.h"
#include "app/cli/json_output.h"
#include "core/debug/debugger.h"

namespace tensorstep::app {

/// --until, --until-invocation and --break-on.
struct StopArguments {
    std::string until;
    std::optional<int64_t> untilInvocation;
    std::vector<std::string> conditions;

    void declare(Parser& parser);
    /// A node's number is one of `subgraph`, unless it names another.
    std::vector<Breakpoint> breakpoints(const Model& model, int subgraph) const;
};

ExitCode exitCodeOf(StopReason reason);
/// `status`, `message` and `stopped_at`.
Json stopJson(const Debugger& debugger);

} // namespace tensorstep::app
