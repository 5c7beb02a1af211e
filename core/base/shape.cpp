#include "core/base/shape.h"

#include "core/base/list_text.h"

namespace tensorstep {

int64_t Shape::count(int first, int last) const
{
    int64_t product = 1;
    // Empty tensors are bounded too, so that no partial product of a counted shape can overflow.
    int64_t productWithoutZeros = 1;
    for (int axis = first; axis < last; ++axis) {
        const int64_t extent = (*this)[axis];
        require(extent >= 0, "shape {} has a negative extent", *this);
        require(extent == 0 || !__builtin_mul_overflow(productWithoutZeros, extent, &productWithoutZeros),
                "shape {} has more elements than 64 bits can count", *this);
        product *= extent;
    }
    return product;
}

std::vector<int64_t> Shape::strides() const
{
    std::vector<int64_t> steps(size(), 1);
    for (int axis = rank() - 2; axis >= 0; --axis) {
        steps[axis] = checkedProduct(steps[axis + 1], (*this)[axis + 1]);
    }
    return steps;
}

std::vector<int64_t> Shape::coordinatesOf(int64_t flatIndex) const
{
    std::vector<int64_t> coordinates(size());
    for (int axis = rank() - 1; axis >= 0 && (*this)[axis] > 0; --axis) {
        coordinates[axis] = flatIndex % (*this)[axis];
        flatIndex /= (*this)[axis];
    }
    return coordinates;
}

std::string toString(const Shape& shape)
{
    return "[" + listText(shape, [](int64_t extent) { return std::to_string(extent); }) + "]";
}

std::string toCompactString(const Shape& shape)
{
    const auto extentText = [](int64_t extent) { return extent < 0 ? "?" : std::to_string(extent); };
    return shape.empty() ? "scalar" : listText(shape, extentText, "×");
}

int64_t checkedProduct(int64_t a, int64_t b)
{
    int64_t product = 0;
    require(!__builtin_mul_overflow(a, b, &product), "{} × {} does not fit in 64 bits", a, b);
    return product;
}

int64_t checkedSum(int64_t a, int64_t b)
{
    int64_t sum = 0;
    require(!__builtin_add_overflow(a, b, &sum), "{} + {} does not fit in 64 bits", a, b);
    return sum;
}

} // namespace tensorstep
