#include "core/io/image_input.h"

#include "core/base/list_text.h"
#include "core/io/resample.h"
#include "core/model/metadata.h"
#include "core/runtime/elements.h"
#include "core/runtime/real_values.h"

#include <cmath>

namespace tensorstep {
namespace {

constexpr int64_t kPixelLimit = int64_t{64} << 20;

bool isChannelCount(int64_t extent)
{
    return extent == 1 || extent == 3 || extent == 4;
}

bool isByte(const TensorInfo& info)
{
    return info.type == DataType::UInt8 || info.type == DataType::Int8;
}

PixelMapping linear(double black, double white, std::string description)
{
    PixelMapping mapping;
    mapping.scale.fill((white - black) / 255);
    mapping.offset.fill(black);
    mapping.description = std::move(description);
    return mapping;
}

PixelMapping standardized(const std::vector<float>& mean, const std::vector<float>& deviation, std::string description)
{
    PixelMapping mapping;
    for (size_t channel = 0; channel < mapping.scale.size(); ++channel) {
        mapping.scale[channel] = 1.0 / deviation[std::min(channel, deviation.size() - 1)];
        mapping.offset[channel] = -mean[std::min(channel, mean.size() - 1)] * mapping.scale[channel];
    }
    mapping.description = std::move(description);
    return mapping;
}

std::string listed(const std::vector<float>& numbers)
{
    return listText(atMost(4, numbers), [](float number) { return fmt::format("{}", number); }, " ");
}

const Normalization* statedNormalization(const Model& model, TensorId id)
{
    const TensorMetadata* metadata = metadataOf(model, id);
    const auto usable = [](float deviation) { return std::isnormal(deviation); };
    const bool stated = metadata != nullptr && metadata->normalization;
    return stated && std::ranges::all_of(metadata->normalization->deviation, usable) ? &*metadata->normalization
                                                                                     : nullptr;
}

/// The 8-bit tensor whose range an image fills: the input, or what its first reader quantizes it to.
const TensorInfo* byteFormOf(const Model& model, TensorId id)
{
    if (isByte(model.at(id))) {
        return &model.at(id);
    }
    const Subgraph& subgraph = model.subgraphs[id.subgraph];
    const auto reader = std::ranges::find_if(
        subgraph.operators, [&](const Operator& op) { return std::ranges::count(op.inputs, id.tensor) > 0; });
    if (reader == subgraph.operators.end() || model.operatorCodes[reader->code].op != Op::Quantize ||
        reader->outputs.empty() || reader->outputs[0] < 0) {
        return nullptr;
    }
    const TensorInfo& quantized = subgraph.tensors[reader->outputs[0]];
    return isByte(quantized) ? &quantized : nullptr;
}

PixelMapping fullRange(const TensorInfo& info)
{
    const RealMapping real(info, info.shape);
    const auto [min, max] = rangeOf(info.type);
    const double black = real.toReal(static_cast<double>(min), 0);
    const double white = real.toReal(static_cast<double>(max), 0);
    return linear(black, white, fmt::format("the whole {} range ({:.4g}..{:.4g})", info.type, black + 0.0, white));
}

PixelMapping automaticMapping(const Model& model, TensorId id)
{
    const TensorInfo& info = model.at(id);
    const bool stated = statedNormalization(model, id) != nullptr;
    // By convention a uint8 input takes the pixels themselves, and its metadata describes the float model.
    if (stated && (isFloat(info.type) || (info.type != DataType::UInt8 && info.quantization.isAffine()))) {
        return pixelMappingFor(model, id, ImageNormalization::Metadata);
    }
    if (const TensorInfo* bytes = byteFormOf(model, id)) {
        return fullRange(*bytes);
    }
    const bool real = isFloat(info.type) || info.quantization.isAffine();
    PixelMapping guess =
        pixelMappingFor(model, id, real ? ImageNormalization::ZeroToOne : ImageNormalization::ZeroTo255);
    guess.isGuess = real;
    return guess;
}

/// Walks the pixels of one image of a tensor.
struct Planes {
    Planes(const Shape& shape, const ImageOptions& options)
    {
        const std::optional<ImageAxes> found = imageAxesOf(shape, options.layout);
        require(found.has_value(), "no image has the shape {}{}", shape,
                options.layout == ImageLayout::Auto ? "" : " in this layout");
        axes = *found;
        const std::vector<int64_t> strides = shape.strides();
        width = shape[axes.width];
        height = shape[axes.height];
        require(width * height <= kPixelLimit, "an image of {}×{} is over the limit of 64 megapixels", width, height);
        channels = axes.channel < 0 ? 1 : static_cast<int>(shape[axes.channel]);
        pixelStep = strides[axes.width];
        channelStep = axes.channel < 0 ? 0 : strides[axes.channel];
        swapsRedAndBlue = options.colors == ImageColors::Bgr && channels >= 3;
    }

    int64_t indexOf(int64_t pixel, int channel) const { return pixel * pixelStep + channel * channelStep; }
    /// Converts between a channel's place in the tensor and in RGBA, either way.
    int colourOf(int channel) const { return swapsRedAndBlue && channel < 3 ? 2 - channel : channel; }

    ImageAxes axes;
    int64_t width = 0;
    int64_t height = 0;
    int channels = 1;
    int64_t pixelStep = 1;
    int64_t channelStep = 0;
    bool swapsRedAndBlue = false;
};

Shape resizedFor(const TensorInfo& info, Shape shape, const Picture& picture, const ImageOptions& options)
{
    const ImageAxes axes = Planes(shape, options).axes;
    // Converters store 1 for a side of any length.
    const bool anySize = !info.shapeSignature.empty() && !shape.empty() && shape[axes.height] * shape[axes.width] == 1;
    if (options.resize == ImageResize::Original || anySize) {
        shape[axes.height] = picture.height;
        shape[axes.width] = picture.width;
    }
    return shape;
}

bool hasTransparency(const Picture& picture)
{
    for (size_t alpha = 3; alpha < picture.rgba.size(); alpha += 4) {
        if (picture.rgba[alpha] != 0xffff) {
            return true;
        }
    }
    return false;
}

void describeSteps(const Picture& picture, const Planes& planes, const ImageOptions& options,
                   const PixelMapping& mapping, std::vector<std::string>& notices)
{
    constexpr std::array<std::string_view, 4> kVerbs{"stretched", "scaled and cropped", "scaled and padded", "kept"};
    constexpr std::array<std::string_view, 3> kFilters{"antialiased, as in PIL", "bilinear, as in tf.image.resize",
                                                       "nearest pixel"};
    std::string text = fmt::format("the {}×{} image is ", picture.width, picture.height);
    if (picture.width != planes.width || picture.height != planes.height) {
        text += fmt::format("{} to {}×{} ({}), and ", kVerbs[static_cast<int>(options.resize)], planes.width,
                            planes.height, kFilters[static_cast<int>(options.filter)]);
    }
    text += (mapping.description.starts_with("the model") ? "normalised by " : "normalised to ") + mapping.description;
    notices.push_back(text + (mapping.isGuess ? ", a guess: the model does not say which range it expects" : ""));
    if (planes.channels < 4 && hasTransparency(picture)) {
        notices.emplace_back("the image's transparency is ignored");
    }
}

} // namespace

std::optional<ImageAxes> imageAxesOf(const Shape& shape, ImageLayout layout)
{
    const int rank = shape.rank();
    if (rank < 2 || shape.count() == 0) {
        return std::nullopt;
    }
    const bool last = rank >= 3 && layout != ImageLayout::Nchw && isChannelCount(shape[rank - 1]);
    const bool first = rank >= 3 && layout != ImageLayout::Nhwc && isChannelCount(shape[rank - 3]);
    // [1, 3, 1, 1] is a channels-first image of any size.
    if (first && (!last || (shape[rank - 3] == 3 && shape[rank - 2] * shape[rank - 1] == 1))) {
        return ImageAxes{rank - 2, rank - 1, rank - 3};
    }
    if (last) {
        return ImageAxes{rank - 3, rank - 2, rank - 1};
    }
    return rank <= 3 ? std::optional(ImageAxes{rank - 2, rank - 1, -1}) : std::nullopt;
}

bool takesImages(const TensorInfo& info, const Shape& shape)
{
    constexpr int64_t kShortestSide = 4;
    const std::optional<ImageAxes> axes = imageAxesOf(shape);
    const auto isSide = [&](int axis) {
        return shape[axis] >= kShortestSide || (axis < info.shapeSignature.rank() && info.shapeSignature[axis] < 0);
    };
    return (isFloat(info.type) || isInteger(info.type)) && shape.rank() >= 3 && axes && isSide(axes->height) &&
           isSide(axes->width);
}

PixelMapping pixelMappingFor(const Model& model, TensorId id, ImageNormalization normalization)
{
    switch (normalization) {
    case ImageNormalization::Auto: break;
    case ImageNormalization::ZeroToOne: return linear(0, 1, "0..1");
    case ImageNormalization::MinusOneToOne: return linear(-1, 1, "-1..1");
    case ImageNormalization::ZeroTo255: return linear(0, 255, "0..255");
    case ImageNormalization::ImageNet:
        return standardized({123.675F, 116.28F, 103.53F}, {58.395F, 57.12F, 57.375F}, "ImageNet's mean and deviation");
    case ImageNormalization::Metadata: {
        const Normalization* stated = statedNormalization(model, id);
        require(stated != nullptr, "the model's metadata states no normalisation; choose a preset");
        return standardized(stated->mean, stated->deviation,
                            fmt::format("the model's metadata (mean {}, deviation {})", listed(stated->mean),
                                        listed(stated->deviation)));
    }
    case ImageNormalization::FullRange: {
        const TensorInfo* bytes = byteFormOf(model, id);
        require(bytes != nullptr, "only an 8-bit input has a full range to fill; this one is {}", model.at(id).type);
        return fullRange(*bytes);
    }
    }
    return automaticMapping(model, id);
}

Tensor imageValues(const Model& model, TensorId id, Shape shape, const Picture& picture, const ImageOptions& options,
                   std::vector<std::string>& notices)
{
    shape = resizedFor(model.at(id), std::move(shape), picture, options);
    const Planes planes(shape, options);
    const PixelMapping mapping = pixelMappingFor(model, id, options.normalization);
    describeSteps(picture, planes, options, mapping, notices);

    Tensor real = Tensor::uninitialized(DataType::Float32, shape);
    const std::span<float> out = real.mutableValues<float>();
    const std::vector<float> pixels = resample(picture, planes.width, planes.height, options);
    const bool grey = planes.channels == 1 || options.colors == ImageColors::Grey;
    for (int64_t pixel = 0; pixel < planes.width * planes.height; ++pixel) {
        const float* rgba = &pixels[pixel * 4];
        const double luma = (299.0 * rgba[0] + 587.0 * rgba[1] + 114.0 * rgba[2]) / 1000;
        for (int channel = 0; channel < planes.channels; ++channel) {
            const int colour = planes.colourOf(channel);
            const double level = grey && colour < 3 ? luma : rgba[colour];
            out[planes.indexOf(pixel, channel)] =
                static_cast<float>(level * mapping.scale[colour] + mapping.offset[colour]);
        }
    }
    const int64_t imageSize = planes.width * planes.height * planes.channels;
    for (int64_t copy = imageSize; copy < real.count(); copy += imageSize) {
        std::copy_n(out.begin(), imageSize, out.begin() + copy);
    }
    return real;
}

Picture pictureOf(const Model& model, TensorId id, const Tensor& real, const ImageOptions& options)
{
    const Planes planes(real.shape(), options);
    PixelMapping mapping = pixelMappingFor(model, id, options.normalization);
    if (mapping.isGuess) {
        // An array need not lie in the range that an image would have been given.
        const Tensor floats = converted(real, DataType::Float32);
        const auto [lowest, highest] = std::ranges::minmax(floats.values<float>());
        mapping = linear(std::min(lowest, 0.0F), std::max(highest, 1.0F), {});
    }
    Picture picture{static_cast<int>(planes.width), static_cast<int>(planes.height), {}};
    picture.rgba.assign(planes.width * planes.height * 4, 0xffff);
    for (int64_t pixel = 0; pixel < planes.width * planes.height; ++pixel) {
        for (int colour = 0; colour < 3; ++colour) {
            const int used = planes.channels == 1 ? 0 : colour;
            const double value = numberAt(real, planes.indexOf(pixel, planes.colourOf(used)));
            const double level = (value - mapping.offset[used]) / mapping.scale[used];
            picture.rgba[pixel * 4 + colour] = level > 0 ? std::lround(std::min(level, 255.0) * 257) : 0;
        }
    }
    return picture;
}

} // namespace tensorstep
