#pragma once

#include "core/layout/grouping.h"

namespace tensorstep::layout {

/// The groups of `groupByNames`, and more: neighbours that are alike in operators, options, shapes and wiring go into a
/// fold, as "block ×50". Where such a repeat is no group by name, its copies become groups first. A conversion of
/// constants is in the group of its reader.
Grouping groupByStructure(const Model& model, int subgraph);

/// Whether a subgraph has so many nodes that it should open grouped, if it has a structure.
bool isBig(const Subgraph& subgraph);
/// Whether the groups leave much less to look at than the nodes do. Folds of lone operators show no structure.
bool showsStructure(const Grouping& grouping);

} // namespace tensorstep::layout
