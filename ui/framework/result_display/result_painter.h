#pragma once

#include "ui/framework/result_display/shown_result.h"

class QPainter;

namespace tensorstep::ui {

struct ResultStyle {
    double maskOpacity = 0.55;
    /// The row whose box or point stands out; null for none.
    const ResultRow* marked = nullptr;
};

/// Paints mask, boxes and keypoints over a picture that fills `frame`. Lines and names keep their size at any zoom, and
/// names stay within `visible`.
void paintResult(QPainter& painter, const ShownResult& shown, const QRectF& frame, const QRectF& visible,
                 const ResultStyle& style);

} // namespace tensorstep::ui
