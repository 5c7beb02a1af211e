#include "ui/framework/tensor_display/slice.h"

namespace tensorstep::ui {

int64_t Slice::origin(const Shape& shape) const
{
    int64_t element = 0;
    for (int axis = 0; axis < shape.rank(); ++axis) {
        element = element * shape[axis] + (spans(axis) || axis >= std::ssize(position) ? 0 : position[axis]);
    }
    return element;
}

int64_t extentOf(const Shape& shape, int axis)
{
    return axis == Slice::kNone ? 1 : shape[axis];
}

int64_t strideOf(const Shape& shape, int axis)
{
    return axis == Slice::kNone ? 0 : shape.count(axis + 1, shape.rank());
}

std::vector<int> longAxes(const Shape& shape)
{
    std::vector<int> axes;
    for (int axis = 0; axis < shape.rank(); ++axis) {
        if (shape[axis] > 1) {
            axes.push_back(axis);
        }
    }
    return axes;
}

} // namespace tensorstep::ui
