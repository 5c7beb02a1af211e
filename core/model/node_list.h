#pragma once

#include "core/model/model.h"

#include <set>

namespace tensorstep {

/// The nodes of a subgraph that a user means by "4-7,9" or "all". Fails for any other text, and for a missing node.
std::set<int> parseNodeList(const Model& model, int subgraph, std::string_view text);
/// "4-7,9"
std::string nodeListText(const std::set<int>& nodes);

} // namespace tensorstep
