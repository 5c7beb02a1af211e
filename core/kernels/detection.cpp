#include "core/kernels/support/custom_options.h"
#include "core/kernels/support/kernel.h"

#include <array>
#include <cmath>
#include <numeric>

namespace tensorstep::kernels {
namespace {

constexpr int64_t kCoordinates = 4;

struct Box {
    float top = 0;
    float left = 0;
    float bottom = 0;
    float right = 0;

    /// From either pair of opposite corners, each as y and x.
    static Box between(std::span<const float> corners)
    {
        return {std::min(corners[0], corners[2]), std::min(corners[1], corners[3]), std::max(corners[0], corners[2]),
                std::max(corners[1], corners[3])};
    }

    float area() const { return std::max(bottom - top, 0.0F) * std::max(right - left, 0.0F); }
};

/// Intersection over union.
float overlap(const Box& a, const Box& b)
{
    if (a.area() <= 0 || b.area() <= 0) {
        return 0;
    }
    const Box shared{std::max(a.top, b.top), std::max(a.left, b.left), std::min(a.bottom, b.bottom),
                     std::min(a.right, b.right)};
    return shared.area() / (a.area() + b.area() - shared.area());
}

struct Candidate {
    int64_t box = 0;
    float score = 0;
    int64_t label = 0;
    /// How many of the chosen boxes `score` already accounts for.
    size_t compared = 0;
};

struct SuppressionRule {
    float overlapLimit = 0;
    float scoreFloor = 0;
    /// Above zero, overlaps under the limit lower a score along a Gaussian.
    float sigma = 0;

    /// The candidate's score beside the boxes chosen since it was last seen; nothing when one of them rules it out.
    std::optional<float> rescore(const Candidate& candidate, std::span<const Candidate> chosen,
                                 std::span<const float> corners) const
    {
        const auto boxAt = [&](int64_t box) { return Box::between(corners.subspan(box * kCoordinates)); };
        float score = candidate.score;
        for (size_t i = chosen.size(); i > candidate.compared && score > scoreFloor; --i) {
            const float shared = overlap(boxAt(candidate.box), boxAt(chosen[i - 1].box));
            if (shared >= overlapLimit) {
                return std::nullopt;
            }
            score *= sigma > 0 ? std::exp(-0.5F / sigma * shared * shared) : 1;
        }
        return score > scoreFloor ? std::optional(score) : std::nullopt;
    }
};

/// As in the stock runtime, a heap decides between equal scores, and a chosen box competes again until it suppresses
/// itself, which a box without area never does.
std::vector<Candidate> suppressSoftly(const Node& node, const SuppressionRule& rule, size_t most)
{
    std::vector<Candidate> heap;
    const auto push = [&](const Candidate& candidate) {
        heap.push_back(candidate);
        std::ranges::push_heap(heap, {}, &Candidate::score);
    };
    const std::span<const float> scores = node.in<float>(1);
    for (int64_t box = 0; box < std::ssize(scores); ++box) {
        if (scores[box] > rule.scoreFloor) {
            push({box, scores[box]});
        }
    }
    most = std::min(most, heap.size());
    std::vector<Candidate> chosen;
    while (chosen.size() < most && !heap.empty()) {
        node.pollCancel();
        std::ranges::pop_heap(heap, {}, &Candidate::score);
        const Candidate best = heap.back();
        heap.pop_back();
        if (const std::optional<float> score = rule.rescore(best, chosen, node.in<float>(0))) {
            push({.box = best.box, .score = *score, .compared = chosen.size()});
            if (*score == best.score) {
                chosen.push_back(best);
            }
        }
    }
    return chosen;
}

/// The V5 form has a sigma as its last input, and the scores as its middle output.
void nonMaxSuppression(Node& node)
{
    node.requireRank(1, 1);
    node.requireShape(0, {node.input(1).count(), kCoordinates});
    for (int position = 2; position < node.inputCount(); ++position) {
        node.requireRank(position, 0);
    }
    const bool soft = node.code().op == Op::NonMaxSuppressionV5;
    const int64_t most = node.in<int32_t>(2)[0];
    const SuppressionRule rule{node.in<float>(3)[0], node.in<float>(4)[0], soft ? node.in<float>(5)[0] : 0};
    node.requireElement(most >= 0, 2, 0, "is {}, expected 0 or more boxes", most);
    node.requireElement(!(rule.sigma < 0), 5, 0, "is {}, expected a sigma of 0 or more", rule.sigma);

    const std::vector<Candidate> chosen = suppressSoftly(node, rule, most);
    std::ranges::transform(chosen, node.out<int32_t>(0, {most}).begin(), &Candidate::box);
    if (soft) {
        std::ranges::transform(chosen, node.out<float>(1, {most}).begin(), &Candidate::score);
    }
    node.out<int32_t>(node.outputCount() - 1, {})[0] = static_cast<int32_t>(chosen.size());
}

std::vector<float> realOperand(const Node& node, int position)
{
    if (node.input(position).type() == DataType::Float32) {
        return {node.in<float>(position).begin(), node.in<float>(position).end()};
    }
    const Quantization& quantization = node.inputInfo(position).quantization;
    std::vector<float> values(node.input(position).count());
    std::ranges::transform(node.in<uint8_t>(position), values.begin(), [&](uint8_t stored) {
        return static_cast<float>(stored - quantization.zeroPoint()) * quantization.scale();
    });
    return values;
}

/// Input 0 holds each box's offset and logarithmic size relative to its anchor, which is y, x, height and width.
std::vector<Box> decodeBoxes(const Node& node, const Options& options)
{
    node.requireRank(0, 3);
    const Shape& shape = node.input(0).shape();
    node.requireInput(shape[0] == 1 && shape[2] >= kCoordinates, 0, "has shape {}, expected [1, boxes, 4 or more]",
                      shape);
    node.requireShape(2, {shape[1], kCoordinates});
    const std::vector<float> encodings = realOperand(node, 0);
    const std::vector<float> anchors = realOperand(node, 2);
    const std::array<double, kCoordinates> scales{options.real("y_scale"), options.real("x_scale"),
                                                  options.real("h_scale"), options.real("w_scale")};
    std::vector<Box> boxes(shape[1]);
    for (int64_t box = 0; box < shape[1]; ++box) {
        const float* encoding = &encodings[box * shape[2]];
        const float* anchor = &anchors[box * kCoordinates];
        const auto edges = [&](int axis) {
            const int size = axis + 2;
            const auto centre = static_cast<float>(encoding[axis] / scales[axis] * anchor[size] + anchor[axis]);
            const auto half = static_cast<float>(std::exp(encoding[size] / scales[size]) / 2 * anchor[size]);
            node.requireElement(!(half < 0), 2, box * kCoordinates + size, "is {}, expected a size of 0 or more",
                                anchor[size]);
            return std::pair(centre - half, centre + half);
        };
        std::tie(boxes[box].top, boxes[box].bottom) = edges(0);
        std::tie(boxes[box].left, boxes[box].right) = edges(1);
    }
    return boxes;
}

/// The last step of a single-shot detector: decodes the boxes and keeps the best that do not overlap.
class DetectionPostProcess {
public:
    explicit DetectionPostProcess(Node& node)
        : node_(node),
          options_(customOptionsOf(node)),
          boxes_(decodeBoxes(node, options_)),
          scores_(realOperand(node, 1)),
          classes_(options_.integer("num_classes")),
          most_(options_.integer("max_detections")),
          labelsPerBox_(options_.integer("max_classes_per_detection")),
          overlapLimit_(options_.real("nms_iou_threshold")),
          scoreFloor_(options_.real("nms_score_threshold"))
    {
        require(classes_ > 0, "its num_classes is {}, expected at least 1", classes_);
        require(most_ >= 0, "its max_detections is {}, expected 0 or more", most_);
        require(labelsPerBox_ > 0, "its max_classes_per_detection is {}, expected at least 1", labelsPerBox_);
        require(overlapLimit_ > 0 && overlapLimit_ <= 1, "its nms_iou_threshold is {}, expected above 0 and up to 1",
                overlapLimit_);
        node.requireRank(1, 3);
        columns_ = node.input(1).shape()[2];
        node.requireShape(1, {1, std::ssize(boxes_), columns_ - 1 == classes_ ? columns_ : classes_});
    }

    void run()
    {
        const int64_t slots = checkedProduct(most_, labelsPerBox_);
        outBoxes_ = node_.out<float>(0, {1, slots, kCoordinates});
        outLabels_ = node_.out<float>(1, {1, slots});
        outScores_ = node_.out<float>(2, {1, slots});
        const size_t count = options_.flag("use_regular_nms") ? suppressEachClass() : suppressAcrossClasses();
        node_.out<float>(3, {1})[0] = static_cast<float>(count);
    }

private:
    /// A background column, if there is one, comes first.
    float scoreOf(int64_t box, int64_t label) const { return scores_[(box + 1) * columns_ - classes_ + label]; }

    static void sortBestFirst(std::vector<Candidate>& candidates)
    {
        std::ranges::stable_sort(candidates, std::greater(), &Candidate::score);
    }

    std::vector<Candidate> suppress(std::vector<Candidate> candidates, int64_t most) const
    {
        std::erase_if(candidates, [&](const Candidate& candidate) { return !(candidate.score >= scoreFloor_); });
        sortBestFirst(candidates);
        std::vector<Candidate> kept;
        for (const Candidate& candidate : candidates) {
            node_.pollCancel();
            const auto covers = [&](const Candidate& better) {
                return overlap(boxes_[better.box], boxes_[candidate.box]) > overlapLimit_;
            };
            if (std::ssize(kept) < most && std::ranges::none_of(kept, covers)) {
                kept.push_back(candidate);
            }
        }
        return kept;
    }

    /// Highest score first, with NaN last.
    std::vector<int64_t> bestLabels(int64_t box) const
    {
        std::vector<int64_t> labels(classes_);
        std::iota(labels.begin(), labels.end(), 0);
        const int64_t count = std::min(labelsPerBox_, classes_);
        const auto rank = [&](int64_t label) { return std::fmax(scoreOf(box, label), -INFINITY); };
        // The stock runtime's order of equal scores is this function's; std::ranges::partial_sort has another.
        std::partial_sort(labels.begin(), labels.begin() + count, labels.end(),
                          [&](int64_t a, int64_t b) { return rank(a) > rank(b); });
        labels.resize(count);
        return labels;
    }

    void write(int64_t slot, int64_t box, int64_t label)
    {
        const Box& edges = boxes_[box];
        std::ranges::copy(std::array{edges.top, edges.left, edges.bottom, edges.right},
                          &outBoxes_[slot * kCoordinates]);
        outLabels_[slot] = static_cast<float>(label);
        outScores_[slot] = scoreOf(box, label);
    }

    size_t suppressAcrossClasses()
    {
        std::vector<Candidate> candidates(boxes_.size());
        for (int64_t box = 0; box < std::ssize(boxes_); ++box) {
            candidates[box] = {box, scoreOf(box, bestLabels(box)[0])};
        }
        const std::vector<Candidate> kept = suppress(std::move(candidates), most_);
        for (int64_t i = 0; i < std::ssize(kept); ++i) {
            int64_t slot = i * labelsPerBox_;
            for (const int64_t label : bestLabels(kept[i].box)) {
                write(slot++, kept[i].box, label);
            }
        }
        return kept.size();
    }

    size_t suppressEachClass()
    {
        constexpr int64_t kDefaultPerClass = 100;
        const int64_t perClass = options_.integer("detections_per_class", kDefaultPerClass);
        require(perClass > 0, "its detections_per_class is {}, expected at least 1", perClass);
        std::vector<Candidate> kept;
        for (int64_t label = 0; label < classes_ && !boxes_.empty(); ++label) {
            std::vector<Candidate> candidates(boxes_.size());
            for (int64_t box = 0; box < std::ssize(boxes_); ++box) {
                candidates[box] = {box, scoreOf(box, label), label};
            }
            std::ranges::copy(suppress(std::move(candidates), std::min(perClass, most_)), std::back_inserter(kept));
        }
        sortBestFirst(kept);
        kept.resize(std::min(std::ssize(kept), most_));
        for (int64_t slot = 0; slot < std::ssize(kept); ++slot) {
            write(slot, kept[slot].box, kept[slot].label);
        }
        return kept.size();
    }

    Node& node_;
    Options options_;
    std::vector<Box> boxes_;
    std::vector<float> scores_;
    int64_t classes_;
    int64_t most_;
    int64_t labelsPerBox_;
    float overlapLimit_;
    float scoreFloor_;
    int64_t columns_ = 0;
    std::span<float> outBoxes_;
    std::span<float> outLabels_;
    std::span<float> outScores_;
};

void detectionPostProcess(Node& node)
{
    DetectionPostProcess(node).run();
}

} // namespace

void addDetection(Registry& registry)
{
    registry.add(Op::NonMaxSuppressionV4, {5, 2}, {{{F32, F32, I32, F32, F32}, I32, nonMaxSuppression}});
    registry.add(Op::NonMaxSuppressionV5, {6, 3}, {{{F32, F32, I32, F32, F32, F32}, I32, nonMaxSuppression}});
    registry.addCustom(
        "TFLite_Detection_PostProcess", {3, 4},
        {{{F32, F32 | U8, F32}, F32, detectionPostProcess}, {{U8, F32 | U8, U8}, F32, detectionPostProcess}});
}

} // namespace tensorstep::kernels
