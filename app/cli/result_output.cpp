#include "app/cli/result_output.h"

#include "app/cli/command.h"
#include "core/analysis/results/skeleton.h"
#include "core/base/list_text.h"
#include "core/base/text.h"
#include "core/io/labels.h"

namespace tensorstep::app {
namespace {

Json labelJson(std::string_view label)
{
    return label.empty() ? Json() : Json(label);
}

Json fractionJson(double number)
{
    return jsonNumber(static_cast<float>(number));
}

std::string_view keypointName(const Detection& figure, size_t index)
{
    const std::span<const std::string_view> names = skeletonOf(figure.points.size()).names;
    return names.empty() ? "" : names[index];
}

Json keypointsJson(const Detection& figure)
{
    Json points = Json::array();
    for (const Keypoint& point : figure.points) {
        points.push_back({{"index", points.size()},
                          {"label", labelJson(keypointName(figure, points.size()))},
                          {"x", fractionJson(point.x)},
                          {"y", fractionJson(point.y)},
                          {"score", point.score ? fractionJson(*point.score) : Json()}});
    }
    return points;
}

Json areaJson(const Area& area)
{
    return {{"top", fractionJson(area.top)},
            {"left", fractionJson(area.left)},
            {"bottom", fractionJson(area.bottom)},
            {"right", fractionJson(area.right)}};
}

Json resultItemsJson(const Result& result)
{
    Json items = Json::array();
    for (const auto& [index, label, value] : result.top) {
        items.push_back({{"index", index}, {"label", labelJson(label)}, {"value", jsonNumber(value)}});
        if (result.kind == ResultKind::Classes) {
            items.back()["score"] = fractionJson(value);
        }
    }
    for (int figure = 0; const Detection& found : result.detections) {
        if (result.kind == ResultKind::Keypoints) {
            for (Json& point : keypointsJson(found)) {
                point["figure"] = figure;
                items.push_back(std::move(point));
            }
            ++figure;
            continue;
        }
        items.push_back(
            {{"index", found.index}, {"label", labelJson(found.label)}, {"score", fractionJson(found.score)}});
        items.back().update(areaJson(found.box));
        if (!found.points.empty()) {
            items.back()["keypoints"] = keypointsJson(found);
        }
    }
    for (const auto& [index, label, share] : result.mask.regions) {
        items.push_back({{"index", index}, {"label", labelJson(label)}, {"share", fractionJson(share)}});
    }
    return items;
}

void printKeypoints(const Detection& figure)
{
    for (size_t index = 0; const Keypoint& point : figure.points) {
        fmt::print("  {:>8}  {:<7}x {:.3f}  y {:.3f}  {}\n", fmt::format("[{}]", index),
                   point.score ? fmt::format("{:.3f}", *point.score) : "", point.x, point.y,
                   keypointName(figure, index));
        ++index;
    }
}

} // namespace

void ResultArguments::declare(Parser& parser)
{
    parser.option("--show-as", "KIND", showAs,
                  "How to read the outputs: " + listText(resultLayouts(), &ResultLayout::name));
    parser.real("--min-score", "SCORE", leastScore, "Leave out boxes and figures that score less");
    parser.real("--max-overlap", "IOU", mostOverlap, "Make one of two boxes that overlap more");
    parser.option("--anchors", "8x2,16x6", anchors,
                  "Each stride and its anchors in a cell, if they are not MediaPipe's");
}

ResultOptions ResultArguments::options(const Path& labelPath) const
{
    if (resultLayoutNamed(showAs) == nullptr) {
        throw UsageError("--show-as takes one of " + listText(resultLayouts(), &ResultLayout::name));
    }
    for (const double share : {leastScore.value_or(0), mostOverlap.value_or(0)}) {
        if (!(share >= 0 && share <= 1)) {
            throw UsageError("--min-score and --max-overlap take a number from 0 to 1");
        }
    }
    ResultOptions options{showAs, leastScore, mostOverlap};
    try {
        options.anchors = parseAnchorGrids(anchors);
    } catch (const Error& error) {
        throw UsageError(fmt::format("--anchors: {}", error.what()));
    }
    if (!labelPath.empty()) {
        options.labels = readLabels(labelPath);
    }
    return options;
}

Json resultsJson(const Results& results)
{
    Json all = Json::array();
    for (const Result& result : results.all) {
        Json entry{{"kind", toString(result.kind)},
                   {"layout", result.layout},
                   {"tensors", result.tensors},
                   {"notes", result.notes},
                   {"items", resultItemsJson(result)}};
        if (result.kind == ResultKind::Mask) {
            entry.update({{"width", result.mask.size.width}, {"height", result.mask.size.height}});
            entry.update(areaJson(result.mask.area));
        } else if (result.kind == ResultKind::Picture) {
            entry.update({{"width", result.picture.width}, {"height", result.picture.height}});
        }
        all.push_back(std::move(entry));
    }
    return all;
}

void printResult(const Result& result, std::string_view heading)
{
    fmt::print("{}: {} from {}\n", heading, result.layout,
               listText(result.tensors, [](int tensor) { return fmt::format("t{}", tensor); }));
    const auto printLine = [](int64_t index, const std::string& numbers, const std::string& label) {
        fmt::print("  {:>8}  {}{}{}\n", fmt::format("[{}]", index), numbers, label.empty() ? "" : "  ",
                   printable(label));
    };
    for (const auto& [index, label, value] : result.top) {
        printLine(index, fmt::format("{:<11.6g}", value), label);
    }
    for (const Detection& found : result.detections) {
        if (result.kind == ResultKind::Keypoints) {
            printKeypoints(found);
        } else {
            printLine(found.index,
                      fmt::format("{:.3f}  top {:.3f}  left {:.3f}  bottom {:.3f}  right {:.3f}", found.score,
                                  found.box.top, found.box.left, found.box.bottom, found.box.right),
                      found.label);
        }
    }
    for (const auto& [index, label, share] : result.mask.regions) {
        printLine(index, fmt::format("{:5.1f}%", 100 * share), label);
    }
    for (const std::string& note : result.notes) {
        fmt::print("  note: {}\n", printable(note));
    }
}

} // namespace tensorstep::app
