#pragma once

#include "core/analysis/diagnosis/diagnosis.h"

#include <QIcon>

namespace tensorstep::ui {

QIcon severityIcon(Severity severity);
/// "#5 CONV_2D +3", "t0" or "file".
QString findingPlace(const Model& model, const Finding& finding);
/// For a DetailsView.
QString findingHtml(const Model& model, const Finding& finding);

} // namespace tensorstep::ui
