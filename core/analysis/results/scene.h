#pragma once

// What a vision model found in its input: boxes and masks, recognised by the outputs' shapes and values.

#include "core/model/model.h"
#include "core/runtime/tensor.h"

#include <optional>
#include <vector>

namespace tensorstep {

struct ImageSize {
    int64_t width = 0;
    int64_t height = 0;
};

struct Detection {
    /// Shares of the input image's width and height; always finite.
    double left = 0;
    double top = 0;
    double right = 0;
    double bottom = 0;
    /// -1 when the model gives no classes.
    int64_t classIndex = -1;
    double score = 0;
    /// Its position in the outputs.
    int64_t slot = 0;
};

struct Detections {
    /// Highest score first.
    std::vector<Detection> boxes;
    /// Tensor indices; `classTensor` is -1 when there is none.
    int boxTensor = 0;
    int scoreTensor = 0;
    int classTensor = -1;
};

/// Finds decoded boxes [1, N, 4] with scores [1, N], and perhaps classes [1, N] and a count, in any order.
/// `outputs` are the subgraph's, in order; nothing is found while one has no value.
std::optional<Detections> findDetections(const Model& model, int subgraph, const std::vector<Tensor>& outputs,
                                         ImageSize input);

struct Mask {
    ImageSize size;
    /// One for each pixel, row by row; never negative.
    std::vector<int32_t> classes;
};

/// Reads an output with the input image's proportions as class numbers, as scores for each class, or as one
/// foreground probability or logit.
std::optional<Mask> findMask(const Model& model, TensorId id, const Tensor& value, ImageSize input);

} // namespace tensorstep
