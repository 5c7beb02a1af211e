#include "ui/framework/tensor_display/photograph.h"

#include "ui/framework/tensor_display/input_preview.h"
#include "ui/framework/tensor_display/slice.h"

namespace tensorstep::ui {

std::optional<Photograph> Photograph::of(const Snapshot& snapshot, TensorId id, const Tensor& value)
{
    constexpr int64_t kMostElements = int64_t{64} << 20;
    const Model& model = *snapshot.model;
    if (id.subgraph != snapshot.entry || std::ranges::count(model.subgraphs[id.subgraph].inputs, id.tensor) == 0 ||
        value.count() > kMostElements) {
        return std::nullopt;
    }
    const InputSources& sources = snapshot.loaded->at(snapshot.invocation).inputs;
    const ImageOptions options = sources.contains(id.tensor) ? sources.at(id.tensor).image : ImageOptions();
    const Shape& shape = value.shape();
    const std::optional<ImageAxes> axes = imageAxesOf(shape, options.layout);
    if (!axes || value.count() == 0 ||
        value.count() != shape[axes->height] * shape[axes->width] * (axes->channel < 0 ? 1 : shape[axes->channel])) {
        return std::nullopt;
    }
    const Photograph photograph{inputImage(model, id, value, options), *axes, strideOf(shape, axes->height),
                                strideOf(shape, axes->width)};
    return photograph.image.isNull() ? std::nullopt : std::optional(photograph);
}

QRgb Photograph::colourAt(int64_t element) const
{
    return image.pixel(static_cast<int>(element / columnStride % image.width()),
                       static_cast<int>(element / rowStride % image.height()));
}

} // namespace tensorstep::ui
