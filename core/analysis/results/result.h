#pragma once

// What a model's outputs mean: classes, boxes, keypoints, a mask or a picture.

#include "core/analysis/results/predictions.h"
#include "core/analysis/results/scene.h"

namespace tensorstep {

enum class ResultKind : uint8_t { Classes, Boxes, Keypoints, Mask, Picture, Values };

std::string_view toString(ResultKind kind);

struct Keypoint {
    double x = 0;
    double y = 0;
    std::optional<double> score = {};
    /// Its first number, as a flat index into the result's first tensor.
    int64_t element = 0;
};

/// Something that the model found. Only a result of boxes has a meaningful `box`.
struct Detection {
    Area box = {};
    /// The class; 0 when the model has none.
    int64_t index = 0;
    /// Untrusted text; empty when there is none.
    std::string label = {};
    double score = 0;
    int64_t element = 0;
    std::vector<Keypoint> points = {};
};

struct Mask {
    struct Region {
        int32_t index = 0;
        std::string label;
        /// Of the pixels that lie on the user's picture.
        double share = 0;
    };

    ImageSize size;
    /// One for each pixel, row by row; never negative.
    std::vector<int32_t> classes;
    /// What it covers of the user's picture.
    Area area = {};
    /// Largest first.
    std::vector<Region> regions = {};
};

/// Places are finite, in fractions of the user's picture. Of the contents, only those of its kind are filled.
struct Result {
    ResultKind kind = ResultKind::Values;
    /// The outputs that it is made from.
    std::vector<int> tensors = {};
    /// The name of the layout that they were read in.
    std::string_view layout = {};
    /// Clauses, which may quote untrusted text.
    std::vector<std::string> notes = {};

    /// Classes and values, highest first.
    std::vector<TopValue> top = {};
    /// Boxes, and the figures that keypoints belong to; highest score first.
    std::vector<Detection> detections = {};
    /// Boxes and figures with less are left out. Keypoints with less are kept, but are not to be trusted.
    double leastScore = 0;
    /// For candidates that overlap: of boxes of one class whose intersection over union is higher, one remains.
    std::optional<double> mostOverlap = {};
    /// Whether that one is their mean, weighted by score. Otherwise it is the strongest.
    bool averagesOverlaps = false;
    Mask mask = {};
    Picture picture = {};
};

/// One way to read outputs.
struct ResultLayout {
    /// "mask", "boxes:yolov8"
    std::string_view name;
    std::string_view title;
    /// What the outputs must look like.
    std::string_view needs;
};

/// The choices of "Show as": "auto", then each kind followed by its layouts.
std::span<const ResultLayout> resultLayouts();
/// Null when there is none.
const ResultLayout* resultLayoutNamed(std::string_view name);

/// Anchors at the centres of a grid's cells.
struct AnchorGrid {
    int64_t stride = 1;
    int64_t perCell = 1;

    bool operator==(const AnchorGrid&) const = default;
};

/// From "8x2,16x6", each a stride and the anchors in a cell.
std::vector<AnchorGrid> parseAnchorGrids(std::string_view text);

struct ResultOptions {
    /// A name from `resultLayouts`.
    std::string showAs = "auto";
    /// Nothing for what is usual with the layout.
    std::optional<double> leastScore = {};
    std::optional<double> mostOverlap = {};
    /// Empty for MediaPipe's.
    std::vector<AnchorGrid> anchors = {};
    /// Empty for the model's own.
    std::vector<std::string> labels = {};
    int topCount = 5;

    bool operator==(const ResultOptions&) const = default;
};

struct Results {
    /// In the order of the outputs. Each output that has a value is in one of them.
    std::vector<Result> all;
    /// Why no output can be shown as was asked; else empty.
    std::string refusal = {};

    /// The first that is more than values, or else the first; null when there is none.
    const Result* main() const;
    /// The one that an output is part of, or null.
    const Result* of(int tensor) const;
};

/// `outputs` are the subgraph's, in order. While one has no value, the others are only classes or values.
/// With `like`, they are read in the layouts of those results, however little their numbers look like it.
Results decodeResults(const Model& model, int subgraph, const std::vector<Tensor>& outputs,
                      const std::optional<Scene>& scene, const ResultOptions& options,
                      const CancelFlag& cancel = CancelFlag::never(), const Results* like = nullptr);

} // namespace tensorstep
