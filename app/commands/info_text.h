#pragma once

#include "core/model/byte_map.h"

namespace tensorstep::app {

/// Over all subgraphs, most frequent first.
std::vector<std::pair<std::string, int64_t>> operatorCounts(const Model& model);

void printInfoText(const Model& model, const ByteMap& bytes);
void printMembers(const std::vector<std::string>& names);

} // namespace tensorstep::app
