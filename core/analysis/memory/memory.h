#pragma once

// Will it fit? A model in TFLite Micro's arena.

#include "core/analysis/memory/arena.h"
#include "core/base/path.h"

namespace tensorstep {

constexpr std::string_view kArenaCaveat =
    "These figures are for the reference kernels on a 32-bit device. CMSIS-NN and vendors' kernels need more scratch, "
    "and flash also has to hold the kernels' code.";

struct MemoryReport {
    Lifetimes lifetimes;
    ArenaPlan greedy;
    ArenaSize arena;
    /// As an offline plan, it never makes the arena larger. Nothing when all that were found would.
    std::optional<ArenaPlan> offline;
    ArenaSize tighterArena;
    /// With every float32 activation as int8; nothing when there is none.
    std::optional<ArenaSize> int8Arena;
    int64_t flashBytes = 0;
    /// A printable clause on why the real arena may be larger; empty when the figures are whole.
    std::string doubt;
    /// Printable sentences, those of the lifetimes among them.
    std::vector<std::string> warnings;

    const ArenaPlan& tighter() const { return offline ? *offline : greedy; }
    int64_t savedBytes() const { return arena.used() - tighterArena.used(); }
    /// Blocks that the model's offline plan places.
    int64_t fixedBlocks() const;
};

MemoryReport analyzeMemory(const Model& model, int entry, const CancelFlag& cancel = CancelFlag::never());

/// The blocks that are the first to reuse some byte of `block` after its life, earliest first.
std::vector<int> overwritersOf(const Lifetimes& lifetimes, const ArenaPlan& plan, int block);

/// One line for each block.
void writeMemoryCsv(const Model& model, const MemoryReport& report, const Path& path);
/// A copy of the model with the tighter plan as its offline plan. Fails unless the entry is the first subgraph.
void writeTighterModel(const Model& model, const MemoryReport& report, const Path& path);

} // namespace tensorstep
