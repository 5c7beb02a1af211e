#pragma once

#include "core/debug/snapshot.h"
#include "core/runtime/real_values.h"

#include <QString>

namespace tensorstep::ui {

class Worker;

/// A tensor's value for showing, or why there is none.
struct TensorValue {
    TensorId id;
    Tensor value;
    RealMapping mapping;
    /// When `value` is empty, a sentence that says why and what to do.
    QString absence;
    bool edited = false;
    bool dependsOnSupplied = false;
};

/// The values of one snapshot: constants, computed values, and those dropped to save memory, which it has recomputed.
/// For a Job's work, because it may block. Throws Cancelled when the debugger has moved on meanwhile.
class ValueSource {
public:
    ValueSource(SnapshotPtr snapshot, std::shared_ptr<Worker> worker)
        : snapshot_(std::move(snapshot)), worker_(std::move(worker))
    {}

    const Snapshot& snapshot() const { return *snapshot_; }
    /// Empty when the tensor is not computed yet.
    Tensor value(TensorId id, const CancelFlag& cancel) const;
    /// The same with all that a view needs. An unreadable constant is an absence, not an error.
    TensorValue describe(TensorId id, const CancelFlag& cancel) const;

private:
    Tensor recompute(TensorId id, const CancelFlag& cancel) const;
    QString absenceOf(TensorId id) const;

    SnapshotPtr snapshot_;
    std::shared_ptr<Worker> worker_;
};

} // namespace tensorstep::ui
