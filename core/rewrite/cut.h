#pragma once

#include "core/rewrite/draft.h"

#include <functional>
#include <set>

namespace tensorstep {

/// Such a node's result is no output unless it has to be: it is large, and XNNPACK fails on it.
bool unpacksWeights(const Model& model, NodeId id);

/// A model of these nodes alone, with the subgraphs that they call. What they read from other nodes becomes its inputs,
/// and what they do not only hand each other its outputs; `Draft::originOf` tells which tensors those were.
/// `valueOf` gives a tensor's value in a run, for its shape, or none for the stored shape.
Draft cutNodes(Draft draft, int subgraph, const std::set<int>& nodes, const std::function<Tensor(int)>& valueOf = {});

} // namespace tensorstep
