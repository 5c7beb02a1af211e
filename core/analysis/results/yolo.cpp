// A YOLO head has a row for each candidate: centre, size, perhaps an objectness, and a score for each class.

#include "core/analysis/results/decoding.h"

#include <cmath>

namespace tensorstep::decoders {
namespace {

enum class YoloKind : uint8_t { V5, V8, X };

constexpr int64_t kYoloPosePoints = 17;
constexpr int64_t kYoloMaskWeights = 32;
constexpr double kYoloConfident = 0.25;

struct YoloHead {
    Rows boxes;
    /// With the objectness first, if there is one.
    Rows scores;
    /// x, y and score of each keypoint; usually none.
    Rows points = {};
    /// Those that explain the number of candidates; empty when no usual ones do.
    std::vector<AnchorGrid> grids = {};
    std::vector<int> tensors = {};
    bool hasMasks = false;

    bool isTransposed() const { return boxes.columnStep > 1; }
};

std::vector<AnchorGrid> yoloGridsFor(const Decoding& decoding, int64_t candidates)
{
    const std::vector<std::vector<int64_t>> usualStrides{{8, 16, 32}, {8, 16, 32, 64}, {4, 8, 16, 32}, {16, 32}};
    for (const std::vector<int64_t>& strides : usualStrides) {
        for (const int64_t perCell : {1, 3}) {
            std::vector<AnchorGrid> grids;
            std::ranges::transform(strides, std::back_inserter(grids),
                                   [&](int64_t stride) { return AnchorGrid{stride, perCell}; });
            if (decoding.input && anchorCount(grids, *decoding.input) == candidates) {
                return grids;
            }
        }
    }
    return {};
}

YoloHead yoloHeadIn(const Decoding& decoding, const Output& output, const Rows& rows)
{
    YoloHead head{rows.columns(0, 4),
                  rows.columns(4, rows.width - 4),
                  {},
                  yoloGridsFor(decoding, rows.count),
                  {output.id().tensor}};
    const auto holdsPrototypes = [](const Shape& shape) {
        return shape.rank() == 4 && (shape[1] == kYoloMaskWeights || shape[3] == kYoloMaskWeights);
    };
    if (head.scores.width > kYoloMaskWeights && decoding.besides(output, holdsPrototypes) != nullptr) {
        head.scores.width -= kYoloMaskWeights;
        head.hasMasks = true;
    } else if (head.scores.width == 1 + 3 * kYoloPosePoints && head.isTransposed() &&
               rows.shareWhere([&](int64_t row) { return rows.at(row, 5) + rows.at(row, 6) > 0.1; }) > 0.5) {
        // Scores of 52 classes would nearly all be close to zero.
        head.scores.width = 1;
        head.points = rows.columns(5, 3 * kYoloPosePoints);
    }
    return head;
}

/// Whichever way round the output is more likely to be, or with the scores in an output of their own.
std::optional<YoloHead> findYoloHead(const Decoding& decoding, const Output& output)
{
    const std::optional<Rows> rows = output.shape().rank() == 3 ? output.rows() : std::nullopt;
    if (!rows) {
        return std::nullopt;
    }
    const auto hasSameRows = [&](const Shape& shape) {
        return shape.rank() == 3 && shape[0] == 1 && shape[1] == rows->count;
    };
    if (const Output* scores = rows->width == 4 ? decoding.besides(output, hasSameRows) : nullptr) {
        return YoloHead{*rows,
                        Rows::of(scores->numbers(), scores->shape()[2]),
                        {},
                        yoloGridsFor(decoding, rows->count),
                        {output.id().tensor, scores->id().tensor}};
    }
    const auto likelihood = [](const YoloHead& head) {
        return std::tuple(head.scores.areScores(), !head.grids.empty(), head.boxes.count);
    };
    std::optional<YoloHead> best;
    for (const Rows& way : {rows->transposed(), *rows}) {
        if (way.width > 4) {
            const YoloHead head = yoloHeadIn(decoding, output, way);
            best = !best || likelihood(head) > likelihood(*best) ? head : best;
        }
    }
    return best;
}

YoloKind likelyYoloKind(const YoloHead& head)
{
    const Rows& scores = head.scores;
    const int64_t perCell = head.grids.empty() ? 0 : head.grids[0].perCell;
    if (scores.width < 2 || head.tensors.size() > 1 || (head.isTransposed() && perCell != 3)) {
        return YoloKind::V8;
    }
    if (const auto [lowest, highest] = head.boxes.columns(0, 2).range(); perCell == 1 && lowest < -0.2 && highest < 8) {
        return YoloKind::X;
    }
    // Beside an objectness, some class scores high where there is an object, and most often where there is none too.
    const Rows classes = scores.columns(1, scores.width - 1);
    const int64_t surest = scores.transposed().highestColumn(0);
    const bool hasObjectness = perCell == 3 ||
                               std::min(scores.at(surest, 0), classes.highestIn(surest)) > kYoloConfident ||
                               classes.shareWhere([&](int64_t row) { return classes.highestIn(row) > 0.1; }) > 0.5;
    return hasObjectness ? YoloKind::V5 : YoloKind::V8;
}

std::vector<Detection> yoloCandidates(const Decoding& decoding, const YoloHead& head, YoloKind kind)
{
    const Rows& boxes = head.boxes;
    const Rows classes = kind == YoloKind::V8 ? head.scores : head.scores.columns(1, head.scores.width - 1);
    const ImageSize unit = decoding.unitOf(kind == YoloKind::X || boxes.arePixels());
    const ImageSize pointUnit = decoding.unitOf(head.points.arePixels());
    const std::vector<Cell> cells = kind == YoloKind::X ? cellsOf(head.grids, unit) : std::vector<Cell>();
    // Exports with the scores apart give centres or corners. A centre is often larger than the size.
    const bool hasCorners = head.tensors.size() > 1 && boxes.shareWhere([&](int64_t row) {
        return boxes.at(row, 2) > boxes.at(row, 0) && boxes.at(row, 3) > boxes.at(row, 1);
    }) > 0.99;

    std::vector<Detection> candidates(boxes.count);
    for (int64_t row = 0; Detection& found : candidates) {
        const auto [a, b, c, d] = std::array{boxes.at(row, 0), boxes.at(row, 1), boxes.at(row, 2), boxes.at(row, 3)};
        if (kind == YoloKind::X) {
            const auto [x, y, side] = cells[row];
            found.box = areaAround(x + a * side, y + b * side, std::exp(c) * side, std::exp(d) * side, unit);
        } else {
            found.box = hasCorners ? areaBetween(a, b, c, d, unit) : areaAround(a, b, c, d, unit);
        }
        found.index = classes.highestColumn(row);
        found.score = (classes.width > 0 ? classes.at(row, found.index) : 1) *
                      (kind == YoloKind::V8 ? 1 : head.scores.at(row, 0));
        found.element = boxes.elementOf(row, 0);
        const Rows& points = head.points;
        for (int64_t column = 0; column < points.width; column += 3) {
            found.points.push_back(pointAt(points.at(row, column), points.at(row, column + 1), pointUnit,
                                           points.at(row, column + 2), points.elementOf(row, column)));
        }
        ++row;
    }
    return candidates;
}

/// Confident candidates are boxes on the picture. Without grids to vouch for the head, there are some, but few.
bool looksLikeYolo(const YoloHead& head, const std::vector<Detection>& candidates)
{
    const auto isConfident = [](const Detection& found) { return found.score > kYoloConfident; };
    const auto isConfidentBox = [&](const Detection& found) {
        const Area& box = found.box;
        return isConfident(found) && std::min(box.width(), box.height()) > 0.002 && box.right > 0 && box.bottom > 0 &&
               box.left < 1 && box.top < 1;
    };
    const int64_t confident = std::ranges::count_if(candidates, isConfident);
    const bool mostAreBoxes = std::ranges::count_if(candidates, isConfidentBox) * 10 >= confident * 9;
    return mostAreBoxes && (!head.grids.empty() || (confident > 0 && confident * 4 <= head.boxes.count));
}

std::optional<Result> decodeYolo(const Decoding& decoding, const Output& output, YoloKind kind)
{
    const std::optional<YoloHead> head = findYoloHead(decoding, output);
    if (!head || (kind == YoloKind::X && head->grids.empty())) {
        return std::nullopt;
    }
    // Negative sizes are offsets from anchors, as SSD gives them, or logarithms.
    const bool hasSizes = kind == YoloKind::X || head->boxes.columns(2, 2).range().first > -0.05;
    if (decoding.given != Given::Layout && (!hasSizes || !head->scores.areScores() || likelyYoloKind(*head) != kind)) {
        return std::nullopt;
    }
    Result result{.kind = ResultKind::Boxes, .tensors = head->tensors, .mostOverlap = 0.45};
    result.detections = yoloCandidates(decoding, *head, kind);
    if (head->hasMasks) {
        result.notes.emplace_back("the mask of each object is not decoded");
    }
    return !decoding.guesses() || looksLikeYolo(*head, result.detections) ? std::optional(std::move(result))
                                                                          : std::nullopt;
}

} // namespace

std::optional<Result> yoloV5(const Decoding& decoding, const Output& output)
{
    return decodeYolo(decoding, output, YoloKind::V5);
}

std::optional<Result> yoloV8(const Decoding& decoding, const Output& output)
{
    return decodeYolo(decoding, output, YoloKind::V8);
}

std::optional<Result> yoloX(const Decoding& decoding, const Output& output)
{
    return decodeYolo(decoding, output, YoloKind::X);
}

} // namespace tensorstep::decoders
