#pragma once

#include "core/rewrite/draft.h"

namespace tensorstep {

/// The draft's operator codes, with the versions that its changed and added nodes need.
std::vector<OperatorCode> versionedCodesOf(const Draft& draft);
/// Whether a metadata entry of the source is still true of the draft.
bool stillHolds(const MetadataEntry& entry, const Draft& draft);
/// What a file written from the draft lacks, as printable clauses.
std::vector<std::string> lossesOf(const Draft& draft);

} // namespace tensorstep
