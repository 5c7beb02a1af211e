#pragma once

#include "core/base/atomic_file.h"
#include "ui/export/picture.h"

namespace tensorstep::ui {

/// One page with no scripts and no outside files: summary, findings, registrations and the graph.
/// The picture must have a support table.
void writeHtmlReport(const Picture& picture, AtomicFile& file, const CancelFlag& cancel);

} // namespace tensorstep::ui
