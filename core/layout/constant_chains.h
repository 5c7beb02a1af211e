#pragma once

#include "core/model/links.h"

namespace tensorstep::layout {

/// For each node, whether it only converts a constant for a later node, as a DEQUANTIZE of weights does.
std::vector<bool> findConstantConversions(const Model& model, const Subgraph& subgraph, const Links& links);

} // namespace tensorstep::layout
