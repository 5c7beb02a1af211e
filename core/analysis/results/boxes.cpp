// Detectors other than YOLO's heads: finished lists, and MediaPipe's offsets from anchors.

#include "core/analysis/results/decoding.h"
#include "core/base/parsing.h"
#include "core/model/metadata.h"

#include <cmath>

namespace tensorstep::decoders {
namespace {

/// Higher for what is more likely class numbers than scores.
int classLikeness(const Model& model, const Output& output)
{
    const TensorMetadata* metadata = metadataOf(model, output.id());
    const std::string names = lowerCase((metadata != nullptr ? metadata->name : "") + model.at(output.id()).name);
    const std::span<const float> values = output.numbers();
    const bool whole = std::ranges::all_of(values, [](float value) { return value == std::floor(value); });
    const auto says = [&](std::string_view word) { return names.find(word) != std::string::npos ? 1 : 0; };
    return 4 * (whole ? 1 : 0) + 2 * (std::ranges::max(values) > 1 ? 1 : 0) + says("class") + says("categor") -
           says("score");
}

BoundingBoxLayout edgeLayoutOf(const Model& model, TensorId id, const Rows& used)
{
    const TensorMetadata* metadata = metadataOf(model, id);
    if (metadata == nullptr || metadata->boxes.kind == BoundingBoxLayout::Kind::Unknown) {
        // TensorFlow's detectors give top, left, bottom, right.
        return {BoundingBoxLayout::Kind::Boundaries, {1, 0, 3, 2}, used.arePixels()};
    }
    BoundingBoxLayout layout = metadata->boxes;
    if (layout.order.empty()) {
        layout.order = {0, 1, 2, 3};
    }
    return layout;
}

Area listedBox(const Rows& boxes, int64_t row, const BoundingBoxLayout& layout, ImageSize unit)
{
    std::array<double, 4> values{};
    for (int column = 0; column < 4; ++column) {
        values[layout.order[column]] = boxes.at(row, column);
    }
    const auto [x, y, third, fourth] = values;
    switch (layout.kind) {
    case BoundingBoxLayout::Kind::UpperLeft: return areaBetween(x, y, x + third, y + fourth, unit);
    case BoundingBoxLayout::Kind::Center: return areaAround(x, y, third, fourth, unit);
    default: return areaBetween(x, y, third, fourth, unit);
    }
}

/// Those of the face, palm and pose detectors. The number of anchors tells them apart.
std::vector<AnchorGrid> anchorGridsFor(const Decoding& decoding, ImageSize input, int64_t count)
{
    std::vector<std::vector<AnchorGrid>> known{
        {{8, 2}, {16, 6}}, {{16, 2}, {32, 6}}, {{8, 2}, {16, 2}, {32, 6}}, {{4, 1}}};
    if (!decoding.options->anchors.empty()) {
        known = {decoding.options->anchors};
    }
    const auto found = std::ranges::find(known, count, [&](const auto& grids) { return anchorCount(grids, input); });
    return found != known.end() ? *found : std::vector<AnchorGrid>();
}

} // namespace

std::optional<Result> boxList(const Decoding& decoding, const Output& output)
{
    if (output.shape().rank() != 3 || output.shape()[0] != 1 || output.shape()[2] != 4) {
        return std::nullopt;
    }
    Rows boxes = Rows::of(output.numbers(), 4);
    std::vector<const Output*> lists;
    const Output* count = nullptr;
    for (const Output& other : decoding.outputs) {
        if (other.shape() == Shape{1, boxes.count}) {
            lists.push_back(&other);
        } else if (other.value().count() == 1 && other.numbers()[0] == std::floor(other.numbers()[0])) {
            count = &other;
        }
    }
    if (lists.empty() || lists.size() > 2) {
        return std::nullopt;
    }
    if (classLikeness(*decoding.model, *lists.front()) >= classLikeness(*decoding.model, *lists.back())) {
        std::swap(lists.front(), lists.back());
    }
    Result result{ResultKind::Boxes, {output.id().tensor}};
    if (count != nullptr) {
        boxes.count = std::min<int64_t>(boxes.count, classNumber(count->numbers()[0]));
        lists.push_back(count);
    }
    for (const Output* list : lists) {
        result.tensors.push_back(list->id().tensor);
    }
    const std::span<const float> scores = lists[0]->numbers().first(boxes.count);
    if (decoding.guesses() && !Rows::of(scores, 1).areScores()) {
        return std::nullopt;
    }
    const Output* classes = lists.size() > 1 && lists[1] != count ? lists[1] : nullptr;
    const BoundingBoxLayout layout = edgeLayoutOf(*decoding.model, output.id(), boxes);
    for (int64_t row = 0; row < boxes.count; ++row) {
        result.detections.push_back({.box = listedBox(boxes, row, layout, decoding.unitOf(layout.inPixels)),
                                     .index = classes != nullptr ? classNumber(classes->numbers()[row]) : 0,
                                     .score = scores[row],
                                     .element = boxes.elementOf(row, 0)});
    }
    return result;
}

std::optional<Result> boxRows(const Decoding& decoding, const Output& output)
{
    const std::optional<Rows> found = output.shape().back() == 6 ? output.rows() : std::nullopt;
    if (!found) {
        return std::nullopt;
    }
    const Rows& rows = *found;
    const auto hasArea = [&](int64_t row) {
        return rows.at(row, 2) > rows.at(row, 0) && rows.at(row, 3) > rows.at(row, 1);
    };
    const auto isBox = [&](int64_t row) {
        const double index = rows.at(row, 5);
        return rows.at(row, 4) < 0.1 || (hasArea(row) && std::abs(index - classNumber(index)) < 0.01);
    };
    const bool looksRight = rows.columns(4, 1).areScores() && rows.shareWhere(isBox) == 1;
    if ((decoding.given != Given::Layout && !looksRight) ||
        (decoding.guesses() && (rows.count < 2 || rows.shareWhere(hasArea) == 0))) {
        return std::nullopt;
    }
    const ImageSize unit = decoding.unitOf(rows.columns(0, 4).arePixels());
    Result result{ResultKind::Boxes, {output.id().tensor}};
    for (int64_t row = 0; row < rows.count; ++row) {
        result.detections.push_back(
            {.box = areaBetween(rows.at(row, 0), rows.at(row, 1), rows.at(row, 2), rows.at(row, 3), unit),
             .index = classNumber(rows.at(row, 5)),
             .score = rows.at(row, 4),
             .element = rows.elementOf(row, 0)});
    }
    return result;
}

std::optional<Result> anchoredBoxes(const Decoding& decoding, const Output& output)
{
    const Shape& shape = output.shape();
    if (!decoding.input || shape.rank() != 3 || shape[0] != 1 || shape[2] < 4 || shape[2] % 2 != 0) {
        return std::nullopt;
    }
    const ImageSize input = *decoding.input;
    const Output* logits = decoding.besides(output, [&](const Shape& other) { return other == Shape{1, shape[1], 1}; });
    const std::vector<AnchorGrid> grids = anchorGridsFor(decoding, input, shape[1]);
    if (logits == nullptr || grids.empty()) {
        return std::nullopt;
    }
    const Rows rows = Rows::of(output.numbers(), shape[2]);
    Result result{.kind = ResultKind::Boxes,
                  .tensors = {output.id().tensor, logits->id().tensor},
                  .leastScore = 0.5,
                  .mostOverlap = 0.3,
                  .averagesOverlaps = true};
    for (int64_t row = 0; const Cell& cell : cellsOf(grids, input)) {
        const double x = cell.x + cell.side / 2;
        const double y = cell.y + cell.side / 2;
        Detection found{
            .box = areaAround(x + rows.at(row, 0), y + rows.at(row, 1), rows.at(row, 2), rows.at(row, 3), input),
            .score = logistic(logits->numbers()[row]),
            .element = rows.elementOf(row, 0)};
        for (int64_t column = 4; column < rows.width; column += 2) {
            found.points.push_back(pointAt(x + rows.at(row, column), y + rows.at(row, column + 1), input, {},
                                           rows.elementOf(row, column)));
        }
        result.detections.push_back(std::move(found));
        ++row;
    }
    return result;
}

} // namespace tensorstep::decoders
