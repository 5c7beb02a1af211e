#include "core/analysis/results/decoding.h"

namespace tensorstep::decoders {
namespace {

constexpr int64_t kBodyPoints = 17;

enum class PointOrder : uint8_t { Xy, Yx };

/// A row for each point, whose third column is its score if it is `scored`.
Detection figureOf(const Decoding& decoding, const Rows& points, PointOrder order, bool scored)
{
    const ImageSize unit = decoding.unitOf(points.columns(0, 2).arePixels());
    const int64_t x = order == PointOrder::Xy ? 0 : 1;
    Detection figure{.score = 1};
    for (int64_t row = 0; row < points.count; ++row) {
        figure.points.push_back(pointAt(points.at(row, x), points.at(row, 1 - x), unit,
                                        scored ? std::optional(points.at(row, 2)) : std::nullopt,
                                        points.elementOf(row, 0)));
    }
    return figure;
}

/// Of an output shaped [1, …, points, width], or flat.
std::optional<Rows> pointRowsOf(const Output& output, int64_t width)
{
    const Shape& shape = output.shape();
    const int64_t count = output.value().count();
    const bool fits = count % width == 0 &&
                      (shape.back() == count || (shape.back() == width && shape[shape.rank() - 2] * width == count));
    return fits ? std::optional(Rows::of(output.numbers(), width)) : std::nullopt;
}

Result resultOfFigure(const Output& output, Detection figure)
{
    return {.kind = ResultKind::Keypoints, .tensors = {output.id().tensor}, .detections = {std::move(figure)}};
}

/// MoveNet for several people: a row for each, of the points, a box and a score.
std::optional<Result> severalPoses(const Decoding& decoding, const Output& output)
{
    constexpr int64_t kScoreColumn = 3 * kBodyPoints + 4;
    const std::optional<Rows> people = output.shape().back() == kScoreColumn + 1 ? output.rows() : std::nullopt;
    if (!people || (decoding.guesses() &&
                    (people->count != 6 || people->arePixels() || !people->columns(kScoreColumn, 1).areScores()))) {
        return std::nullopt;
    }
    Result result{ResultKind::Keypoints, {output.id().tensor}};
    for (int64_t person = 0; person < people->count; ++person) {
        const Rows points{people->numbers, kBodyPoints, 3, 3, 1, people->elementOf(person, 0)};
        result.detections.push_back(figureOf(decoding, points, PointOrder::Yx, true));
        result.detections.back().score = people->at(person, kScoreColumn);
    }
    return result;
}

} // namespace

std::optional<Result> pointsYxs(const Decoding& decoding, const Output& output)
{
    const std::optional<Rows> points = pointRowsOf(output, 3);
    if (!points) {
        return severalPoses(decoding, output);
    }
    const bool isMoveNet = points->count == kBodyPoints && points->columns(2, 1).areScores();
    if ((decoding.given != Given::Layout && !isMoveNet) ||
        (decoding.guesses() && (output.shape().back() != 3 || points->arePixels()))) {
        return std::nullopt;
    }
    return resultOfFigure(output, figureOf(decoding, *points, PointOrder::Yx, true));
}

std::optional<Result> pointsXys(const Decoding& decoding, const Output& output)
{
    const std::optional<Rows> points = decoding.guesses() ? std::nullopt : pointRowsOf(output, 3);
    if (!points || (decoding.given == Given::Kind && !points->columns(2, 1).areScores())) {
        return std::nullopt;
    }
    return resultOfFigure(output, figureOf(decoding, *points, PointOrder::Xy, true));
}

std::optional<Result> pointsXyz(const Decoding& decoding, const Output& output)
{
    const std::optional<Rows> points = decoding.guesses() ? std::nullopt : pointRowsOf(output, 3);
    return points ? std::optional(resultOfFigure(output, figureOf(decoding, *points, PointOrder::Xy, false)))
                  : std::nullopt;
}

std::optional<Result> pointsXy(const Decoding& decoding, const Output& output)
{
    const std::optional<Rows> points = decoding.guesses() ? std::nullopt : pointRowsOf(output, 2);
    return points ? std::optional(resultOfFigure(output, figureOf(decoding, *points, PointOrder::Xy, false)))
                  : std::nullopt;
}

std::optional<Result> heatmaps(const Decoding& decoding, const Output& output)
{
    const Shape& shape = output.shape();
    if (shape.rank() != 4 || shape[0] != 1 || shape[1] < 2 || shape[2] < 2) {
        return std::nullopt;
    }
    // PoseNet says how many pixels each point lies from its cell: first all the y, and then all the x.
    const Shape offsetShape{1, shape[1], shape[2], 2 * shape[3]};
    const Output* offsets =
        decoding.input ? decoding.besides(output, [&](const Shape& other) { return other == offsetShape; }) : nullptr;
    if (decoding.guesses() && (shape[3] != kBodyPoints || offsets == nullptr)) {
        return std::nullopt;
    }
    const Rows maps = Rows::of(output.numbers(), shape[3]).transposed();
    const bool holdsLogits = offsets != nullptr && !maps.areScores();
    const ImageSize input = decoding.unitOf(true);
    Detection figure{.score = 1};
    for (int64_t point = 0; point < maps.count; ++point) {
        const int64_t peak = maps.highestColumn(point);
        const int64_t row = peak / shape[2];
        const auto y = static_cast<double>(row);
        const auto x = static_cast<double>(peak % shape[2]);
        const double score = holdsLogits ? logistic(maps.at(point, peak)) : maps.at(point, peak);
        if (offsets == nullptr) {
            figure.points.push_back(
                pointAt(x + 0.5, y + 0.5, {shape[2], shape[1]}, score, maps.elementOf(point, peak)));
            continue;
        }
        const Rows moves = Rows::of(offsets->numbers(), offsetShape[3]);
        const double stride = static_cast<double>(input.height - 1) / static_cast<double>(shape[1] - 1);
        figure.points.push_back(pointAt(x * stride + moves.at(peak, shape[3] + point),
                                        y * stride + moves.at(peak, point), input, score, maps.elementOf(point, peak)));
    }
    Result result = resultOfFigure(output, std::move(figure));
    if (offsets != nullptr) {
        result.tensors.push_back(offsets->id().tensor);
    }
    return result;
}

} // namespace tensorstep::decoders
