#pragma once

#include "core/model/model.h"

#include <optional>

namespace tensorstep::targets {

/// By subgraph: the first node with an output that LiteRT cannot size before the node runs. A delegate that needs all
/// sizes in advance is not applied to such a subgraph at all.
std::vector<std::optional<int>> firstDynamicNodes(const Model& model);

} // namespace tensorstep::targets
