#pragma once

#include "core/scenario/loaded_scenario.h"

namespace tensorstep::test {

/// One invocation of the first subgraph. Inputs past those given are random.
inline Scenario scenarioOn(const ModelPtr& model, const std::vector<Tensor>& inputs = {},
                           const EngineOptions& engine = {})
{
    Scenario scenario{model, engine};
    for (size_t position = 0; position < inputs.size(); ++position) {
        if (inputs[position]) {
            scenario.invocations[0].inputs[model->subgraphs[0].inputs.at(position)] = InputSource::of(inputs[position]);
        }
    }
    return scenario;
}

inline LoadedScenario loadedOn(const ModelPtr& model, const std::vector<Tensor>& inputs = {},
                               const EngineOptions& engine = {})
{
    return LoadedScenario(scenarioOn(model, inputs, engine));
}

} // namespace tensorstep::test
