// A copy is first simplified: axes of extent 1 go, neighbours that step alike on both sides merge, and an innermost
// axis that is contiguous on both sides becomes part of the element. The last two axes left make a plane, which is
// copied in tiles so that a transposition stays in the cache; the others are plain loops around it.

#include "core/kernels/support/strided_copy.h"

#include <algorithm>
#include <cstring>

namespace tensorstep::kernels {
namespace {

/// Steps are in bytes.
struct Axis {
    int64_t extent = 1;
    int64_t from = 0;
    int64_t to = 0;
};

struct Plan {
    /// Outermost first.
    std::vector<Axis> loops;
    Axis rows;
    Axis columns;
    int64_t elementSize = 0;
};

constexpr int64_t kTile = 32;
constexpr int64_t kShortRow = 8;

std::vector<Axis> mergedAxes(const View& from, const View& to, int64_t elementSize)
{
    std::vector<Axis> axes;
    axes.reserve(from.shape.size());
    for (int i = 0; i < from.shape.rank(); ++i) {
        const Axis axis{from.shape[i], from.strides[i] * elementSize, to.strides[i] * elementSize};
        if (axis.extent == 1) {
            continue;
        }
        if (!axes.empty() && axes.back().from == axis.from * axis.extent && axes.back().to == axis.to * axis.extent) {
            axes.back() = {axes.back().extent * axis.extent, axis.from, axis.to};
        } else {
            axes.push_back(axis);
        }
    }
    return axes;
}

Plan planCopy(const View& from, const View& to, int64_t elementSize)
{
    Plan plan{.loops = mergedAxes(from, to, elementSize), .elementSize = elementSize};
    std::vector<Axis>& loops = plan.loops;
    if (!loops.empty() && loops.back().from == elementSize && loops.back().to == elementSize) {
        plan.elementSize *= loops.back().extent;
        loops.pop_back();
    }
    if (!loops.empty()) {
        plan.columns = loops.back();
        loops.pop_back();
    }
    if (!loops.empty()) {
        const auto readsInOrder = std::ranges::find(loops, plan.elementSize, &Axis::from);
        const auto rows = readsInOrder != loops.end() ? readsInOrder : loops.end() - 1;
        plan.rows = *rows;
        loops.erase(rows);
    }
    if (plan.columns.extent < kShortRow && plan.rows.extent > plan.columns.extent && plan.elementSize < kShortRow) {
        std::swap(plan.rows, plan.columns);
    }
    return plan;
}

/// Doubles what it has written, up to a piece that stays in the cache.
void repeatElement(const uint8_t* source, uint8_t* target, int64_t size, int64_t count)
{
    constexpr int64_t kLargestPiece = 8192;
    std::memcpy(target, source, size);
    const int64_t total = size * count;
    for (int64_t done = size, piece = size; done < total;) {
        std::memcpy(target + done, target, std::min(piece, total - done));
        done += piece;
        piece = piece < kLargestPiece ? done : piece;
    }
}

template <class Size>
void copyTile(const uint8_t* source, uint8_t* target, Axis rows, Axis columns, Size size)
{
    for (int64_t row = 0; row < rows.extent; ++row) {
        const uint8_t* from = source + row * rows.from;
        uint8_t* to = target + row * rows.to;
#pragma GCC unroll 4
        for (int64_t column = 0; column < columns.extent; ++column) {
            std::memcpy(to + column * columns.to, from + column * columns.from, size);
        }
    }
}

int64_t tileWidth(const Axis& rows, const Axis& columns)
{
    const bool jumps = std::abs(columns.from) > std::abs(rows.from) || std::abs(columns.to) > std::abs(rows.to);
    if (!jumps || rows.extent == 1) {
        return columns.extent;
    }
    // Addresses this far apart compete for the same few cache lines.
    constexpr int64_t kCacheSetStride = 4096;
    const bool collides = columns.from != 0 && columns.from % kCacheSetStride == 0;
    return collides ? kShortRow : kTile * std::max<int64_t>(1, kTile / rows.extent);
}

void copyPlane(const uint8_t* source, uint8_t* target, const Plan& plan)
{
    const Axis rows = plan.rows;
    const Axis columns = plan.columns;
    if (columns.from == 0 && columns.to == plan.elementSize && columns.extent > 4 * kTile) {
        for (int64_t row = 0; row < rows.extent; ++row) {
            repeatElement(source + row * rows.from, target + row * rows.to, plan.elementSize, columns.extent);
        }
        return;
    }
    const int64_t width = tileWidth(rows, columns);
    withElementSize(plan.elementSize, [&](auto size) {
        for (int64_t row = 0; row < rows.extent; row += kTile) {
            for (int64_t column = 0; column < columns.extent; column += width) {
                copyTile(source + row * rows.from + column * columns.from, target + row * rows.to + column * columns.to,
                         {std::min(kTile, rows.extent - row), rows.from, rows.to},
                         {std::min(width, columns.extent - column), columns.from, columns.to}, size);
            }
        }
    });
}

void copyLoops(const uint8_t* source, uint8_t* target, const Plan& plan, size_t depth)
{
    if (depth == plan.loops.size()) {
        copyPlane(source, target, plan);
        return;
    }
    const Axis& axis = plan.loops[depth];
    for (int64_t i = 0; i < axis.extent; ++i) {
        copyLoops(source + i * axis.from, target + i * axis.to, plan, depth + 1);
    }
}

} // namespace

View View::repeating(const Shape& extents)
{
    View view(extents);
    std::ranges::fill(view.strides, 0);
    return view;
}

View& View::slice(int axis, int64_t first, int64_t count, int64_t step)
{
    offset += first * strides[axis];
    shape[axis] = count;
    strides[axis] *= step;
    return *this;
}

View View::permuted(std::span<const int> order) const
{
    View view = *this;
    for (size_t axis = 0; axis < order.size(); ++axis) {
        view.shape[axis] = shape[order[axis]];
        view.strides[axis] = strides[order[axis]];
    }
    return view;
}

bool View::isOneRun() const
{
    int64_t inner = 1;
    for (int axis = shape.rank() - 1; axis >= 0; --axis) {
        if (shape[axis] != 1 && strides[axis] != inner) {
            return false;
        }
        inner *= shape[axis];
    }
    return true;
}

bool View::isAllOf(int64_t count) const
{
    return offset == 0 && isOneRun() && shape.count() == count;
}

bool View::liesWithin(int64_t count) const
{
    if (shape.count() == 0) {
        return true;
    }
    int64_t lowest = offset;
    int64_t highest = offset;
    for (int axis = 0; axis < shape.rank(); ++axis) {
        int64_t& bound = strides[axis] < 0 ? lowest : highest;
        bound = checkedSum(bound, checkedProduct(shape[axis] - 1, strides[axis]));
    }
    return lowest >= 0 && highest < count;
}

void copyStrided(const uint8_t* source, const View& from, uint8_t* target, const View& to, int64_t elementSize)
{
    if (from.shape.count() > 0) {
        copyLoops(source + from.offset * elementSize, target + to.offset * elementSize, planCopy(from, to, elementSize),
                  0);
    }
}

} // namespace tensorstep::kernels
