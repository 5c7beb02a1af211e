#pragma once

#include "core/analysis/statistics/statistics.h"
#include "ui/framework/session/value_source.h"
#include "ui/framework/tensor_display/photograph.h"

namespace tensorstep::ui {

/// What a tensor is to its model, which decides how it looks by default.
enum class TensorRole : uint8_t { Computed, Input, Constant };
TensorRole roleOf(const Model& model, TensorId id);

/// A tensor's value with what the views need to draw any part of it at once. Immutable.
struct ShownTensor : TensorValue {
    /// Reads a sample of the value, so it belongs in a Job.
    static std::shared_ptr<const ShownTensor> load(const ValueSource& source, TensorId id, const CancelFlag& cancel);

    const TensorInfo& info() const { return model->at(id); }
    /// Whether the bytes that the file stores are still the value.
    bool isAsInFile() const { return info().isConstant() && !edited; }
    bool contains(std::optional<int64_t> element) const { return value && element && *element < value.count(); }
    /// Whether a stored number lies at an end of its range at which values do not pile up by design.
    bool isClipped(double stored) const { return stored == clippedLow || stored == clippedHigh; }
    int64_t clippedCount(const Statistics& statistics) const;

    /// "t7 · int8 1×4 · edited · name"
    QString title() const;
    /// "[0, 3] = 0.25 (stored 17)"
    QString describeElement(int64_t element) const;

    ModelPtr model;
    TensorRole role = TensorRole::Computed;
    std::optional<Photograph> photograph;
    RealNumbers numbers;
    /// Exact unless the tensor is large.
    Statistics estimate;
    /// For a sparse constant that is as in the file, the element that each stored value is.
    std::optional<std::vector<int64_t>> sparsePositions;
    std::optional<double> clippedLow;
    std::optional<double> clippedHigh;
};

using ShownTensorPtr = std::shared_ptr<const ShownTensor>;

/// "[0, 3]"
QString coordinatesText(const Shape& shape, int64_t element);
/// "t7", or "s2_t7" outside the first subgraph: for file names and keys.
QString fileStem(TensorId id);

} // namespace tensorstep::ui
