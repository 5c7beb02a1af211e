#pragma once

#include "core/model/flat/table.h"

namespace tensorstep::flat {

/// Visits everything that the schema knows, without reading the elements of numeric vectors, and returns the root.
/// Throws PastTheEnd with the farthest byte that anything needs, or an Error that names the damaged field.
/// Many offsets may lead to one object, so it also refuses a buffer that would cost far more to walk or to copy
/// than its size suggests.
Table verifiedRoot(ByteSpan buffer, const TableType& type);

} // namespace tensorstep::flat
