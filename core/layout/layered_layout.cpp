#include "core/layout/layered_layout.h"

#include "core/layout/ordering.h"
#include "core/layout/placement.h"

#include <cmath>

namespace tensorstep::layout {
namespace {

constexpr double kMinGap = 34;
/// Next to gates, where there are no labels.
constexpr double kStraightGateGap = 2;
constexpr double kBentGateGap = 26;
constexpr double kLabelClearance = 26;
/// A gap grows with the sideways travel of its segments, so that they do not lie flat.
constexpr double kGapPerTravel = 0.11;
constexpr double kMaxTravelGap = 420;
/// The most that a band may be longer than a box that is centred in it.
constexpr double kMostSlack = 300;
/// The share of a box's side that arcs attach to.
constexpr double kPortSpread = 0.72;

void transposeSizes(LayeredGraph& input)
{
    for (LayeredGraph::Vertex& vertex : input.vertices) {
        std::swap(vertex.size.width, vertex.size.height);
    }
    for (LayeredGraph::Label& label : input.labels) {
        std::swap(label.size.width, label.size.height);
    }
}

/// Stacks the layers as bands with empty gaps between them. Arcs run straight through bands and move only in gaps.
class Router {
public:
    Router(const LayeredGraph& input, const Layers& layers, std::vector<double> centres)
        : input_(input), layers_(layers), segments_(layers.segments), centres_(std::move(centres))
    {}

    LayeredLayout run()
    {
        for (const auto& [from, to] : segments_.arcs) {
            startX_.push_back(centres_[from]);
            endX_.push_back(centres_[to]);
        }
        for (int box = 0; box < layers_.boxCount; ++box) {
            spreadPorts(box, segments_.leaving[box], &Arc::to, startX_);
            spreadPorts(box, segments_.entering[box], &Arc::from, endX_);
        }
        fixEnds();
        stackBands();
        for (int box = 0; box < layers_.boxCount; ++box) {
            const auto& [size, axis] = input_.vertices[box];
            result_.boxes.push_back(Rect::around({centres_[box] - axis, middleOf(box)}, size));
        }
        for (int arc = 0; arc < std::ssize(input_.graph.arcs); ++arc) {
            result_.routes.push_back({.points = trace(arc)});
        }
        for (int layer = 0; layer + 1 < layers_.rows.size(); ++layer) {
            placeLabels(layer);
        }
        return std::move(result_);
    }

private:
    struct Band {
        double top = 0;
        double bottom = 0;
    };

    /// A straight segment takes the middle of the side; the others share its halves, in the order of their far ends.
    void spreadPorts(int box, std::span<const int> segments, int Arc::* farEnd, std::vector<double>& ports)
    {
        if (segments.size() < 2) {
            return;
        }
        const auto farX = [&](int segment) { return centres_[segments_.arcs[segment].*farEnd]; };
        sorted_.assign(segments.begin(), segments.end());
        std::ranges::sort(sorted_, {}, [&](int segment) { return std::pair(farX(segment), segment); });
        const double centre = centres_[box];
        const double reach = input_.vertices[box].size.width / 2 * kPortSpread;
        const auto straight = std::ranges::equal_range(sorted_, centre, {}, farX);
        const auto last = static_cast<double>(sorted_.size() - 1);
        const double middle = straight.size() == 1 ? static_cast<double>(straight.begin() - sorted_.begin()) : last / 2;
        for (size_t i = 0; i < sorted_.size(); ++i) {
            if (const double offset = static_cast<double>(i) - middle; offset != 0) {
                ports[sorted_[i]] = centre + reach * offset / (offset < 0 ? middle : last - middle);
            }
        }
    }

    /// The middle of its band, unless a frame makes that far from all that the box is joined to.
    double middleOf(int box) const
    {
        const Band& band = bands_[layers_.rank[box]];
        const double half = input_.vertices[box].size.height / 2;
        if (band.bottom - band.top <= 2 * half + kMostSlack) {
            return (band.top + band.bottom) / 2;
        }
        return segments_.entering[box].empty() ? band.bottom - half : band.top + half;
    }

    void fixEnds()
    {
        for (size_t arc = 0; arc < input_.ends.size(); ++arc) {
            const auto& [start, end] = input_.ends[arc];
            if (start) {
                startX_[layers_.firstSegment[arc]] = centres_[input_.graph.arcs[arc].from] + *start;
            }
            if (end) {
                endX_[layers_.firstSegment[arc + 1] - 1] = centres_[input_.graph.arcs[arc].to] + *end;
            }
        }
    }

    void stackBands()
    {
        std::vector<double> gaps(layers_.rows.size(), kMinGap);
        for (size_t arc = 0; arc < input_.labels.size(); ++arc) {
            double& gap = gaps[layers_.rank[input_.graph.arcs[arc].from]];
            gap = std::max(gap, input_.labels[arc].size.height + kLabelClearance);
        }
        std::vector<double> travel(layers_.rows.size());
        for (size_t segment = 0; segment < segments_.arcs.size(); ++segment) {
            double& farthest = travel[layers_.rank[segments_.arcs[segment].from]];
            farthest = std::max(farthest, std::abs(endX_[segment] - startX_[segment]));
        }
        for (const int gate : input_.gates) {
            const int layer = std::max(0, layers_.rank[gate] - 1);
            gaps[layer] = travel[layer] > 0 ? kBentGateGap : kStraightGateGap;
        }
        std::vector<double> heights(layers_.rows.size());
        for (int box = 0; box < layers_.boxCount; ++box) {
            heights[layers_.rank[box]] = std::max(heights[layers_.rank[box]], input_.vertices[box].size.height);
        }
        double top = 0;
        for (int layer = 0; layer < layers_.rows.size(); ++layer) {
            bands_.push_back({top, top + heights[layer]});
            top += heights[layer] + std::round(gaps[layer] + std::min(travel[layer] * kGapPerTravel, kMaxTravelGap));
        }
    }

    std::vector<Point> trace(int arc) const
    {
        const int first = layers_.firstSegment[arc];
        const int last = layers_.firstSegment[arc + 1] - 1;
        std::vector<Point> points = {{startX_[first], result_.boxes[input_.graph.arcs[arc].from].bottom}};
        const auto add = [&](Point point) {
            if (point != points.back()) {
                points.push_back(point);
            }
        };
        for (int segment = first; segment <= last; ++segment) {
            if (startX_[segment] != endX_[segment]) {
                const int layer = layers_.rank[segments_.arcs[segment].from];
                add({startX_[segment], bands_[layer].bottom});
                add({endX_[segment], bands_[layer + 1].top});
            }
        }
        add({endX_[last], result_.boxes[input_.graph.arcs[arc].to].top});
        return points;
    }

    /// Labels sit in the gap under their source, on the straightest arc of each key, unless another is in the way.
    void placeLabels(int layer)
    {
        const auto travel = [&](int arc) {
            return std::abs(endX_[layers_.firstSegment[arc]] - startX_[layers_.firstSegment[arc]]);
        };
        const auto middleX = [&](int arc) {
            return (endX_[layers_.firstSegment[arc]] + startX_[layers_.firstSegment[arc]]) / 2;
        };
        const auto identity = [&](int arc) { return std::pair(input_.graph.arcs[arc].from, input_.labels[arc].key); };
        sorted_.clear();
        for (const int vertex : layers_.rows[layer]) {
            if (!layers_.isBend(vertex)) {
                std::ranges::copy_if(input_.graph.leaving[vertex], std::back_inserter(sorted_),
                                     [&](int arc) { return input_.labels[arc].size.width > 0; });
            }
        }
        std::ranges::sort(sorted_, {}, [&](int arc) { return std::tuple(identity(arc), travel(arc), arc); });
        sorted_.erase(std::ranges::unique(sorted_, {}, identity).begin(), sorted_.end());
        std::ranges::sort(sorted_, {}, [&](int arc) { return std::pair(middleX(arc), arc); });
        std::optional<double> taken;
        for (const int arc : sorted_) {
            const double half = input_.labels[arc].size.width / 2;
            if (!taken || middleX(arc) - half >= *taken) {
                // A little early, to leave room for the arrowhead.
                const double early = travel(arc) == 0 ? 3 : 0;
                result_.routes[arc].label = {middleX(arc), (bands_[layer].bottom + bands_[layer + 1].top) / 2 - early};
                taken = middleX(arc) + half;
            }
        }
    }

    const LayeredGraph& input_;
    const Layers& layers_;
    const Digraph& segments_;
    std::vector<double> centres_;
    /// Where each segment leaves one band and enters the next.
    std::vector<double> startX_;
    std::vector<double> endX_;
    std::vector<Band> bands_;
    std::vector<int> sorted_;
    LayeredLayout result_;
};

} // namespace

void transpose(LayeredLayout& layout)
{
    for (std::vector<Rect>* rects : {&layout.boxes, &layout.frames}) {
        std::ranges::transform(*rects, rects->begin(), &Rect::transposed);
    }
    for (Route& route : layout.routes) {
        for (Point& point : route.points) {
            std::swap(point.x, point.y);
        }
        if (route.label) {
            std::swap(route.label->x, route.label->y);
        }
    }
}

LayeredLayout layOutLayers(LayeredGraph input, const CancelFlag& cancel, const Progress& progress)
{
    const auto reach = [&](double share) {
        cancel.throwIfRequested();
        if (progress) {
            progress(share);
        }
    };
    if (input.direction == Direction::Right) {
        transposeSizes(input);
    }
    Layers layers(input.graph, input.gates);
    reach(0.3);
    reduceCrossings(layers, input.share, cancel);
    reach(0.6);
    std::vector<Sides> sides;
    sides.reserve(input.vertices.size());
    for (const auto& [size, axis] : input.vertices) {
        sides.push_back({std::ceil(size.width / 2 + axis), std::ceil(size.width / 2 - axis)});
    }
    std::vector<double> centres = placeAcross(layers, sides, cancel);
    reach(0.75);
    LayeredLayout layout = Router(input, layers, std::move(centres)).run();
    if (input.direction == Direction::Right) {
        transpose(layout);
    }
    reach(0.9);
    return layout;
}

} // namespace tensorstep::layout
