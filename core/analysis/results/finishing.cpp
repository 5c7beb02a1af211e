#include "core/analysis/results/finishing.h"

#include "core/analysis/results/calibration.h"
#include "core/io/labels.h"
#include "core/runtime/elements.h"
#include "core/runtime/real_values.h"

#include <cmath>
#include <utility>

namespace tensorstep {
namespace {

std::optional<ScoreCalibration> calibrationFor(const Finishing& finishing, Result& result)
{
    try {
        for (const int tensor : result.tensors) {
            if (auto calibration = ScoreCalibration::of(*finishing.model, {finishing.subgraph, tensor})) {
                result.notes.emplace_back("scores are calibrated as the model's metadata says");
                return calibration;
            }
        }
    } catch (const Error& error) {
        result.notes.push_back(fmt::format("the metadata's score calibration is not applied: {}", error.what()));
    }
    return std::nullopt;
}

std::vector<std::string> classNamesFor(const Finishing& finishing, const Result& result)
{
    std::vector<std::string> labels = finishing.options->labels;
    for (auto tensor = result.tensors.begin(); labels.empty() && tensor != result.tensors.end(); ++tensor) {
        labels = labelsFor(*finishing.model, {finishing.subgraph, *tensor});
    }
    return labels;
}

double intersectionOverUnion(const Area& a, const Area& b)
{
    const double shared = std::max(std::min(a.right, b.right) - std::max(a.left, b.left), 0.0) *
                          std::max(std::min(a.bottom, b.bottom) - std::max(a.top, b.top), 0.0);
    return shared / (a.width() * a.height() + b.width() * b.height() - shared);
}

bool isFiniteDetection(const Detection& found)
{
    const auto isFinitePoint = [](const Keypoint& point) { return std::isfinite(point.x + point.y); };
    return std::isfinite(found.score + found.box.width() + found.box.height()) &&
           std::ranges::all_of(found.points, isFinitePoint);
}

/// Moves the places of `mean` by this share of the way to those of `other`.
void blendDetection(Detection& mean, const Detection& other, double share)
{
    for (const auto edge : {&Area::left, &Area::top, &Area::right, &Area::bottom}) {
        mean.box.*edge = std::lerp(mean.box.*edge, other.box.*edge, share);
    }
    for (size_t i = 0; i < mean.points.size(); ++i) {
        mean.points[i].x = std::lerp(mean.points[i].x, other.points[i].x, share);
        mean.points[i].y = std::lerp(mean.points[i].y, other.points[i].y, share);
    }
}

void keepStrongest(Result& result)
{
    constexpr size_t kMostKept = 300;
    std::vector<Detection> candidates = std::exchange(result.detections, {});
    if (const size_t broken = std::erase_if(candidates, std::not_fn(isFiniteDetection)); broken > 0) {
        result.notes.push_back(fmt::format("{} of {} candidates hold NaN or infinity, and are left out", broken,
                                           broken + candidates.size()));
    }
    std::ranges::stable_sort(candidates, std::greater(), &Detection::score);
    // For each detection, the box before averaging and the sum of the scores in its mean.
    std::vector<std::pair<Area, double>> clusters;
    for (Detection& candidate : candidates) {
        if (candidate.score < result.leastScore) {
            if (result.detections.empty()) {
                result.notes.push_back(fmt::format("nothing reaches a score of {:.3g}; the highest is {:.3g}",
                                                   result.leastScore, candidate.score));
            }
            return;
        }
        const auto hides = [&](size_t kept) {
            return result.mostOverlap && result.detections[kept].index == candidate.index &&
                   intersectionOverUnion(clusters[kept].first, candidate.box) > *result.mostOverlap;
        };
        size_t kept = 0;
        while (kept < clusters.size() && !hides(kept)) {
            ++kept;
        }
        if (kept == kMostKept) {
            result.notes.push_back(fmt::format("only the best {} are listed", kMostKept));
            return;
        }
        if (kept == clusters.size()) {
            clusters.emplace_back(candidate.box, candidate.score);
            result.detections.push_back(std::move(candidate));
        } else if (result.averagesOverlaps && candidate.score > 0) {
            clusters[kept].second += candidate.score;
            blendDetection(result.detections[kept], candidate, candidate.score / clusters[kept].second);
        }
    }
}

} // namespace

void Finishing::finishDetections(Result& result) const
{
    if (const std::optional<ScoreCalibration> calibration = calibrationFor(*this, result)) {
        for (Detection& found : result.detections) {
            found.score = calibration->apply(found.index, found.score);
        }
    }
    if (result.leastScore == 0) {
        result.leastScore = result.kind == ResultKind::Boxes ? 0.4 : 0.2;
    }
    result.leastScore = options->leastScore.value_or(result.leastScore);
    if (result.mostOverlap && options->mostOverlap) {
        result.mostOverlap = options->mostOverlap;
    }
    keepStrongest(result);

    std::vector<std::string> labels = classNamesFor(*this, result);
    // Such a file counts the background, which detectors leave out of their class numbers.
    if (!labels.empty() && (labels.front() == "???" || labels.front() == "background")) {
        labels.erase(labels.begin());
    }
    const auto x = [this](double share) { return inputArea.left + share * inputArea.width(); };
    const auto y = [this](double share) { return inputArea.top + share * inputArea.height(); };
    const auto inside = [](double share) { return std::clamp(share, 0.0, 1.0); };
    for (Detection& found : result.detections) {
        found.label = found.index < std::ssize(labels) ? labels[found.index] : "";
        const Area box = found.box;
        found.box = {inside(x(box.left)), inside(y(box.top)), inside(x(box.right)), inside(y(box.bottom))};
        for (Keypoint& point : found.points) {
            point = {x(point.x), y(point.y), point.score, point.element};
        }
    }
}

void Finishing::finishMask(Result& result) const
{
    Mask& mask = result.mask;
    mask.area = inputArea;
    const auto liesOnPicture = [](int64_t pixel, int64_t pixels, double start, double length) {
        const double place = start + (static_cast<double>(pixel) + 0.5) / static_cast<double>(pixels) * length;
        return place >= 0 && place <= 1;
    };
    std::map<int32_t, double> areas;
    double total = 0;
    for (int64_t y = 0; y < mask.size.height; ++y) {
        for (int64_t x = 0; x < mask.size.width; ++x) {
            if (liesOnPicture(x, mask.size.width, inputArea.left, inputArea.width()) &&
                liesOnPicture(y, mask.size.height, inputArea.top, inputArea.height())) {
                ++areas[mask.classes[y * mask.size.width + x]];
                ++total;
            }
        }
    }
    const std::vector<std::string> labels = classNamesFor(*this, result);
    for (const auto& [index, area] : areas) {
        mask.regions.push_back({index, index < std::ssize(labels) ? labels[index] : "", area / total});
    }
    std::ranges::stable_sort(mask.regions, std::greater(), &Mask::Region::share);
}

void Finishing::finishTop(Result& result, const Tensor& value, const CancelFlag& cancel) const
{
    const TensorId id{subgraph, result.tensors[0]};
    const int64_t classes = classCountOf(value.shape());
    std::vector<std::string> labels = classNamesFor(*this, result);
    if (std::string notice = options->labels.empty() ? "" : alignLabels(labels, classes); !notice.empty()) {
        result.notes.push_back(std::move(notice));
    }
    Tensor scores = value;
    if (const auto calibration = result.kind == ResultKind::Classes ? calibrationFor(*this, result) : std::nullopt) {
        const RealMapping mapping = RealMapping::ofValue(*model, id, value);
        scores = Tensor::uninitialized(DataType::Float32, value.shape());
        for (int64_t i = 0; float& score : scores.mutableValues<float>()) {
            score = static_cast<float>(calibration->apply(i % classes, mapping.toReal(numberAt(value, i), i)));
            ++i;
        }
    }
    result.top = topValues(*model, id, scores, labels, options->topCount, cancel);
}

} // namespace tensorstep
