#pragma once

#include "core/model/op.h"

#include <vector>

namespace tensorstep {

/// For an operator that only copies elements, the positions among `inputCount` inputs that it copies from; the others
/// are indices, axes and shapes. Empty for any other operator.
std::vector<int> copiedInputs(Op op, int inputCount);

inline bool onlyMovesData(Op op)
{
    return !copiedInputs(op, 3).empty();
}

} // namespace tensorstep
