#pragma once

#include "core/base/error.h"

#include <atomic>

namespace tensorstep {

/// Set from any thread; long work polls it.
class CancelFlag {
public:
    void request() { requested_.store(true, std::memory_order_relaxed); }
    void clear() { requested_.store(false, std::memory_order_relaxed); }
    bool requested() const { return requested_.load(std::memory_order_relaxed); }

    void throwIfRequested() const
    {
        if (requested()) [[unlikely]] {
            throw Cancelled();
        }
    }

    /// The default argument of work that nobody can cancel.
    static const CancelFlag& never()
    {
        static const CancelFlag kFlag;
        return kFlag;
    }

private:
    std::atomic<bool> requested_ = false;
};

} // namespace tensorstep
