#pragma once

#include "core/base/cancel.h"
#include "core/model/model.h"

#include <string_view>
#include <vector>

namespace tensorstep {

/// A node, or else an input of a subgraph.
struct SearchMatch {
    int subgraph = 0;
    int node = -1;
    int tensor = -1;
    bool operator==(const SearchMatch&) const = default;
};

/// What matches every word of `query`, by subgraph and in execution order. Case does not matter.
///
///     conv          part of an operator's name, or of the name of an output or a weight; or a data type
///     op:add        name:block_3        type:int8        shape:1x?x?x32        stride_w=2
///     #12  t7  12   a node's index, a tensor's, or either
///     /^bl.*_\d$/   a regular expression, for operator and tensor names
///
/// Throws an Error that explains a malformed word.
std::vector<SearchMatch> searchModel(const Model& model, std::string_view query,
                                     const CancelFlag& cancel = CancelFlag::never());

} // namespace tensorstep
