#pragma once

#include "core/analysis/memory/lifetimes.h"
#include "core/base/cancel.h"

namespace tensorstep {

/// A place for every block. Those with a fixed offset are there; no other shares a byte with one that lives with it.
struct ArenaPlan {
    /// In the order of Lifetimes::blocks.
    std::vector<int64_t> offsets;
    int64_t bytes = 0;
    /// Whether so many blocks live together that the last were put on top instead of into gaps.
    bool cutShort = false;
};

/// TFLite Micro's plan: fixed offsets first, then largest first, each block at the lowest offset that is free.
ArenaPlan planGreedily(const Lifetimes& lifetimes, const CancelFlag& cancel = CancelFlag::never());

/// The smallest plan that a bounded, repeatable search finds; `start` when none is smaller.
ArenaPlan planTightly(const Lifetimes& lifetimes, ArenaPlan start, const CancelFlag& cancel = CancelFlag::never());

} // namespace tensorstep
