#include "core/layout/nested_layout.h"

#include <array>
#include <cmath>
#include <map>
#include <utility>

namespace tensorstep::layout {
namespace {

constexpr double kFramePadding = 14;

class Nest {
public:
    Nest(const DisplayGraph& graph, const NestedSizes& sizes, Direction direction)
        : graph_(graph), sizes_(sizes), direction_(direction), levels_(graph.frames.size() + 1)
    {
        for (int member = 0; member < boxCount() + frameCount(); ++member) {
            vertexOf_.push_back(addVertex(parentOf(member), member < boxCount() ? sizes.boxes[member] : Size{}));
        }
        for (int wire = 0; wire < std::ssize(graph.wires.arcs); ++wire) {
            firstPiece_.push_back(pieces_.size());
            addWire(wire);
        }
        firstPiece_.push_back(pieces_.size());
    }

    void layOut(const CancelFlag& cancel, const Progress& progress)
    {
        double done = 0;
        for (int frame = frameCount() - 1; frame >= -1; --frame) {
            Level& inner = level(frame);
            const double share = static_cast<double>(inner.input.vertices.size()) / std::max(1, vertexCount_);
            inner.input.graph = Digraph(inner.input.vertices.size(), std::move(inner.arcs));
            inner.input.labels = inner.labels;
            inner.input.direction = direction_;
            inner.input.share = share;
            for (const auto& [start, end] : inner.crossings) {
                inner.input.ends.push_back({offsetOf(start), offsetOf(end)});
            }
            inner.layout = layOutLayers(std::exchange(inner.input, {}), cancel, [&](double part) {
                if (progress) {
                    progress(done + part * share);
                }
            });
            done += share;
            if (frame >= 0) {
                enclose(frame);
            }
        }
    }

    LayeredLayout assemble()
    {
        LayeredLayout all;
        const auto rectOf = [this](int member) {
            const Level& around = level(parentOf(member));
            return around.layout.boxes[vertexOf_[member]].moved(around.shift);
        };
        for (int frame = 0; frame < frameCount(); ++frame) {
            const Rect& rect = all.frames.emplace_back(rectOf(boxCount() + frame));
            level(frame).shift = {rect.left - level(frame).bounds.left, rect.top - level(frame).bounds.top};
        }
        for (int box = 0; box < boxCount(); ++box) {
            all.boxes.push_back(rectOf(box));
        }
        all.routes.resize(graph_.wires.arcs.size());
        for (size_t wire = 0; wire < all.routes.size(); ++wire) {
            for (size_t piece = firstPiece_[wire]; piece < firstPiece_[wire + 1]; ++piece) {
                Level& around = level(pieces_[piece].frame);
                Route& part = around.layout.routes[pieces_[piece].index];
                for (const Point point : part.points) {
                    all.routes[wire].points.push_back(point.moved(around.shift));
                }
                // Wires that share the piece need one label.
                if (const std::optional<Point> label = std::exchange(part.label, std::nullopt)) {
                    all.routes[wire].label = label->moved(around.shift);
                }
            }
        }
        return all;
    }

private:
    /// A vertex or an arc of a frame's own graph.
    struct Local {
        int frame = -1;
        int index = -1;
    };

    /// One end of a piece: a vertex, and if that is a frame, the gate inside it.
    struct End {
        int vertex = 0;
        Local gate;
    };

    /// What is directly inside one frame, or outside all.
    struct Level {
        LayeredGraph input;
        std::vector<Arc> arcs;
        std::vector<LayeredGraph::Label> labels;
        /// For each arc, the gates at its ends. Empty when there are no frames.
        std::vector<std::pair<Local, Local>> crossings;
        std::vector<int> entrances;
        int lastExit = -1;
        LayeredLayout layout;
        Rect bounds;
        double axis = 0;
        /// From its own coordinates to those of the whole.
        Point shift;
    };

    // A *member* is a box or, numbered after them, a frame.
    int boxCount() const { return static_cast<int>(graph_.boxes.size()); }
    int frameCount() const { return static_cast<int>(graph_.frames.size()); }
    int parentOf(int member) const
    {
        return member < boxCount() ? graph_.boxes[member].frame : graph_.frames[member - boxCount()].parent;
    }
    Level& level(int frame) { return levels_[frame + 1]; }
    double across(const Rect& rect) const { return direction_ == Direction::Down ? rect.centre().x : rect.centre().y; }

    int addVertex(int frame, Size size)
    {
        ++vertexCount_;
        level(frame).input.vertices.push_back({size});
        return static_cast<int>(level(frame).input.vertices.size()) - 1;
    }

    int gateOf(int frame, int wire, bool isEntrance)
    {
        const auto [found, isNew] =
            gates_.try_emplace({frame, graph_.wires.arcs[wire].from, graph_.tensorOfWire[wire]});
        if (isNew) {
            found->second = addVertex(frame, {});
            level(frame).input.gates.push_back(found->second);
            if (isEntrance) {
                level(frame).entrances.push_back(found->second);
            } else {
                level(frame).lastExit = found->second;
            }
        }
        return found->second;
    }

    Local addArc(int frame, End from, End to, const LayeredGraph::Label& label)
    {
        Level& around = level(frame);
        around.arcs.push_back({from.vertex, to.vertex});
        around.labels.push_back(label);
        if (frameCount() > 0) {
            around.crossings.emplace_back(from.gate, to.gate);
        }
        return {frame, static_cast<int>(around.arcs.size()) - 1};
    }

    void addWire(int wire)
    {
        const Arc ends = graph_.wires.arcs[wire];
        const int common = graph_.frameAround(ends.from, ends.to);
        End start{vertexOf_[ends.from]};
        End end{vertexOf_[ends.to]};
        if (parentOf(ends.from) == parentOf(ends.to)) {
            pieces_.push_back(addArc(common, start, end, sizes_.labels[wire]));
            return;
        }
        const auto addPiece = [&](int frame, End from, End to, const LayeredGraph::Label& label) {
            const auto [found, isNew] = shared_.try_emplace({frame, to.vertex, ends.from, graph_.tensorOfWire[wire]});
            if (isNew) {
                found->second = addArc(frame, from, to, label);
            }
            pieces_.push_back(found->second);
        };
        for (int frame = parentOf(ends.from); frame != common; frame = graph_.frames[frame].parent) {
            const int exit = gateOf(frame, wire, false);
            addPiece(frame, start, {exit}, {});
            start = {vertexOf_[boxCount() + frame], {frame, exit}};
        }
        const auto inward = std::ssize(pieces_);
        for (int frame = parentOf(ends.to); frame != common; frame = graph_.frames[frame].parent) {
            const int entrance = gateOf(frame, wire, true);
            addPiece(frame, {entrance}, end, {});
            end = {vertexOf_[boxCount() + frame], {frame, entrance}};
        }
        addPiece(common, start, end, sizes_.labels[wire]);
        std::reverse(pieces_.begin() + inward, pieces_.end());
    }

    std::optional<double> offsetOf(Local gate)
    {
        if (gate.index < 0) {
            return std::nullopt;
        }
        return across(level(gate.frame).layout.boxes[gate.index]) - level(gate.frame).axis;
    }

    /// Gives a frame that is laid out its size, as a vertex of the next.
    void enclose(int frame)
    {
        Level& inner = level(frame);
        Rect bounds = inner.layout.boxes.front();
        for (const Rect& box : inner.layout.boxes) {
            bounds = bounds.united(box);
        }
        for (const Route& route : inner.layout.routes) {
            for (const Point point : route.points) {
                bounds = bounds.united(Rect::around(point));
            }
        }
        for (size_t arc = 0; arc < inner.labels.size(); ++arc) {
            if (const std::optional<Point>& label = inner.layout.routes[arc].label) {
                bounds = bounds.united(Rect::around(*label, inner.labels[arc].size));
            }
        }
        bounds = bounds.grown(kFramePadding);
        bounds.top -= kTabHeight - kFramePadding / 2;
        if (direction_ == Direction::Down) {
            for (const int entrance : inner.entrances) {
                bounds.left = std::min(bounds.left, inner.layout.boxes[entrance].left - sizes_.tabWidths[frame]);
            }
        }
        bounds.right = std::max(bounds.right, bounds.left + sizes_.tabWidths[frame]);
        // Even sizes keep borders on whole pixels.
        const auto even = [](double from, double to) { return 2 * std::ceil((to - std::floor(from)) / 2); };
        const Size size{even(bounds.left, bounds.right), even(bounds.top, bounds.bottom)};
        inner.bounds = Rect{0, 0, size.width, size.height}.moved({std::floor(bounds.left), std::floor(bounds.top)});

        const int main = inner.lastExit >= 0 || inner.entrances.empty() ? inner.lastExit : inner.entrances.front();
        inner.axis = across(main >= 0 ? inner.layout.boxes[main] : inner.bounds);
        const int member = boxCount() + frame;
        level(parentOf(member)).input.vertices[vertexOf_[member]] = {size, inner.axis - across(inner.bounds)};
    }

    const DisplayGraph& graph_;
    const NestedSizes& sizes_;
    Direction direction_;
    std::vector<Level> levels_;
    std::vector<int> vertexOf_;
    int vertexCount_ = 0;
    /// By frame, source box and tensor.
    std::map<std::array<int, 3>, int> gates_;
    /// By frame, the vertex that it leads to, source box and tensor.
    std::map<std::array<int, 4>, Local> shared_;
    std::vector<Local> pieces_;
    std::vector<size_t> firstPiece_;
};

} // namespace

LayeredLayout layOutNested(const DisplayGraph& graph, const NestedSizes& sizes, Direction direction,
                           const CancelFlag& cancel, const Progress& progress)
{
    Nest nest(graph, sizes, direction);
    nest.layOut(cancel, progress);
    return nest.assemble();
}

} // namespace tensorstep::layout
