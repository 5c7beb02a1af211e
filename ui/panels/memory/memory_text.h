#pragma once

// The rich text beside the arena chart.

#include "core/analysis/memory/memory.h"

#include <QString>

namespace tensorstep::ui {

/// Where a block is, when it lives, and what overwrites it.
QString blockHtml(const Model& model, const Lifetimes& lifetimes, const ArenaPlan& plan, int block);
/// The sizes of the plans, the warnings, and what is live at the peak.
QString memorySummaryHtml(const Model& model, const MemoryReport& report);
/// Whether the arena fits the size that the user typed, and what would help; empty when nothing is typed.
QString budgetHtml(const Model& model, const MemoryReport& report, const QString& budget);

} // namespace tensorstep::ui
