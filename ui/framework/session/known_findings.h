#pragma once

#include "core/analysis/diagnosis/diagnosis.h"

#include <QString>

namespace tensorstep::ui {

struct KnownFindings {
    /// Worst first.
    Findings ranked;
    /// How far the checks have come: "values not checked yet".
    QString progress;
};

} // namespace tensorstep::ui
