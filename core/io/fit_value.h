#pragma once

// Making values that come from outside fit a tensor's shape and type.

#include "core/io/input_source.h"

namespace tensorstep {

/// An array keeps its own shape, unless it only lacks axes of length 1 or is flat.
Tensor fitArrayShape(const Tensor& array, const Shape& shape, const Shape& signature,
                     std::vector<std::string>& notices);
/// Values that have no shape of their own take the tensor's, with one resizable axis adjusted if their count needs it.
Shape shapeForCount(int64_t count, const Shape& shape, const Shape& signature);

/// What the numbers given for a quantized tensor are.
enum class Meaning : uint8_t { Real, Stored };

/// Converts to the tensor's type. Real values are quantized and may clip; any other loss but of precision fails.
PreparedInput fitType(const Model& model, TensorId id, const Tensor& given, Meaning meaning);
/// For measurements such as pixels and samples, which round and clip whether or not the tensor is quantized.
PreparedInput roundToType(const Model& model, TensorId id, const Tensor& real);

} // namespace tensorstep
