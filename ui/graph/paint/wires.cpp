#include "ui/graph/paint/scene_painter.h"

#include "ui/framework/widgets/text.h"

#include <cmath>
#include <unordered_set>

namespace tensorstep::ui {
namespace {

using layout::Point;
using layout::Rect;
using Entries = std::vector<layout::SpatialIndex::Entry>;

constexpr double kArrowLength = 6.5;
constexpr double kArrowHalfWidth = 3.4;
/// Curves that add up to more pixels than this are too slow to smooth.
constexpr double kSmoothPixels = 40'000;
/// Qt is very slow to clip a stroke that is much longer than this.
constexpr double kLongestStrokePixels = 8'000;
constexpr size_t kCrowd = 1000;

bool isSelected(const PaintContext& context, int wire)
{
    return context.scene.graph.tensorOfWire[wire] == context.decoration.selectedTensor;
}

bool isFaded(const PaintContext& context, int wire)
{
    const auto [from, to] = context.scene.graph.wires.arcs[wire];
    const std::vector<layout::Kinship>& kin = context.decoration.lineage;
    return context.decoration.fades(from) || context.decoration.fades(to) ||
           (!kin.empty() && kin[from] == layout::Kinship::Ancestor && kin[to] == layout::Kinship::Descendant);
}

Ink inkOf(const PaintContext& context, int wire)
{
    const Theme& theme = context.theme;
    const Decoration& decoration = context.decoration;
    const auto [from, to] = context.scene.graph.wires.arcs[wire];
    if (isSelected(context, wire)) {
        return {.line = theme.accent, .width = 2.4};
    }
    if (isFaded(context, wire)) {
        return {.line = mix(theme.canvas, theme.mutedText, 0.2)};
    }
    if (!decoration.lineage.empty()) {
        return {.line = decoration.lineage[from] == layout::Kinship::Ancestor ? theme.series[1] : theme.accent,
                .width = 1.7};
    }
    if (from == decoration.selectedNodeBox() || to == decoration.selectedNodeBox()) {
        return {.line = theme.accent, .width = 1.5};
    }
    const TensorId tensor{context.scene.options.subgraph, context.scene.graph.tensorOfWire[wire]};
    const bool waits = decoration.hasStepped() && !decoration.snapshot->execution.slot(tensor).isWritten();
    return {.line = mix(theme.canvas, theme.mutedText, waits ? 0.5 : 0.9), .width = waits ? 1.0 : 1.2};
}

/// Returns nothing for a line that misses `area`.
std::optional<QLineF> clipped(Point from, Point to, const Rect& area)
{
    if (!Rect::around(from).united(Rect::around(to)).meets(area)) {
        return std::nullopt;
    }
    double enter = 0;
    double leave = 1;
    const auto limit = [&](double start, double step, double low, double high) {
        if (step != 0) {
            enter = std::max(enter, ((step > 0 ? low : high) - start) / step);
            leave = std::min(leave, ((step > 0 ? high : low) - start) / step);
        }
    };
    limit(from.x, to.x - from.x, area.left, area.right);
    limit(from.y, to.y - from.y, area.top, area.bottom);
    if (enter > leave) {
        return std::nullopt;
    }
    const QLineF whole(toQt(from), toQt(to));
    return QLineF(whole.pointAt(enter), whole.pointAt(leave));
}

/// Collects the visible pieces of wires, leaving out any that would fall on the pixels of an earlier one.
class Hairlines {
public:
    Hairlines(const PaintContext& context, bool isCrowded) : context_(context), isCrowded_(isCrowded) {}

    void add(const layout::SpatialIndex::Entry& wire)
    {
        const layout::Route& route = context_.scene.routes[wire.item];
        const bool isThin = std::min(wire.bounds.width(), wire.bounds.height()) * context_.scale < 6;
        if (!isThin) {
            layout::flatten(route, context_.scene.options.direction, flattened_);
        }
        const std::vector<Point>& points = isThin ? route.points : flattened_;
        for (size_t i = 1; i < points.size(); ++i) {
            const std::optional<QLineF> line = clipped(points[i - 1], points[i], context_.area);
            if (line && taken_.insert(placeOf(*line)).second) {
                lines_.push_back(*line);
            }
        }
    }

    void paint(const QColor& colour) const { context_.surface.hairlines(lines_, colour); }

private:
    /// The cells of both ends. In a crowd, lines that lie side by side count as one even if their ends are apart.
    uint64_t placeOf(const QLineF& line) const
    {
        const auto cellSize = [&](double along, double across) {
            const bool isLong = std::abs(along) * context_.scale > 128 && std::abs(along) > 8 * std::abs(across);
            return (isCrowded_ && isLong ? 256 : 2) / context_.scale;
        };
        const double width = cellSize(line.dx(), line.dy());
        const double height = cellSize(line.dy(), line.dx());
        const auto cellOf = [&](QPointF point) {
            return static_cast<uint64_t>(std::abs(point.x() - context_.area.left) / width) << 16 |
                   static_cast<uint64_t>(std::abs(point.y() - context_.area.top) / height);
        };
        return cellOf(line.p1()) << 32 | cellOf(line.p2());
    }

    const PaintContext& context_;
    bool isCrowded_;
    std::vector<Point> flattened_;
    std::unordered_set<uint64_t> taken_;
    std::vector<QLineF> lines_;
};

void paintHairlines(const PaintContext& context, const Entries& wires)
{
    Hairlines plain(context, wires.size() > kCrowd);
    Hairlines selected(context, wires.size() > kCrowd);
    for (const layout::SpatialIndex::Entry& wire : wires) {
        (isSelected(context, wire.item) ? selected : plain).add(wire);
    }
    plain.paint(mix(context.theme.canvas, context.theme.mutedText, 0.5));
    selected.paint(context.theme.accent);
}

/// The part of a route that can be seen.
QPainterPath curveOf(const PaintContext& context, const layout::Route& route)
{
    const layout::Direction direction = context.scene.options.direction;
    const Rect reach = context.area.grown(2 * kArrowLength);
    QPainterPath path;
    const auto startAt = [&](QPointF point) {
        if (path.isEmpty() || path.currentPosition() != point) {
            path.moveTo(point);
        }
    };
    std::vector<Point> corners;
    for (size_t i = 1; i < route.points.size(); ++i) {
        const Point from = route.points[i - 1];
        const Point to = route.points[i];
        const Rect bounds = Rect::around(from).united(Rect::around(to));
        const bool isHuge = context.isLive && (bounds.width() + bounds.height()) * context.scale > kLongestStrokePixels;
        if (from == to || !bounds.meets(reach)) {
            continue;
        }
        if (from.x != to.x && from.y != to.y && !isHuge) {
            const auto [first, second] = layout::curveControls(from, to, direction);
            startAt(toQt(from));
            path.cubicTo(toQt(first), toQt(second), toQt(to));
            continue;
        }
        layout::flatten({{from, to}}, direction, corners);
        for (size_t corner = 1; corner < corners.size(); ++corner) {
            if (const std::optional<QLineF> line = clipped(corners[corner - 1], corners[corner], reach)) {
                startAt(line->p1());
                path.lineTo(line->p2());
            }
        }
    }
    return path;
}

void paintSmoothWire(const PaintContext& context, int wire)
{
    const layout::Direction direction = context.scene.options.direction;
    const Ink ink = inkOf(context, wire);
    if (context.detail < Detail::Titles) {
        context.surface.path(curveOf(context, context.scene.routes[wire]), ink);
        return;
    }
    // The curve ends early, so that it runs straight into its arrowhead.
    layout::Route route = context.scene.routes[wire];
    const QPointF tip = toQt(route.points.back());
    const QPointF along = direction == layout::Direction::Down ? QPointF(0, 1) : QPointF(1, 0);
    const QPointF base = tip - along * kArrowLength;
    const auto flow = direction == layout::Direction::Down ? &Point::y : &Point::x;
    const double end = Point{base.x(), base.y()}.*flow;
    for (auto point = route.points.rbegin(); point != route.points.rend() && (*point).*flow > end; ++point) {
        (*point).*flow = end;
    }
    context.surface.path(curveOf(context, route), ink);
    QPainterPath arrow(tip);
    arrow.lineTo(base + along.transposed() * kArrowHalfWidth);
    arrow.lineTo(base - along.transposed() * kArrowHalfWidth);
    arrow.closeSubpath();
    context.surface.path(arrow, {ink.line});
}

void paintLabel(const PaintContext& context, int wire)
{
    const layout::Scene& scene = context.scene;
    const std::optional<Point>& at = scene.routes[wire].label;
    if (!at || !context.area.grown(100).contains(*at)) {
        return;
    }
    const std::string label = currentShapeLabel(scene, context.decoration, scene.graph.tensorOfWire[wire]);
    const auto [from, to] = scene.graph.wires.arcs[wire];
    const Theme& theme = context.theme;
    const QColor colour = isSelected(context, wire)
                              ? theme.accent
                              : mix(theme.canvas, theme.mutedText, isFaded(context, wire) ? 0.35 : 1);
    context.surface.rect(Rect::around(*at, {scene.options.widths.small.widthOf(label) + 6, layout::kLabelHeight - 1}),
                         4, {fillOfFrame(context, scene.graph.frameAround(from, to))});
    context.surface.text(*at, Anchor::Middle, toText(label), TextStyle::Small, colour);
}

bool isTooSlowToSmooth(const PaintContext& context, const Entries& wires)
{
    double length = 0;
    for (const auto& [bounds, wire] : wires) {
        length += std::min(bounds.width(), context.area.width()) + std::min(bounds.height(), context.area.height());
    }
    return length * context.scale > kSmoothPixels;
}

} // namespace

void paintWires(const PaintContext& context, const Entries& wires)
{
    if (context.detail == Detail::Specks || (context.isLive && isTooSlowToSmooth(context, wires))) {
        paintHairlines(context, wires);
    } else {
        for (const bool selected : {false, true}) {
            for (const auto& [bounds, wire] : wires) {
                if (isSelected(context, wire) == selected) {
                    paintSmoothWire(context, wire);
                }
            }
        }
    }
    if (context.detail == Detail::Everything) {
        for (const auto& [bounds, wire] : wires) {
            paintLabel(context, wire);
        }
    }
}

} // namespace tensorstep::ui
