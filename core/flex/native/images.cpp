#include "core/base/text.h"
#include "core/flex/native/kernel_table.h"
#include "core/kernels/support/window.h"

#include <cmath>

namespace tensorstep::flex {
namespace {

using kernels::WindowAxis;

/// Where one output row or column reads the image.
struct Sample {
    bool inside = false;
    int64_t before = 0;
    int64_t after = 0;
    float fraction = 0;
};

/// A box runs from `from` to `to`, where 0 and 1 are the first and last pixel; a single sample takes its middle.
std::vector<Sample> samplesAlong(float from, float to, int64_t extent, int64_t count, bool nearest)
{
    const auto last = static_cast<float>(extent - 1);
    const float step = count > 1 ? (to - from) * last / static_cast<float>(count - 1) : 0;
    std::vector<Sample> samples(count);
    for (int64_t i = 0; i < count; ++i) {
        const float position = count > 1 ? from * last + static_cast<float>(i) * step : 0.5F * (from + to) * last;
        if (position >= 0 && position <= last) {
            const float at = nearest ? std::round(position) : position;
            const auto pixel = [&](float whole) { return std::min(static_cast<int64_t>(whole), extent - 1); };
            samples[i] = {true, pixel(std::floor(at)), pixel(std::ceil(at)), at - std::floor(at)};
        }
    }
    return samples;
}

float blend(float a, float b, const Sample& sample)
{
    return sample.before == sample.after ? a : a + (b - a) * sample.fraction;
}

void cropAndResize(Node& node, const NodeDef& def)
{
    const auto method = def.get<std::string>("method", "bilinear");
    require(method == "bilinear" || method == "nearest", "attribute method is {}, expected bilinear or nearest",
            quotedName(method));
    const auto outside = def.get<float>("extrapolation_value", 0.0F);
    node.requireRank(0, 4);
    node.requireRank(2, 1);
    const std::span<const int32_t> imageOfBox = node.in<int32_t>(2);
    node.requireShape(1, {std::ssize(imageOfBox), 4});
    node.requireShape(3, {2});
    const std::span<const int32_t> size = node.in<int32_t>(3);
    node.requireInput(size[0] > 0 && size[1] > 0, 3, "is {} by {}, but a crop's size is positive", size[0], size[1]);

    const Tensor images = converted(node.input(0), DataType::Float32);
    const Shape& shape = images.shape();
    node.requireInput(shape[1] > 0 && shape[2] > 0, 0, "has shape {}, without pixels", shape);
    const int64_t depth = shape[3];
    const std::span<float> output = node.out<float>(0, {std::ssize(imageOfBox), size[0], size[1], depth});
    float* out = output.data();
    for (int64_t box = 0; box < std::ssize(imageOfBox) && !output.empty(); ++box) {
        node.pollCancel();
        node.requireElement(imageOfBox[box] >= 0 && imageOfBox[box] < shape[0], 2, box,
                            "is {}, but there are {} images", imageOfBox[box], shape[0]);
        const float* image = images.values<float>().data() + imageOfBox[box] * shape.count(1, 4);
        const std::span<const float> corners = node.in<float>(1).subspan(box * 4, 4);
        const std::vector<Sample> columns =
            samplesAlong(corners[1], corners[3], shape[2], size[1], method == "nearest");
        for (const Sample& y : samplesAlong(corners[0], corners[2], shape[1], size[0], method == "nearest")) {
            for (const Sample& x : columns) {
                for (int64_t channel = 0; channel < depth; ++channel) {
                    const auto inRow = [&](int64_t row) {
                        const float* pixels = image + row * shape[2] * depth + channel;
                        return blend(pixels[x.before * depth], pixels[x.after * depth], x);
                    };
                    *out++ = x.inside && y.inside ? blend(inRow(y.before), inRow(y.after), y) : outside;
                }
            }
        }
    }
}

WindowAxis patchAxis(const NodeDef& def, const Shape& image, int axis)
{
    const auto along = [&](const char* name) {
        const Shape values(def.integers(name));
        require(values.size() == 4 && values[0] == 1 && values[3] == 1 &&
                    values[axis] <= std::numeric_limits<int32_t>::max(),
                "attribute {} is {}, expected [1, rows, columns, 1]", name, values);
        return values[axis];
    };
    const auto padding = def.get<std::string>("padding");
    require(padding == "SAME" || padding == "VALID", "attribute padding is {}, expected SAME or VALID",
            quotedName(padding));
    return WindowAxis::of(padding == "SAME" ? kernels::Padding::Same : kernels::Padding::Valid, image[axis],
                          along("ksizes"), along("strides"), along("rates"));
}

void extractImagePatches(Node& node, const NodeDef& def)
{
    node.requireRank(0, 4);
    const Tensor& images = node.input(0);
    node.requireOutputType(0, images.type());
    const Shape& shape = images.shape();
    const WindowAxis rows = patchAxis(def, shape, 1);
    const WindowAxis columns = patchAxis(def, shape, 2);
    const int64_t taps = rows.filter * columns.filter;
    Tensor& output = node.allocateOutput(0, {shape[0], rows.output, columns.output, checkedProduct(taps, shape[3])});
    const int64_t pixelBytes = byteSizeOf(images.type(), shape[3]);
    const int64_t patches = output.count() > 0 ? output.shape().count(0, 3) : 0;
    for (int64_t patch = 0; patch < patches; ++patch) {
        node.pollCancel();
        const int64_t x = patch % columns.output;
        const int64_t y = patch / columns.output % rows.output;
        const int64_t image = patch / columns.output / rows.output;
        for (int64_t row = rows.firstTap(y); row < rows.endTap(y); ++row) {
            for (int64_t column = columns.firstTap(x); column < columns.endTap(x); ++column) {
                const int64_t pixel = (image * shape[1] + rows.source(y, row)) * shape[2] + columns.source(x, column);
                copyBytes(output.mutableBytes().data() + (patch * taps + row * columns.filter + column) * pixelBytes,
                          images.bytes().data() + pixel * pixelBytes, pixelBytes);
            }
        }
    }
}

} // namespace

void addImages(KernelTable& table)
{
    table["CropAndResize"] = {{4, 1}, {"T"}, kFloats | kIntegers, cropAndResize};
    table["ExtractImagePatches"] = {
        {1, 1}, {"ksizes", "strides", "rates", "T", "padding"}, kNumbers | kernels::Bool, extractImagePatches};
}

} // namespace tensorstep::flex
