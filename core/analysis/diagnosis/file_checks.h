#pragma once

// The parts of `checkFile`, each of which appends what it finds.

#include "core/analysis/diagnosis/diagnosis.h"

namespace tensorstep::diagnosis {

/// Nodes that nothing runs here, and whatever the target has against the model.
void checkRegistrations(const Model& model, const SupportTable& support, Target target, Findings& findings);
/// Tensors that are read before they are written, written twice, or have no value at all.
void checkWiring(const Model& model, int subgraph, Findings& findings);
/// Scales and zero points of the node's operands.
void checkQuantization(const Model& model, NodeId id, Findings& findings);

} // namespace tensorstep::diagnosis
