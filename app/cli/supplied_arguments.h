#pragma once

#include "app/cli/parser.h"
#include "core/debug/debugger.h"

namespace tensorstep::app {

/// --set.
struct SuppliedArguments {
    std::vector<std::string> assignments;

    void declare(Parser& parser);
    /// Adds an edit for each, and prints the notices. The debugger has begun `subgraph`, and is at its start
    /// afterwards.
    void apply(Debugger& debugger, int subgraph) const;
};

} // namespace tensorstep::app
