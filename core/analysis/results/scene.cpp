#include "core/analysis/results/scene.h"

#include "core/io/text_encoding.h"
#include "core/model/metadata.h"
#include "core/runtime/elements.h"
#include "core/runtime/real_values.h"

#include <array>
#include <cmath>

namespace tensorstep {
namespace {

struct Output {
    int tensor = 0;
    Tensor real;
    /// The metadata's name and the tensor's, in lower case.
    std::string names;
};

Tensor realFloats(const Model& model, TensorId id, const Tensor& value)
{
    return converted(RealMapping(model, id, value.shape()).dequantize(value), DataType::Float32);
}

/// Higher for what is more likely class numbers than scores.
int classLikeness(const Output& output)
{
    const std::span<const float> values = output.real.values<float>();
    const bool whole = std::ranges::all_of(values, [](float value) { return value == std::floor(value); });
    const auto says = [&](std::string_view word) { return output.names.find(word) != std::string::npos ? 1 : 0; };
    return 4 * (whole ? 1 : 0) + 2 * (std::ranges::max(values) > 1 ? 1 : 0) + says("class") + says("categor") -
           says("score");
}

BoundingBoxLayout layoutOf(const Model& model, TensorId id, std::span<const float> numbers)
{
    const TensorMetadata* metadata = metadataOf(model, id);
    BoundingBoxLayout layout;
    if (metadata != nullptr && metadata->boxes.kind != BoundingBoxLayout::Kind::Unknown) {
        layout = metadata->boxes;
        if (!std::ranges::is_permutation(layout.order, std::array{0, 1, 2, 3})) {
            layout.order = {0, 1, 2, 3};
        }
        return layout;
    }
    // TensorFlow's detectors give top, left, bottom, right, which may overhang the image a little.
    constexpr float kLargestShare = 4;
    return {BoundingBoxLayout::Kind::Boundaries, {1, 0, 3, 2}, std::ranges::max(numbers.first(4)) > kLargestShare};
}

Detection boxFrom(std::span<const float> numbers, const BoundingBoxLayout& layout, ImageSize input)
{
    std::array<double, 4> values{};
    for (size_t i = 0; i < values.size(); ++i) {
        const int64_t side = layout.order[i] % 2 == 0 ? input.width : input.height;
        values[layout.order[i]] =
            std::isfinite(numbers[i]) ? numbers[i] / static_cast<double>(layout.inPixels ? side : 1) : 0;
    }
    const auto [x, y, third, fourth] = values;
    switch (layout.kind) {
    case BoundingBoxLayout::Kind::UpperLeft: return {x, y, x + third, y + fourth};
    case BoundingBoxLayout::Kind::Center: return {x - third / 2, y - fourth / 2, x + third / 2, y + fourth / 2};
    default: return {x, y, third, fourth};
    }
}

int32_t classNumber(float value)
{
    constexpr float kLargest = 1 << 24;
    return value > 0 ? static_cast<int32_t>(std::lround(std::min(value, kLargest))) : 0;
}

std::vector<Output> numericOutputs(const Model& model, int subgraph, const std::vector<Tensor>& values)
{
    // No detector has an output this large, and converting one would only cost time.
    constexpr int64_t kLargestOutput = int64_t{1} << 20;
    std::vector<Output> outputs;
    for (size_t i = 0; i < values.size(); ++i) {
        const TensorId id{subgraph, model.subgraphs[subgraph].outputs[i]};
        if (!values[i]) {
            return {};
        }
        if (isNumeric(values[i].type()) && values[i].count() > 0 && values[i].count() <= kLargestOutput) {
            const TensorMetadata* metadata = metadataOf(model, id);
            outputs.push_back({id.tensor, realFloats(model, id, values[i]),
                               lowerCase((metadata != nullptr ? metadata->name : "") + model.at(id).name)});
        }
    }
    return outputs;
}

bool hasProportions(int64_t width, int64_t height, ImageSize input)
{
    constexpr int64_t kShortestSide = 4;
    constexpr int64_t kCoarsestScale = 16;
    const double skew = static_cast<double>(width * input.height) / static_cast<double>(height * input.width);
    return std::min(width, height) >= kShortestSide && width * kCoarsestScale >= input.width && skew > 0.9 &&
           skew < 1.1;
}

} // namespace

std::optional<Detections> findDetections(const Model& model, int subgraph, const std::vector<Tensor>& outputs,
                                         ImageSize input)
{
    const std::vector<Output> all = numericOutputs(model, subgraph, outputs);
    const auto boxes = std::ranges::find_if(all, [](const Output& output) {
        return output.real.rank() == 3 && output.real.shape()[0] == 1 && output.real.shape()[2] == 4;
    });
    if (boxes == all.end()) {
        return std::nullopt;
    }
    const int64_t slots = boxes->real.shape()[1];
    int64_t used = slots;
    std::vector<const Output*> lists;
    for (const Output& output : all) {
        if (output.real.shape() == Shape{1, slots}) {
            lists.push_back(&output);
        } else if (output.real.count() == 1) {
            used = std::min<int64_t>(slots, classNumber(output.real.values<float>()[0]));
        }
    }
    if (lists.empty() || lists.size() > 2) {
        return std::nullopt;
    }
    if (classLikeness(*lists.back()) > classLikeness(*lists.front())) {
        std::swap(lists.front(), lists.back());
    }

    Detections found{{}, boxes->tensor, lists.back()->tensor, lists.size() == 2 ? lists.front()->tensor : -1};
    const std::span<const float> numbers = boxes->real.values<float>();
    const BoundingBoxLayout layout = layoutOf(model, {subgraph, boxes->tensor}, numbers);
    for (int64_t slot = 0; slot < used; ++slot) {
        Detection box = boxFrom(numbers.subspan(slot * 4, 4), layout, input);
        box.slot = slot;
        box.score = lists.back()->real.values<float>()[slot];
        box.classIndex = found.classTensor < 0 ? -1 : classNumber(lists.front()->real.values<float>()[slot]);
        if (std::isfinite(box.score)) {
            found.boxes.push_back(box);
        }
    }
    std::ranges::stable_sort(found.boxes, std::greater(), &Detection::score);
    return found;
}

std::optional<Mask> findMask(const Model& model, TensorId id, const Tensor& value, ImageSize input)
{
    if (!value || !isNumeric(value.type()) || value.rank() < 3 || value.rank() > 4 || value.count() == 0) {
        return std::nullopt;
    }
    const Shape& shape = value.shape();
    const bool channelsLast = hasProportions(shape[2], shape[1], input);
    if (!channelsLast && (value.rank() == 3 || !hasProportions(shape[3], shape[2], input))) {
        return std::nullopt;
    }
    Mask mask{channelsLast ? ImageSize{shape[2], shape[1]} : ImageSize{shape[3], shape[2]}, {}};
    const int64_t pixels = mask.size.width * mask.size.height;
    const int64_t channels = value.count() / shape[0] / pixels;
    const Tensor floats = realFloats(model, id, value);
    const std::span<const float> real = floats.values<float>().first(pixels * channels);
    const bool numbered = isInteger(value.type()) && !RealMapping(model, id, shape).isQuantized();
    const auto [lowest, highest] = std::ranges::minmax(real);
    if (channels == 1 && !numbered && lowest >= 0 && highest > 1.01F) {
        // Neither a probability nor a logit: a depth map, say, or class numbers kept in floats.
        if (!std::ranges::all_of(real, [](float number) { return number == std::floor(number); })) {
            return std::nullopt;
        }
    }

    const int64_t pixelStep = channelsLast ? channels : 1;
    const int64_t channelStep = channelsLast ? 1 : pixels;
    mask.classes.resize(pixels);
    for (int64_t pixel = 0; pixel < pixels; ++pixel) {
        const float* scores = &real[pixel * pixelStep];
        int32_t& best = mask.classes[pixel];
        if (channels == 1) {
            best = !numbered && lowest < 0 ? (*scores > 0 ? 1 : 0) : classNumber(*scores);
        }
        for (int32_t channel = 1; channel < channels; ++channel) {
            best = scores[channel * channelStep] > scores[best * channelStep] ? channel : best;
        }
    }
    return mask;
}

} // namespace tensorstep
