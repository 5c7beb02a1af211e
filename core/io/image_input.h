#pragma once

#include "core/io/picture.h"
#include "core/model/model.h"
#include "core/runtime/tensor.h"

#include <optional>

namespace tensorstep {

/// Which axes of a shape are an image's.
struct ImageAxes {
    int height = 0;
    int width = 0;
    /// -1 when a grey image has no such axis.
    int channel = -1;
};

/// Nothing when no image has this shape in this layout.
std::optional<ImageAxes> imageAxesOf(const Shape& shape, ImageLayout layout = ImageLayout::Auto);
/// Whether a tensor looks meant for images: by its type, its rank, and its sides being long or resizable.
bool takesImages(const TensorInfo& info, const Shape& shape);

/// real = pixel × scale + offset for red, green, blue and alpha, with pixels from 0 to 255.
struct PixelMapping {
    std::array<double, 4> scale{1, 1, 1, 1};
    std::array<double, 4> offset{};
    /// "0..1", "the model's metadata (mean 127.5, deviation 127.5)"
    std::string description;
    /// Nothing in the model backs this choice.
    bool isGuess = false;
};

PixelMapping pixelMappingFor(const Model& model, TensorId id, ImageNormalization normalization);

/// The real values of a picture for a tensor of `shape`, as float32. Every image of a batch is the same.
Tensor imageValues(const Model& model, TensorId id, Shape shape, const Picture& picture, const ImageOptions& options,
                   std::vector<std::string>& notices);

/// The reverse, for showing an input: the first image in `real`. Fails when the shape is not an image's.
Picture pictureOf(const Model& model, TensorId id, const Tensor& real, const ImageOptions& options);

} // namespace tensorstep
