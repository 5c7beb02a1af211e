#include "core/analysis/causes/hypothesis.h"
#include "core/analysis/causes/picture_reader.h"
#include "core/io/image_input.h"
#include "core/model/data_movement.h"
#include "core/model/metadata.h"

#include <cmath>

namespace tensorstep::causes {
namespace {

constexpr double kClippedInput = 0.01;
/// Values that span less of a range than this were not made for it.
constexpr double kSliverOfRange = 1.0 / 12;
constexpr int64_t kFewestForSpan = 32;
/// Another reading of a picture has to be this many times smoother.
constexpr double kSmoother = 1.6;

struct UsualRange {
    /// As --normalize takes it; empty where it has no word for it.
    std::string_view option;
    ValueRange range;
};

/// Narrowest first.
constexpr std::array kUsualRanges{
    UsualRange{"0..1", {0, 1}},     UsualRange{"-1..1", {-1, 1}}, UsualRange{"imagenet", {-2.12, 2.64}},
    UsualRange{"0..255", {0, 255}}, UsualRange{"", {-128, 127}},  UsualRange{"", {-32768, 32767}}};

double widthOf(const ValueRange& range)
{
    return range.max - range.min;
}

bool isAbout(const ValueRange& range, const ValueRange& usual)
{
    return std::max(std::abs(range.min - usual.min), std::abs(range.max - usual.max)) < 0.2 * widthOf(usual);
}

/// The usual range that the values seem to come from, or else their own.
ValueRange sourceRangeOf(const ValueRange& values)
{
    const auto* const found = std::ranges::find_if(kUsualRanges, [&](const UsualRange& usual) {
        const double slack = widthOf(usual.range) / 100;
        return values.min >= usual.range.min - slack && values.max <= usual.range.max + slack &&
               widthOf(values) > widthOf(usual.range) / 8;
    });
    return found != kUsualRanges.end() ? found->range : values;
}

/// The tensor that holds an input as integers for the first node that computes on it; -1 when it stays a float.
int quantizedFormOf(const Dataflow& flow, int tensor)
{
    int quantized = -1;
    for (int before = -1;;) {
        if (capacityOf(flow.info(tensor)) && (quantized < 0 || flow.isConversion(before))) {
            quantized = tensor;
        }
        const int reader = flow.soleConsumer(tensor);
        if (reader <= before || flow.result(reader) < 0 ||
            (!flow.isConversion(reader) &&
             (quantized >= 0 ? flow.code(reader).op != Op::Reshape : !onlyMovesData(flow.code(reader).op)))) {
            return quantized;
        }
        before = reader;
        tensor = flow.result(reader);
    }
}

std::optional<ValueRange> statedRangeOf(const Model& model, TensorId id)
{
    const TensorMetadata* metadata = metadataOf(model, id);
    if (metadata == nullptr || !metadata->normalization || !takesImages(model.at(id), model.at(id).shape)) {
        return std::nullopt;
    }
    const PixelMapping mapping = pixelMappingFor(model, id, ImageNormalization::Metadata);
    ValueRange range;
    for (int channel = 0; channel < 3; ++channel) {
        range.include(mapping.offset[channel]);
        range.include(mapping.offset[channel] + UINT8_MAX * mapping.scale[channel]);
    }
    return std::isfinite(widthOf(range)) ? std::optional(range) : std::nullopt;
}

/// Pixels of 0..1 where -1..1 belongs fit the range, but stop short just at its middle.
bool fillsUpperHalf(const ValueRange& values, const ValueRange& wanted)
{
    return isAbout(wanted, {-1, 1}) && values.min >= 0 && values.min < 0.2 && values.max > 0.6;
}

Hypothesis rescaling(const TensorInfo& info, TensorId id, const TensorSurvey& values, const ValueRange& wanted)
{
    const auto* const usual =
        std::ranges::find_if(kUsualRanges, [&](const UsualRange& each) { return isAbout(wanted, each.range); });
    const ValueRange target = usual != kUsualRanges.end() ? usual->range : wanted;
    ValueRange source = sourceRangeOf(values.range);
    source = isAbout(source, target) ? values.range : source;
    const double factor = widthOf(target) / widthOf(source);
    const double offset = target.min - factor * source.min;
    std::string advice =
        fmt::format("Feed x * {:.6g}{}", factor,
                    offset == 0 ? "" : fmt::format(" {} {:.6g}", offset < 0 ? '-' : '+', std::abs(offset)));
    if (usual != kUsualRanges.end() && !usual->option.empty() && takesImages(info, info.shape)) {
        advice += fmt::format("; for a picture, that is --normalize {}", usual->option);
    }
    const auto rescale = [=](const Tensor& real) {
        Tensor scaled = real.clone();
        for (float& x : scaled.mutableValues<float>()) {
            x = static_cast<float>(x * factor + offset);
        }
        return scaled;
    };
    return {.explanation = {.cause = Cause::InputRange,
                            .tensor = id,
                            .element = values.peakElement,
                            .title = "Input has the wrong range",
                            .advice = advice + "."},
            .remedy = {.inputs = {{id, rescale}}},
            .trial = fmt::format("the input rescaled to {:.4g} to {:.4g}", target.min, target.max)};
}

std::optional<Hypothesis> wrongRange(const Dataflow& flow, TensorId id, const TensorSurvey& values)
{
    const TensorInfo& info = flow.info(id.tensor);
    if (!(values.span() > 0)) {
        return std::nullopt;
    }
    const auto isSliver = [&](const ValueRange& range) {
        return values.count >= kFewestForSpan && values.span() < kSliverOfRange * widthOf(range);
    };
    const std::string spanned = fmt::format("its values run from {:.4g} to {:.4g}", values.range.min, values.range.max);
    const std::optional<ValueRange> stated = statedRangeOf(flow.model, id);
    // What the metadata of a quantized input says may be about its stored numbers.
    if (stated && isFloat(info.type)) {
        const bool exceeds =
            std::max(values.range.max - stated->max, stated->min - values.range.min) > widthOf(*stated) / 4;
        const ValueRange source = sourceRangeOf(values.range);
        // A dull picture spans little too, but not just one of the usual ranges.
        const bool isNarrower = isSliver(*stated) && widthOf(source) > values.span() && !isAbout(source, *stated);
        if (exceeds || isNarrower || fillsUpperHalf(values.range, *stated)) {
            Hypothesis found = rescaling(info, id, values, *stated);
            found.explanation.clause = fmt::format("{}, but the model's metadata asks for {:.4g} to {:.4g}", spanned,
                                                   stated->min, stated->max);
            found.remedyIsReference = found.contradictsMetadata = true;
            return found;
        }
    }
    const int quantized = quantizedFormOf(flow, id.tensor);
    const std::optional<ValueRange> capacity = quantized < 0 ? std::nullopt : capacityOf(flow.info(quantized));
    if (!capacity) {
        return std::nullopt;
    }
    const bool clips = values.share(values.clipped) >= kClippedInput;
    const bool isHalfFull = !clips && takesImages(info, info.shape) && fillsUpperHalf(values.range, *capacity);
    if (!clips && !isHalfFull && !isSliver(*capacity)) {
        return std::nullopt;
    }
    Hypothesis hypothesis = rescaling(info, id, values, *capacity);
    hypothesis.remedyIsReference = isHalfFull;
    Explanation& found = hypothesis.explanation;
    found.clause =
        fmt::format("{}, but the model was calibrated for {:.4g} to {:.4g}", spanned, capacity->min, capacity->max);
    if (clips) {
        found.symptom = Cause::Clipping;
        found.title = "Clipped input";
        hypothesis.strength = values.share(values.clipped);
        found.clause += fmt::format(", so {:.1f}% of them are clipped", 100 * values.share(values.clipped));
    } else if (!isHalfFull) {
        found.symptom = Cause::CoarseScale;
        found.title = "Input uses few levels";
    }
    hypothesis.contradictsMetadata =
        stated && isAbout(*stated, *capacity) && !isAbout(sourceRangeOf(values.range), *capacity);
    found.advice += hypothesis.contradictsMetadata
                        ? " The model's metadata asks for that range too."
                        : " If the input is right as it is, the calibration was not: prepare "
                          "converter.representative_dataset like it, and convert again.";
    return hypothesis;
}

Hypothesis rereading(TensorId id, std::string title, std::string clause, std::string advice, std::string trial,
                     std::function<Tensor(const Tensor&)> change)
{
    return {.explanation = {.cause = Cause::InputLayout,
                            .tensor = id,
                            .title = std::move(title),
                            .clause = std::move(clause),
                            .advice = std::move(advice)},
            .remedy = {.inputs = {{id, std::move(change)}}},
            .trial = std::move(trial),
            .remedyIsReference = true};
}

Hypotheses otherReadings(const TensorInfo& info, TensorId id, const PictureReader& reader)
{
    const auto from = [&](bool planar, bool transposed) {
        return [reader, order = reader.order(planar, transposed)](const Tensor& real) {
            return reader.reordered(real, order, reader.ownOrder());
        };
    };
    const bool planar = reader.isPlanar();
    Hypotheses readings{
        rereading(id, planar ? "Input is interleaved" : "Input is planar",
                  planar ? "its pixels are interleaved (HWC), but the model takes one plane after another (CHW)"
                         : "it holds one plane after another (CHW), but the model takes interleaved pixels (HWC)",
                  fmt::format("Transpose the picture instead of reshaping it: np.transpose(picture, {}).",
                              planar ? "(2, 0, 1)" : "(1, 2, 0)"),
                  planar ? "the pixels in planes" : "the pixels interleaved", from(!planar, false)),
        rereading(id, "Input is transposed", "its rows have the length of the model's columns",
                  "Width and height are swapped. Shapes give the height first, while PIL and OpenCV resize to (width, "
                  "height).",
                  "rows and columns swapped", from(planar, true))};
    if (const std::optional<ValueRange> capacity = capacityOf(info); capacity && bitsOf(info.type) == 8) {
        const bool isSigned = info.type == DataType::Int8;
        const double half = 128.0 * info.quantization.scale();
        const double middle = capacity->min + half - info.quantization.scale() / 2;
        readings.push_back(
            rereading(id, "Input has the wrong signedness",
                      fmt::format("it holds {} bytes, but the model takes {}, so dark and bright wrap around",
                                  isSigned ? "unsigned" : "signed", info.type),
                      fmt::format("{} each byte instead of casting it: (x.astype(np.int16) {} 128).astype(np.{}).",
                                  isSigned ? "Subtract 128 from" : "Add 128 to", isSigned ? '-' : '+', info.type),
                      "the bytes shifted by 128", [=](const Tensor& real) {
                          Tensor shifted = real.clone();
                          for (float& x : shifted.mutableValues<float>()) {
                              x = static_cast<float>(x < middle ? x + half : x - half);
                          }
                          return shifted;
                      }));
    }
    return readings;
}

std::optional<Hypothesis> wrongLayout(const TensorInfo& info, TensorId id, const Tensor& real)
{
    constexpr int64_t kShortestSide = 8;
    const std::optional<ImageAxes> axes = takesImages(info, real.shape()) ? imageAxesOf(real.shape()) : std::nullopt;
    if (!axes || std::min(real.shape()[axes->height], real.shape()[axes->width]) < kShortestSide) {
        return std::nullopt;
    }
    const PictureReader reader(real.shape(), *axes);
    const double asGiven = reader.roughness(real);
    double smoothest = asGiven / kSmoother;
    std::optional<Hypothesis> best;
    for (const Hypothesis& reading : otherReadings(info, id, reader)) {
        if (const double roughness = reader.roughness(reading.remedy.inputs.at(id)(real)); roughness < smoothest) {
            smoothest = roughness;
            best = reading;
            best->explanation.clause +=
                fmt::format(": read that way, it is {:.1f} times smoother", asGiven / roughness);
        }
    }
    return best;
}

bool isMadeUp(const Scenario& scenario, TensorId id)
{
    return std::ranges::any_of(scenario.invocations, [&](const Invocation& invocation) {
        const auto source = invocation.inputs.find(id.tensor);
        return invocation.subgraph == id.subgraph &&
               (source == invocation.inputs.end() || source->second.kind == InputSource::Kind::Random);
    });
}

} // namespace

Hypotheses inputHypotheses(const Lab& lab)
{
    std::map<TensorId, std::pair<Tensor, TensorSurvey>> inputs;
    lab.watchInputs([&](TensorId id, const Tensor& real, Moment) {
        if (isMadeUp(lab.scenario(), id)) {
            return;
        }
        const Dataflow& flow = lab.flow(id.subgraph);
        const int quantized = quantizedFormOf(flow, id.tensor);
        const TensorInfo& stored = flow.info(quantized < 0 ? id.tensor : quantized);
        inputs.try_emplace(id, real, TensorSurvey())
            .first->second.second.add(real, stored.quantization.scale(), capacityOf(stored));
    });
    Hypotheses all;
    for (const auto& [id, input] : inputs) {
        const auto& [first, values] = input;
        std::optional<Hypothesis> found = wrongRange(lab.flow(id.subgraph), id, values);
        if (!found || found->remedyIsReference) {
            if (std::optional<Hypothesis> layout = wrongLayout(lab.model().at(id), id, first)) {
                found = std::move(layout);
            }
        }
        if (found) {
            all.push_back(std::move(*found));
        }
    }
    return all;
}

} // namespace tensorstep::causes
