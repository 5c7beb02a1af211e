#pragma once

#include "core/model/model.h"

namespace tensorstep {

/// Why the GPU delegate leaves a node to the CPU; empty when it takes it.
std::string gpuObjection(const Model& model, NodeId id);

} // namespace tensorstep
