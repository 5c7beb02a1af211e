#pragma once

#include "core/analysis/results/result.h"

#include <QColor>
#include <QImage>
#include <map>

namespace tensorstep::ui {

/// One class, box, keypoint or part of a mask.
struct ResultRow {
    QString index;
    QString label;
    QString value;
    /// The bar's length, from 0 to 1.
    double share = 0;
    QColor colour = {};
    /// What a click selects in the result's first tensor.
    std::optional<int64_t> element = {};
    /// What it marks on the picture; -1 for none.
    int detection = -1;
    int point = -1;
};

/// A result made ready for painting, off the UI thread. One without tensors only has a note.
struct ShownResult {
    /// Why there is nothing, or what the user should know about the rows.
    QString note = {};
    int subgraph = 0;
    Result result = {};
    std::vector<ResultRow> rows = {};
    /// The user's picture, or the one that the model made.
    QImage image = {};
    QImage mask = {};
    /// Of the classes of its boxes or regions.
    std::map<int64_t, QColor> colours = {};

    void addNote(const QString& sentence) { note = (note + " " + sentence).trimmed(); }
};

/// `value` is that of the result's first tensor, and `photo` the scene's picture.
ShownResult prepareResult(int subgraph, const Result& result, const Tensor& value, const QImage& photo);

/// Moves the scene's picture into a smaller form that paints fast. Null when there is none.
QImage takePhoto(std::optional<Scene>& scene);

/// What a class has in every picture and theme, unless a lower class of the same result has it too.
QColor classColour(int64_t index);
/// A class's name, or else its number.
QString className(const std::string& label, int64_t index);

} // namespace tensorstep::ui
