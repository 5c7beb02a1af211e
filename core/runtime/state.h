#pragma once

#include "core/model/model.h"
#include "core/runtime/tensor.h"

#include <compare>
#include <map>
#include <string>
#include <vector>

namespace tensorstep {

enum class StateKind : uint8_t {
    /// A tensor marked `is_variable`.
    VariableTensor,
    ResourceVariable,
    HashTable,
    /// A CALL_ONCE that has run.
    Initialized,
    RandomStream,
    /// What a signal operator holds back for its next run.
    NodeMemory,
};

struct StateKey {
    StateKind kind = StateKind::ResourceVariable;
    int64_t id = 0;
    auto operator<=>(const StateKey&) const = default;
};

inline StateKey variableKey(TensorId id)
{
    return {StateKind::VariableTensor, int64_t{id.subgraph} << 32 | id.tensor};
}

struct StateEntry {
    /// For the user; printable.
    std::string name;
    /// A variable's value, a table's keys and values, a stream's counter.
    std::vector<Tensor> tensors;
    bool operator==(const StateEntry&) const = default;
};

/// All that outlives an invocation. Kernels keep nothing else between runs, so copying this is enough to go back.
using State = std::map<StateKey, StateEntry>;

} // namespace tensorstep
