#pragma once

#include "core/model/model.h"

namespace tensorstep::app {

struct TensorPrintOptions {
    bool bytes = false;
    bool dequantize = false;
    /// The most values, and the most bytes, in the text form.
    int64_t limit = 0;
};

/// Both print a constant, and hold only a piece of a dense one in memory at a time.
void printTensorText(const Model& model, TensorId id, const TensorPrintOptions& options);
void printTensorJson(const Model& model, TensorId id, const TensorPrintOptions& options);

} // namespace tensorstep::app
