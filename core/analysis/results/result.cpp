#include "core/analysis/results/result.h"

#include "core/analysis/results/decoding.h"
#include "core/analysis/results/finishing.h"
#include "core/base/list_text.h"
#include "core/base/parsing.h"
#include "core/base/text.h"
#include "core/io/number_table.h"

#include <cmath>
#include <numeric>

namespace tensorstep {
namespace {

using decoders::Decoding;
using decoders::Given;

std::optional<Result> classScores(const Decoding& decoding, const decoders::Output& output)
{
    Result result{ResultKind::Classes, {output.id().tensor}};
    const int64_t count = output.value().count();
    if (!decoding.guesses()) {
        return result;
    }
    const TensorInfo& info = decoding.model->at(output.id());
    if (count < 2 || count != classCountOf(output.shape()) || !(isFloat(info.type) || info.quantization.isAffine())) {
        return std::nullopt;
    }
    const std::span<const float> scores = output.numbers();
    const double sum = std::accumulate(scores.begin(), scores.end(), 0.0);
    // Quantizing rounds the many small probabilities to zero.
    const bool areProbabilities = decoders::Rows::of(scores, count).areScores() && sum < 1.05 &&
                                  sum > (info.quantization.isAffine() ? 0.5 : 0.95);
    const bool isImageNet = decoding.input && (count == 1000 || count == 1001);
    const bool isNamed =
        !labelsFor(*decoding.model, output.id()).empty() || std::abs(std::ssize(decoding.options->labels) - count) <= 1;
    return areProbabilities || isImageNet || isNamed ? std::optional(result) : std::nullopt;
}

std::optional<Result> plainValues(const Decoding& /*decoding*/, const decoders::Output& output)
{
    return Result{ResultKind::Values, {output.id().tensor}};
}

struct Reading {
    ResultLayout layout;
    /// Null for a choice that leaves the layout open.
    decoders::Decoder* decode = nullptr;
    bool needsPicture = true;
};

/// In the order in which they are tried.
constexpr auto kReadings = std::to_array<Reading>({
    {{"auto", "Automatic", ""}},
    {{"boxes", "Boxes", "a finished list, offsets from known anchors, or a YOLO head"}},
    {{"boxes:list", "Boxes: finished list", "boxes [1, N, 4] and scores [1, N]"}, decoders::boxList},
    {{"boxes:anchors", "Boxes: MediaPipe anchors",
      "offsets [1, N, 4 + 2K] and logits [1, N, 1], with anchors that come to N for the input picture"},
     decoders::anchoredBoxes},
    {{"boxes:rows", "Boxes: corners, score, class", "[1, N, 6]"}, decoders::boxRows},
    {{"boxes:yolov8", "Boxes: YOLOv8 and later", "[1, 4 + classes, N], either way round"}, decoders::yoloV8},
    {{"boxes:yolov5", "Boxes: YOLOv5 to v7", "[1, N, 5 + classes], either way round"}, decoders::yoloV5},
    {{"boxes:yolox", "Boxes: YOLOX", "[1, N, 5 + classes], with a row for each cell at strides 8, 16 and 32"},
     decoders::yoloX},
    {{"keypoints", "Keypoints", "two or three numbers for each point, or heatmaps [1, H, W, K]"}},
    {{"keypoints:yxs", "Keypoints: y, x, score", "[1, K, 3], [1, 3K] or [1, people, 56]"}, decoders::pointsYxs},
    {{"keypoints:xys", "Keypoints: x, y, score", "[1, K, 3] or [1, 3K]"}, decoders::pointsXys},
    {{"keypoints:xyz", "Keypoints: x, y, depth", "[1, K, 3] or [1, 3K]"}, decoders::pointsXyz},
    {{"keypoints:xy", "Keypoints: x, y", "[1, K, 2] or [1, 2K]"}, decoders::pointsXy},
    {{"keypoints:heatmaps", "Keypoints: heatmaps", "[1, H, W, K]"}, decoders::heatmaps},
    {{"mask", "Mask", "a height, a width, and perhaps an axis of classes"}, decoders::mask},
    {{"picture", "Picture", "a height, a width, and 1, 3 or 4 channels"}, decoders::picture},
    {{"classes", "Classes", "numbers"}, classScores, false},
    {{"values", "Values", ""}, plainValues, false},
});

class ResultReader {
public:
    ResultReader(const Model& model, int subgraph, const Scene* scene, const ResultOptions& options,
                 const CancelFlag& cancel)
        : decoding_{&model, &options},
          finishing_{&model, subgraph, &options, scene != nullptr ? scene->inputArea : Area()},
          scene_(scene),
          cancel_(&cancel)
    {
        if (scene != nullptr) {
            decoding_.input = scene->input;
        }
    }

    Results read(const std::vector<Tensor>& values, const Results* like)
    {
        const std::vector<int>& ports = decoding_.model->subgraphs[finishing_.subgraph].outputs;
        std::map<int, size_t> positions;
        for (size_t position = 0; position < ports.size(); ++position) {
            const Tensor& value = values[position];
            if (!positions.emplace(ports[position], position).second || !value) {
                continue;
            }
            if (isNumeric(value.type()) && value.count() > 0) {
                decoding_.outputs.emplace_back(*decoding_.model, TensorId{finishing_.subgraph, ports[position]}, value);
            } else {
                results_.all.push_back({ResultKind::Values, {ports[position]}, "values"});
            }
        }
        const bool isComplete = std::ranges::all_of(values, [](const Tensor& value) { return bool(value); });
        if (isComplete && like != nullptr) {
            std::map<int, std::string_view> layouts;
            for (const Result& model : like->all) {
                layouts.emplace(model.tensors[0], model.layout);
            }
            tryReadings(Given::Layout,
                        [&](const Reading& reading, int tensor) { return layouts[tensor] == reading.layout.name; });
        } else if (isComplete && decoding_.options->showAs != "auto") {
            readAsAsked(decoding_.options->showAs);
        }
        const bool seesPicture = isComplete && scene_ != nullptr && scene_->isSurelyPicture;
        tryReadings(Given::Nothing, [&](const Reading& reading, int) { return seesPicture || !reading.needsPicture; });
        std::ranges::sort(results_.all, {}, [&](const Result& result) { return positions[result.tensors[0]]; });
        return std::move(results_);
    }

private:
    void readAsAsked(const std::string& name)
    {
        const ResultLayout* layout = resultLayoutNamed(name);
        require(layout != nullptr, "outputs cannot be shown as {}", quotedName(name));
        const auto isMeant = [&](const Reading& reading, int) {
            return reading.layout.name == name || reading.layout.name.starts_with(name + ":");
        };
        tryReadings(Given::Nothing, isMeant);
        tryReadings(name.find(':') != std::string::npos ? Given::Layout : Given::Kind, isMeant);
        if (taken_.empty() && name != "values") {
            const auto shapeText = [](const decoders::Output& output) { return toString(output.shape()); };
            results_.refusal = fmt::format(
                "no output can be shown as {}, which takes {}; there is {}", name, layout->needs,
                decoding_.outputs.empty() ? "none with numbers" : shortListText(decoding_.outputs, 8, shapeText));
        }
    }

    void tryReadings(Given given, const std::function<bool(const Reading&, int tensor)>& isWanted)
    {
        decoding_.given = given;
        const auto isTaken = [this](int tensor) { return taken_.contains(tensor); };
        for (const Reading& reading : kReadings) {
            if (reading.decode == nullptr) {
                continue;
            }
            for (const decoders::Output& output : decoding_.outputs) {
                cancel_->throwIfRequested();
                if (isTaken(output.id().tensor) || (reading.needsPicture && output.shape().empty()) ||
                    !isWanted(reading, output.id().tensor)) {
                    continue;
                }
                if (std::optional<Result> result = reading.decode(decoding_, output);
                    result && std::ranges::none_of(result->tensors, isTaken)) {
                    result->layout = reading.layout.name;
                    finish(*result, output);
                    taken_.insert(result->tensors.begin(), result->tensors.end());
                    results_.all.push_back(std::move(*result));
                }
            }
        }
    }

    void finish(Result& result, const decoders::Output& output) const
    {
        if (result.kind == ResultKind::Classes || result.kind == ResultKind::Values) {
            finishing_.finishTop(result, output.value(), *cancel_);
            return;
        }
        if (scene_ != nullptr && !scene_->note.empty()) {
            result.notes.push_back(scene_->note);
        }
        if (result.kind == ResultKind::Boxes || result.kind == ResultKind::Keypoints) {
            finishing_.finishDetections(result);
            return;
        }
        if (result.kind == ResultKind::Mask) {
            finishing_.finishMask(result);
        }
        if (!std::ranges::all_of(output.numbers(), [](float number) { return std::isfinite(number); })) {
            result.notes.emplace_back("some of its values are NaN or infinite");
        }
    }

    Decoding decoding_;
    Finishing finishing_;
    const Scene* scene_;
    const CancelFlag* cancel_;
    std::set<int> taken_;
    Results results_;
};

} // namespace

std::string_view toString(ResultKind kind)
{
    constexpr std::array<std::string_view, 6> kNames{"classes", "boxes", "keypoints", "mask", "picture", "values"};
    return kNames[static_cast<size_t>(kind)];
}

std::span<const ResultLayout> resultLayouts()
{
    static constexpr auto kLayouts = [] {
        std::array<ResultLayout, kReadings.size()> layouts;
        std::ranges::transform(kReadings, layouts.begin(), &Reading::layout);
        return layouts;
    }();
    return kLayouts;
}

const ResultLayout* resultLayoutNamed(std::string_view name)
{
    const auto found = std::ranges::find(resultLayouts(), name, &ResultLayout::name);
    return found != resultLayouts().end() ? &*found : nullptr;
}

std::vector<AnchorGrid> parseAnchorGrids(std::string_view text)
{
    std::vector<AnchorGrid> grids;
    for (const std::string& cell : text.empty() ? std::vector<std::string>() : splitCells(text, ',')) {
        const std::vector<std::string> numbers = splitCells(cell, 'x');
        const auto numberOf = [&](size_t i) {
            return numbers.size() == 2 ? parseIndex<int16_t>(numbers[i]).value_or(0) : 0;
        };
        grids.push_back({numberOf(0), numberOf(1)});
        require(grids.back().stride > 0 && grids.back().perCell > 0,
                "anchors are strides with the number in each cell, such as 8x2,16x6, and not {}", quotedName(text));
    }
    return grids;
}

const Result* Results::main() const
{
    const auto found =
        std::ranges::min_element(all, {}, [](const Result& each) { return each.kind == ResultKind::Values; });
    return found != all.end() ? &*found : nullptr;
}

const Result* Results::of(int tensor) const
{
    const auto found =
        std::ranges::find_if(all, [&](const Result& each) { return std::ranges::count(each.tensors, tensor) > 0; });
    return found != all.end() ? &*found : nullptr;
}

Results decodeResults(const Model& model, int subgraph, const std::vector<Tensor>& outputs,
                      const std::optional<Scene>& scene, const ResultOptions& options, const CancelFlag& cancel,
                      const Results* like)
{
    return ResultReader(model, subgraph, scene ? &*scene : nullptr, options, cancel).read(outputs, like);
}

} // namespace tensorstep
