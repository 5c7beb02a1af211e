#pragma once

#include "core/io/input_source.h"
#include "ui/framework/session/value_source.h"
#include "ui/framework/tensor_display/picture_view.h"

#include <array>

namespace tensorstep::ui {

/// One class, box or part of a mask.
struct ResultRow {
    QString index;
    QString label;
    QString value;
    /// The bar's length, from 0 to 1.
    double share = 0;
    QColor colour;
    /// What a click selects.
    TensorId tensor;
    std::optional<int64_t> element;
};

struct OutputResult {
    enum class Kind : uint8_t { Absent, Values, Boxes, Mask };

    Kind kind = Kind::Absent;
    /// Why there is nothing, or what the user should know about the rows.
    QString note;
    std::vector<ResultRow> rows;
    QImage image;
    QImage mask;
    std::vector<PictureView::Box> boxes;
};

/// All that the result depends on, by value.
struct OutputRequest {
    /// Among the entry's outputs.
    int position = 0;
    std::map<int, InputSource> sources;
    /// Empty for the model's own.
    std::vector<std::string> labels;
    double leastScore = 0;
    std::array<QColor, 8> colours;
};

/// Reads an output as boxes, as a mask, or else as scores. Not for the UI thread.
OutputResult resultOf(const ValueSource& values, const OutputRequest& request, const CancelFlag& cancel);

} // namespace tensorstep::ui
