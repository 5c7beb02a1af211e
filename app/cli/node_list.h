#pragma once

#include "core/model/model.h"

#include <set>

namespace tensorstep::app {

/// "4-7,9", where each item may start with "SUBGRAPH:", or "all" of the subgraph. Throws a UsageError.
std::set<NodeId> parseNodes(const Model& model, int subgraph, const std::string& text);

} // namespace tensorstep::app
