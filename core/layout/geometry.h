#pragma once

// Graph coordinates are pixels at 100 % zoom. They are doubles because a long graph is millions of pixels tall.

#include <algorithm>

namespace tensorstep::layout {

struct Point {
    double x = 0;
    double y = 0;
    bool operator==(const Point&) const = default;

    Point moved(Point by) const { return {x + by.x, y + by.y}; }
};

struct Size {
    double width = 0;
    double height = 0;
};

struct Rect {
    double left = 0;
    double top = 0;
    double right = 0;
    double bottom = 0;
    bool operator==(const Rect&) const = default;

    static Rect around(Point centre, Size size = {})
    {
        return {centre.x - size.width / 2, centre.y - size.height / 2, centre.x + size.width / 2,
                centre.y + size.height / 2};
    }

    double width() const { return right - left; }
    double height() const { return bottom - top; }
    Size size() const { return {width(), height()}; }
    Point centre() const { return {(left + right) / 2, (top + bottom) / 2}; }
    Rect grown(double by) const { return {left - by, top - by, right + by, bottom + by}; }
    Rect moved(Point by) const { return {left + by.x, top + by.y, right + by.x, bottom + by.y}; }
    Rect transposed() const { return {top, left, bottom, right}; }
    bool contains(Point point) const { return meets(around(point)); }
    /// Touching counts.
    bool meets(const Rect& other) const
    {
        return left <= other.right && other.left <= right && top <= other.bottom && other.top <= bottom;
    }
    bool contains(const Rect& other) const { return united(other) == *this; }
    /// Only for rectangles that meet.
    Rect intersected(const Rect& other) const
    {
        return {std::max(left, other.left), std::max(top, other.top), std::min(right, other.right),
                std::min(bottom, other.bottom)};
    }
    Rect united(const Rect& other) const
    {
        return {std::min(left, other.left), std::min(top, other.top), std::max(right, other.right),
                std::max(bottom, other.bottom)};
    }
};

enum class Direction : unsigned char { Down, Right };

} // namespace tensorstep::layout
