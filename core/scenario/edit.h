#pragma once

#include "core/model/model.h"
#include "core/runtime/patch.h"

#include <optional>

namespace tensorstep {

/// A place in a run. Both count from 0.
struct Moment {
    int64_t invocation = 0;
    int64_t step = 0;

    auto operator<=>(const Moment&) const = default;
};

/// A change that the user makes to a tensor's value.
struct Edit {
    TensorId tensor;
    /// A whole new value. Without one, `patches` lie over what the tensor holds after the earlier edits.
    Tensor value = {};
    /// The one write that it changes (Slot::writtenAt). Without, it changes a constant or supplies a node's output.
    std::optional<Moment> write = {};
    std::vector<Patch> patches = {};

    /// Whole values count as equal only when they are the same one, so this never reads them.
    bool operator==(const Edit& other) const
    {
        return tensor == other.tensor && value.isSameAs(other.value) && write == other.write &&
               patches == other.patches;
    }
};

/// The edit that gives one element of `current` the value of a scalar of its type.
Edit elementEdit(TensorId id, const Tensor& current, int64_t element, const Tensor& scalar);

/// Those added and those removed.
std::vector<Edit> changedEdits(const std::vector<Edit>& before, const std::vector<Edit>& after);

} // namespace tensorstep
