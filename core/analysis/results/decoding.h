#pragma once

// What the decoders share. Each reads one output, with any others that belong to it, and gives nothing when they do not
// fit. Its places are fractions of the model's input, and it gives every candidate: `decodeResults` does the rest.

#include "core/analysis/results/result.h"

namespace tensorstep::decoders {

/// Rows of numbers inside a tensor.
struct Rows {
    std::span<const float> numbers;
    int64_t count = 0;
    int64_t width = 0;
    int64_t rowStep = 0;
    int64_t columnStep = 1;
    int64_t offset = 0;

    static Rows of(std::span<const float> numbers, int64_t width)
    {
        return {numbers, std::ssize(numbers) / width, width, width};
    }
    Rows transposed() const { return {numbers, width, count, columnStep, rowStep, offset}; }
    Rows columns(int64_t first, int64_t howMany) const
    {
        return {numbers, count, howMany, rowStep, columnStep, elementOf(0, first)};
    }

    int64_t elementOf(int64_t row, int64_t column) const { return offset + row * rowStep + column * columnStep; }
    double at(int64_t row, int64_t column) const { return numbers[elementOf(row, column)]; }
    int64_t highestColumn(int64_t row) const;
    double highestIn(int64_t row) const { return at(row, highestColumn(row)); }
    /// The lowest and the highest of the finite numbers.
    std::pair<double, double> range() const;
    /// Whether those are from 0 to 1, but for rounding.
    bool areScores() const;
    /// Whether places are too large to be fractions, which may overhang the picture a little.
    bool arePixels() const;

    /// The share of the rows, from 0 to 1, for whose number `holds` is true.
    template <class Predicate>
    double shareWhere(const Predicate& holds) const
    {
        int64_t found = 0;
        for (int64_t row = 0; row < count; ++row) {
            found += holds(row) ? 1 : 0;
        }
        return static_cast<double>(found) / static_cast<double>(count);
    }
};

/// An output that holds numbers, and at least one.
class Output {
public:
    Output(const Model& model, TensorId id, Tensor value) : model_(&model), id_(id), value_(std::move(value)) {}

    TensorId id() const { return id_; }
    const Tensor& value() const { return value_; }
    const Shape& shape() const { return value_.shape(); }
    /// Real values, made when first asked for.
    std::span<const float> numbers() const;
    /// Of an output shaped [1, rows, columns] or [rows, columns].
    std::optional<Rows> rows() const;

private:
    const Model* model_;
    TensorId id_;
    Tensor value_;
    mutable Tensor real_;
};

/// How much the user has said, and so how little the numbers need to show.
enum class Given : uint8_t { Nothing, Kind, Layout };

struct Decoding {
    const Model* model = nullptr;
    const ResultOptions* options = nullptr;
    std::vector<Output> outputs = {};
    /// Nothing for a model that takes no picture.
    std::optional<ImageSize> input = {};
    Given given = Given::Nothing;

    bool guesses() const { return given == Given::Nothing; }
    /// What places are divided by to become fractions.
    ImageSize unitOf(bool inPixels) const { return inPixels ? input.value_or(ImageSize()) : ImageSize(); }

    /// The first other output whose shape `fits`, or null.
    template <class Predicate>
    const Output* besides(const Output& output, const Predicate& fits) const
    {
        const auto found = std::ranges::find_if(
            outputs, [&](const Output& other) { return &other != &output && fits(other.shape()); });
        return found != outputs.end() ? &*found : nullptr;
    }
};

struct Cell {
    /// Of its top left corner, in pixels.
    double x = 0;
    double y = 0;
    double side = 1;
};

int64_t anchorCount(const std::vector<AnchorGrid>& grids, ImageSize input);
/// By anchor.
std::vector<Cell> cellsOf(const std::vector<AnchorGrid>& grids, ImageSize input);

Area areaBetween(double left, double top, double right, double bottom, ImageSize unit);
Area areaAround(double x, double y, double width, double height, ImageSize unit);
Keypoint pointAt(double x, double y, ImageSize unit, std::optional<double> score, int64_t element);
double logistic(double logit);
/// A class number that was kept in a float.
int32_t classNumber(double value);

using Decoder = std::optional<Result>(const Decoding&, const Output&);

/// boxes.cpp
Decoder boxList, boxRows, anchoredBoxes;
/// yolo.cpp
Decoder yoloV5, yoloV8, yoloX;
/// keypoints.cpp
Decoder pointsYxs, pointsXys, pointsXy, pointsXyz, heatmaps;
/// maps.cpp
Decoder mask, picture;

} // namespace tensorstep::decoders
