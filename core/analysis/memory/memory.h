#pragma once

// Will it fit? The activations of a model in TFLite Micro's arena.

#include "core/analysis/memory/planner.h"

namespace tensorstep {

constexpr std::string_view kArenaCaveat = "Kernel scratch buffers and persistent memory (variables, tensor and "
                                          "operator records) come on top, so the arena must be larger than the plan.";

struct MemoryReport {
    Lifetimes lifetimes;
    ArenaPlan greedy;
    /// Never larger than `greedy`.
    ArenaPlan tighter;
    /// Printable sentences, those of the lifetimes among them.
    std::vector<std::string> warnings;

    int64_t savedBytes() const { return greedy.bytes - tighter.bytes; }
    /// Blocks that the model's offline plan places.
    int64_t fixedBlocks() const;
};

MemoryReport analyzeMemory(const Model& model, int entry, const CancelFlag& cancel = CancelFlag::never());

/// The blocks that are the first to reuse some byte of `block` after its life, earliest first.
std::vector<int> overwritersOf(const Lifetimes& lifetimes, const ArenaPlan& plan, int block);

/// One line for each block.
void writeMemoryCsv(const Model& model, const MemoryReport& report, const std::string& path);
/// A copy of the model with the tighter plan as its offline plan. Fails unless the entry is the first subgraph.
void writeTighterModel(const Model& model, const MemoryReport& report, const std::string& path);

} // namespace tensorstep
