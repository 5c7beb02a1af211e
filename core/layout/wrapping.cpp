// Written for a flow that runs down; a horizontal scene is transposed.

#include "core/layout/wrapping.h"

#include <cmath>
#include <limits>

namespace tensorstep::layout {
namespace {

/// Between a column and the wires that pass around it, and between those.
constexpr double kLaneClearance = 24;
constexpr double kLaneWidth = 7;
/// The share of a column's length by which a cut may move to a quieter place.
constexpr double kCutLeeway = 0.2;
/// How far the parts of a frame that is cut reach past the cut.
constexpr double kFrameOverlap = 12;
/// To each side of a wire, for its label.
constexpr double kLabelReach = 30;
constexpr double kEndless = std::numeric_limits<double>::infinity();

/// Counts the intervals that have begun and not ended at a place.
class Intervals {
public:
    void add(double from, double to)
    {
        starts_.push_back(from);
        ends_.push_back(to);
    }

    void sort()
    {
        std::ranges::sort(starts_);
        std::ranges::sort(ends_);
    }

    /// Those with from < place <= to.
    int64_t at(double place) const
    {
        return (std::ranges::lower_bound(starts_, place) - starts_.begin()) -
               (std::ranges::lower_bound(ends_, place) - ends_.begin());
    }

private:
    std::vector<double> starts_;
    std::vector<double> ends_;
};

class Wrapper {
public:
    explicit Wrapper(LayeredLayout layout) : layout_(std::move(layout)), whole_(layout_.boxes.front())
    {
        for (const std::vector<Rect>* rects : {&layout_.boxes, &layout_.frames}) {
            for (const Rect& rect : *rects) {
                whole_ = whole_.united(rect);
            }
        }
        findPlaces();
    }

    /// Returns whether more than one column is best.
    bool chooseColumns(double aspect, const CancelFlag& cancel)
    {
        const auto pageWidth = [aspect](const std::vector<Column>& columns) {
            double height = 0;
            for (const Column& column : columns) {
                height = std::max(height, column.bottom - column.top);
            }
            return std::max(widthOf(columns), aspect * (height + 2 * kLaneClearance));
        };
        columns_ = plan(1);
        // With fewer, even columns as wide as the whole would leave room.
        const double least = std::sqrt(aspect * whole_.height() / (whole_.width() + 2 * kLaneClearance));
        for (int count = std::max(2, static_cast<int>(least)); count <= std::ssize(places_) + 1; ++count) {
            cancel.throwIfRequested();
            std::vector<Column> columns = plan(count);
            if (widthOf(columns) > pageWidth(columns_)) {
                break;
            }
            if (pageWidth(columns) < pageWidth(columns_)) {
                columns_ = std::move(columns);
            }
        }
        return columns_.size() > 1;
    }

    /// The frames are the first part of each, then the other parts, whose frames are added to `continued`.
    LayeredLayout wrap(std::vector<int>& continued) const
    {
        LayeredLayout wrapped{.frames = layout_.frames};
        for (const Rect& box : layout_.boxes) {
            wrapped.boxes.push_back(box.moved(columnAt(columns_, box.top)->shift));
        }
        for (const Route& route : layout_.routes) {
            wrapped.routes.push_back(reroute(route));
        }
        for (int frame = 0; frame < std::ssize(layout_.frames); ++frame) {
            const Rect& whole = layout_.frames[frame];
            const auto first = columnAt(columns_, whole.top);
            const auto last = columnAt(columns_, whole.bottom);
            for (auto column = first; column <= last; ++column) {
                const Rect part = Rect{whole.left, column == first ? whole.top : column->top - kFrameOverlap,
                                       whole.right, column == last ? whole.bottom : column->bottom}
                                      .moved(column->shift);
                if (column == first) {
                    wrapped.frames[frame] = part;
                } else {
                    wrapped.frames.push_back(part);
                    continued.push_back(frame);
                }
            }
        }
        return wrapped;
    }

private:
    /// Where a cut can be: at the top of a layer.
    struct Place {
        double y = 0;
        int64_t cost = 0;
    };

    struct Column {
        double top = 0;
        double bottom = 0;
        double left = kEndless;
        double right = -kEndless;
        /// Where wires leave at the bottom, ascending.
        std::vector<double> exits;
        Point shift;

        double gutter() const { return 2 * kLaneClearance + kLaneWidth * static_cast<double>(exits.size()); }
    };

    /// A cut belongs to the column that begins at it.
    static auto columnAt(auto& columns, double y) -> decltype(columns.begin())
    {
        return std::ranges::upper_bound(columns.begin() + 1, columns.end(), y, {}, &Column::top) - 1;
    }

    static double widthOf(const std::vector<Column>& columns) { return columns.back().right + columns.back().shift.x; }

    void findPlaces()
    {
        Intervals solids;
        Intervals passing;
        std::vector<double> tops;
        for (const Rect& box : layout_.boxes) {
            solids.add(box.top, box.bottom);
            tops.push_back(box.top);
        }
        for (const Rect& frame : layout_.frames) {
            // No part of a frame should be empty.
            solids.add(frame.top, frame.top + 2 * kTabHeight);
            solids.add(frame.bottom - kTabHeight, frame.bottom);
            passing.add(frame.top, frame.bottom);
            tops.push_back(frame.top);
        }
        for (const Route& route : layout_.routes) {
            passing.add(route.points.front().y, route.points.back().y);
            for (size_t i = 1; i < route.points.size(); ++i) {
                if (route.points[i - 1].x != route.points[i].x) {
                    solids.add(route.points[i - 1].y, route.points[i].y - 1e-6);
                }
            }
            if (route.label) {
                solids.add(route.label->y - kLabelHeight / 2, route.label->y + kLabelHeight / 2);
            }
        }
        solids.sort();
        passing.sort();
        std::ranges::sort(tops);
        tops.erase(std::ranges::unique(tops).begin(), tops.end());
        for (const double y : tops) {
            if (y > whole_.top && solids.at(y) == 0) {
                places_.push_back({y, passing.at(y)});
            }
        }
    }

    std::vector<Column> cut(int count) const
    {
        std::vector<Column> columns = {{whole_.top, whole_.bottom}};
        for (auto next = places_.begin(); std::ssize(columns) < count && next != places_.end();) {
            const double top = columns.back().top;
            const double length = (whole_.bottom - top) / static_cast<double>(count + 1 - std::ssize(columns));
            const auto end = std::ranges::upper_bound(next + 1, places_.end(), top + 2 * length, {}, &Place::y);
            next = std::ranges::min_element(next, end, {}, [&](const Place& place) {
                const double miss = (place.y - top - length) / (kCutLeeway * length);
                return static_cast<double>(place.cost) + miss * miss;
            });
            columns.back().bottom = next->y;
            columns.push_back({next->y, whole_.bottom});
            ++next;
        }
        return columns;
    }

    std::vector<Column> plan(int count) const
    {
        std::vector<Column> columns = cut(count);
        const auto occupy = [&](const Rect& rect) {
            for (auto column = columnAt(columns, rect.top); column <= columnAt(columns, rect.bottom); ++column) {
                column->left = std::min(column->left, std::floor(rect.left));
                column->right = std::max(column->right, std::ceil(rect.right));
            }
        };
        std::ranges::for_each(layout_.boxes, occupy);
        std::ranges::for_each(layout_.frames, occupy);
        for (const Route& route : layout_.routes) {
            for (size_t i = 1; i < route.points.size(); ++i) {
                const Point from = route.points[i - 1];
                const Point to = route.points[i];
                occupy(Rect::around(from));
                occupy({to.x, from.y, to.x, to.y});
                for (auto column = columnAt(columns, from.y); column < columnAt(columns, to.y); ++column) {
                    column->exits.push_back(to.x);
                }
            }
            if (route.label) {
                occupy(Rect::around(*route.label, {2 * kLabelReach, 0}));
            }
        }
        double left = 0;
        for (Column& column : columns) {
            std::ranges::sort(column.exits);
            column.exits.erase(std::ranges::unique(column.exits).begin(), column.exits.end());
            column.shift = {left - column.left, -column.top};
            left += column.right - column.left + column.gutter();
        }
        return columns;
    }

    /// Lanes nest, so that wires keep their order and do not cross: the leftmost takes the widest way round the bottom.
    Route reroute(const Route& route) const
    {
        auto column = columnAt(columns_, route.points[0].y);
        Route moved;
        for (const Point point : route.points) {
            for (; column < columnAt(columns_, point.y); ++column) {
                const auto lane = std::ranges::lower_bound(column->exits, point.x);
                const double fromLeft = kLaneWidth * static_cast<double>(lane - column->exits.begin());
                const double fromRight = kLaneWidth * static_cast<double>(column->exits.end() - lane);
                const Point exit = Point{point.x, column->bottom}.moved(column->shift);
                const double entrance = point.x + (column + 1)->shift.x;
                const double below = exit.y + fromRight;
                const double beside = column->right + column->shift.x + kLaneClearance + fromRight - kLaneWidth / 2;
                const double above = -kLaneClearance - fromLeft;
                moved.points.insert(
                    moved.points.end(),
                    {exit, {exit.x, below}, {beside, below}, {beside, above}, {entrance, above}, {entrance, 0}});
            }
            if (const Point placed = point.moved(column->shift);
                moved.points.empty() || placed != moved.points.back()) {
                moved.points.push_back(placed);
            }
        }
        if (route.label) {
            moved.label = route.label->moved(columnAt(columns_, route.label->y)->shift);
        }
        return moved;
    }

    LayeredLayout layout_;
    Rect whole_;
    std::vector<Place> places_;
    std::vector<Column> columns_;
};

} // namespace

ScenePtr wrapScene(const ScenePtr& scene, double aspect, const CancelFlag& cancel)
{
    if (scene->rects.empty()) {
        return scene;
    }
    const bool isHorizontal = scene->options.direction == Direction::Right;
    LayeredLayout layout{scene->rects, scene->routes};
    std::ranges::transform(scene->regions, std::back_inserter(layout.frames), &Region::bounds);
    if (isHorizontal) {
        transpose(layout);
    }
    Wrapper wrapper(std::move(layout));
    if (!wrapper.chooseColumns(isHorizontal ? 1 / aspect : aspect, cancel)) {
        return scene;
    }
    std::vector<int> continued;
    layout = wrapper.wrap(continued);
    if (isHorizontal) {
        transpose(layout);
    }
    auto wrapped = std::make_shared<Scene>(*scene);
    wrapped->rects = std::move(layout.boxes);
    wrapped->routes = std::move(layout.routes);
    for (const int frame : continued) {
        wrapped->regions.push_back({frame});
    }
    for (size_t region = 0; region < layout.frames.size(); ++region) {
        wrapped->regions[region].bounds = layout.frames[region];
    }
    finishPage(*wrapped);
    return wrapped;
}

} // namespace tensorstep::layout
