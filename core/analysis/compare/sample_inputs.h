#pragma once

#include "core/analysis/compare/comparer.h"

namespace tensorstep {

/// The files of a folder that may be inputs, by name. Fails when there are none.
std::vector<std::string> listSampleFiles(const std::string& folder);

/// A's inputs from the request's sources, with `file`, if given, in the place of those that it fits.
/// Where `rows` show that only B quantizes a random input, it is drawn from B's range.
PreparedInputs inputsOfA(const ComparisonRequest& request, const std::vector<ComparisonRow>& rows,
                         const std::string& file = {});
/// The same real values, as model B stores them. An input that A lacks is random.
std::vector<Tensor> inputsOfB(const ComparisonRequest& request, const Matching& matching, const PreparedInputs& inputs);

} // namespace tensorstep
