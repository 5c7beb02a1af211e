#include "core/layout/queries.h"

#include <cmath>

namespace tensorstep::layout {
namespace {

constexpr int kCurvePieces = 8;

double distanceToPiece(Point point, Point from, Point to)
{
    const Point step{to.x - from.x, to.y - from.y};
    const double along =
        ((point.x - from.x) * step.x + (point.y - from.y) * step.y) / (step.x * step.x + step.y * step.y);
    const double share = std::clamp(along, 0.0, 1.0);
    return std::hypot(from.x + share * step.x - point.x, from.y + share * step.y - point.y);
}

int nearestWire(const Scene& scene, Point point, double tolerance)
{
    int nearest = -1;
    std::vector<Point> points;
    for (const auto& [bounds, wire] : scene.wireIndex.find(Rect::around(point).grown(tolerance))) {
        const Route& route = scene.routes[wire];
        if (route.label) {
            const std::string label = shapeLabel(scene.subgraph().tensors[scene.graph.tensorOfWire[wire]]);
            if (Rect::around(*route.label, {scene.options.widths.small.widthOf(label), kLabelHeight}).contains(point)) {
                return wire;
            }
        }
        flatten(route, scene.options.direction, points);
        for (size_t i = 1; i < points.size(); ++i) {
            if (const double distance = distanceToPiece(point, points[i - 1], points[i]); distance <= tolerance) {
                tolerance = distance;
                nearest = wire;
            }
        }
    }
    return nearest;
}

std::vector<int> boxesAlongEdges(const DisplayGraph& graph, int box, bool downstream)
{
    std::vector<int> boxes;
    for (const int edge : downstream ? graph.flow.leaving[box] : graph.flow.entering[box]) {
        boxes.push_back(downstream ? graph.edges[edge].to : graph.edges[edge].from);
    }
    return boxes;
}

std::vector<int> boxesBeside(const Scene& scene, int box, bool after)
{
    const Point centre = scene.rects[box].centre();
    Rect ray = Rect::around(centre);
    if (scene.options.direction == Direction::Down) {
        ray = ray.united(Rect::around({after ? scene.bounds.right : scene.bounds.left, centre.y}));
    } else {
        ray = ray.united(Rect::around({centre.x, after ? scene.bounds.bottom : scene.bounds.top}));
    }
    std::vector<int> boxes;
    for (const SpatialIndex::Entry& entry : scene.boxIndex.find(ray)) {
        boxes.push_back(entry.item);
    }
    return boxes;
}

} // namespace

Hit hitTest(const Scene& scene, Point point, double tolerance)
{
    if (const auto boxes = scene.boxIndex.find(Rect::around(point)); !boxes.empty()) {
        Hit hit{.box = boxes[0].item};
        for (int row = 0; row < std::ssize(scene.texts[hit.box].rows); ++row) {
            hit.row = rowRect(scene.rects[hit.box], row).contains(point) ? row : hit.row;
        }
        return hit;
    }
    for (const auto& [bounds, region] : scene.regionIndex.find(Rect::around(point))) {
        if (scene.regions[region].tab().contains(point)) {
            return {.frame = scene.regions[region].frame};
        }
    }
    // From far away boxes are smaller than the tolerance, and a click means a box rather than its wire.
    const auto near = scene.boxIndex.find(Rect::around(point).grown(tolerance), tolerance);
    return near.empty() ? Hit{.wire = nearestWire(scene, point, tolerance)} : Hit{.box = near[near.size() / 2].item};
}

std::pair<Point, Point> curveControls(Point from, Point to, Direction direction)
{
    const Point middle{(from.x + to.x) / 2, (from.y + to.y) / 2};
    if (direction == Direction::Down) {
        return {{from.x, middle.y}, {to.x, middle.y}};
    }
    return {{middle.x, from.y}, {middle.x, to.y}};
}

void flatten(const Route& route, Direction direction, std::vector<Point>& points)
{
    points.assign(1, route.points[0]);
    for (size_t i = 1; i < route.points.size(); ++i) {
        const Point from = route.points[i - 1];
        const Point to = route.points[i];
        const auto [first, second] = curveControls(from, to, direction);
        for (int piece = 1; piece < kCurvePieces && from.x != to.x && from.y != to.y; ++piece) {
            const double t = static_cast<double>(piece) / kCurvePieces;
            const double u = 1 - t;
            const auto blend = [&](double a, double b, double c, double d) {
                return u * u * u * a + 3 * u * t * (u * b + t * c) + t * t * t * d;
            };
            points.push_back({blend(from.x, first.x, second.x, to.x), blend(from.y, first.y, second.y, to.y)});
        }
        points.push_back(to);
    }
}

int neighbourOf(const Scene& scene, int box, Move move)
{
    std::vector<int> boxes = move == Move::Upstream || move == Move::Downstream
                                 ? boxesAlongEdges(scene.graph, box, move == Move::Downstream)
                                 : boxesBeside(scene, box, move == Move::After);
    std::erase_if(boxes, [&](int other) { return other == box || scene.graph.boxes[other].kind == BoxKind::Tag; });
    const Point centre = scene.rects[box].centre();
    const auto distance = [&](int other) {
        return std::hypot(scene.rects[other].centre().x - centre.x, scene.rects[other].centre().y - centre.y);
    };
    return boxes.empty() ? -1 : std::ranges::min(boxes, {}, distance);
}

std::vector<Kinship> lineageOf(const DisplayGraph& graph, int box)
{
    std::vector<Kinship> kin(graph.boxes.size());
    kin[box] = Kinship::Self;
    for (const Kinship side : {Kinship::Ancestor, Kinship::Descendant}) {
        for (std::vector<int> pending = {box}; !pending.empty();) {
            const int current = pending.back();
            pending.pop_back();
            for (const int next : boxesAlongEdges(graph, current, side == Kinship::Descendant)) {
                if (kin[next] == Kinship::None) {
                    kin[next] = side;
                    pending.push_back(next);
                }
            }
        }
    }
    for (const auto& [from, to] : graph.wires.arcs) {
        if (graph.boxes[from].kind == BoxKind::Tag) {
            kin[from] = kin[to];
        } else if (graph.boxes[to].kind == BoxKind::Tag) {
            kin[to] = kin[from];
        }
    }
    return kin;
}

int boxOfGroup(const Scene& scene, int group)
{
    const std::vector<int> path = scene.options.grouping.pathTo(group);
    const auto found = std::ranges::find_if(scene.graph.boxes, [&](const Box& box) {
        return box.kind == BoxKind::Group && std::ranges::count(path, box.index) > 0;
    });
    return found == scene.graph.boxes.end() ? -1 : static_cast<int>(found - scene.graph.boxes.begin());
}

int boxOfTensor(const Scene& scene, int tensor)
{
    if (const int source = scene.graph.sourceOfTensor[tensor]; source >= 0) {
        return source;
    }
    const std::vector<Operator>& operators = scene.subgraph().operators;
    const auto reader =
        std::ranges::find_if(operators, [&](const Operator& op) { return std::ranges::count(op.inputs, tensor) > 0; });
    return reader == operators.end() ? -1 : scene.graph.boxOfNode[reader - operators.begin()];
}

} // namespace tensorstep::layout
