#pragma once

#include "app/cli/json_output.h"
#include "core/analysis/causes/experiment.h"

namespace tensorstep::app {

/// Gives a finding or a suspect the key "experiment", if one was run.
inline void addExperiment(Json& verdict, const std::optional<Experiment>& experiment)
{
    if (experiment) {
        verdict["experiment"] = {{"description", experiment->description},
                                 {"before_db", jsonNumber(experiment->beforeDb)},
                                 {"after_db", jsonNumber(experiment->afterDb)}};
        for (const NodeId id : experiment->remedy.inFloat) {
            verdict["experiment"]["in_float"].push_back({{"subgraph", id.subgraph}, {"node", id.node}});
        }
    }
}

} // namespace tensorstep::app
