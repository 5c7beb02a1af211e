#pragma once

#include "core/analysis/diagnosis/diagnosis.h"
#include "core/platform/atomic_file.h"
#include "ui/graph/export/picture.h"

namespace tensorstep::ui {

/// One page with no scripts and no outside files: summary, findings, registrations and the graph.
/// The picture must have a support table. Without `run`, the findings are those about the file alone.
void writeHtmlReport(const Picture& picture, const LoadedScenario* run, AtomicFile& file, const CancelFlag& cancel);

} // namespace tensorstep::ui
