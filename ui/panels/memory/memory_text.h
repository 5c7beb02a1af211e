#pragma once

// The rich text beside the arena chart.

#include "core/analysis/memory/memory.h"

#include <QString>

namespace tensorstep::ui {

/// Where a block is, when it lives, and what overwrites it.
QString blockHtml(const Model& model, const Lifetimes& lifetimes, const ArenaPlan& plan, int block);
/// The sizes of the plans, the warnings, and what is live at the peak.
QString memorySummaryHtml(const Model& model, const MemoryReport& report);

} // namespace tensorstep::ui
