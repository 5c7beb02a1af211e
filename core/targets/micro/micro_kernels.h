#pragma once

// TFLite Micro's kernels: how each is registered, and what it takes from the arena of a 32-bit device.

#include "core/targets/rules/node_facts.h"

namespace tensorstep::targets {

struct MicroKernel {
    /// The method of MicroMutableOpResolver that adds it, such as "AddConv2D".
    std::string_view method;
    /// The sizes of the parsed options, and of the record that the kernel keeps for each node. Where a build with
    /// compressed weights has a larger one, this is that.
    int optionBytes = 0;
    int recordBytes = 0;
};

/// Null when there is none.
const MicroKernel* microKernelOf(const OperatorCode& code);

/// How many resource variables the interpreter is given room for: one for each VAR_HANDLE, which is always enough.
int64_t resourceVariableCount(const Model& model);

/// What a kernel asks for beyond its record, in bytes and in order.
struct KernelMemory {
    std::vector<int64_t> persistent;
    /// Only while the node runs, so the planner places these among the tensors.
    std::vector<int64_t> scratch;
};

KernelMemory microMemoryOf(const NodeFacts& node);

} // namespace tensorstep::targets
