#pragma once

// Some nodes as a model of their own, with their values in a run and a script that checks them: a bug report.

#include "core/base/path.h"
#include "core/scenario/loaded_scenario.h"

namespace tensorstep {

struct CutRequest {
    int subgraph = 0;
    std::set<int> nodes = {};
    /// The values are those of this invocation and, in a loop, of the iteration at or after this step.
    Moment moment = {};
    /// Whether the tensors between the nodes are outputs too.
    bool exposesTensors = false;
    bool stripsNames = false;
    bool randomizesWeights = false;
    Path modelPath = {};
    /// These two may be empty. The script needs the values.
    Path valuesPath = {};
    Path scriptPath = {};
};

struct SavedCut {
    struct Port {
        int tensor = 0;
        /// Its index in the whole model.
        int origin = 0;
        DataType type = DataType::Float32;
        Shape shape;
    };
    std::vector<Port> inputs;
    std::vector<Port> outputs;
    /// Printable clauses.
    std::vector<std::string> notes;
};

/// Runs the scenario as far as the nodes, and writes the files. Where one of the nodes fails, the values lack the
/// outputs. It writes nothing when they would lack an input.
SavedCut saveCut(const LoadedScenario& scenario, const CutRequest& request,
                 const CancelFlag& cancel = CancelFlag::never());

} // namespace tensorstep
