#pragma once

#include "core/base/error.h"

#include <cstdint>
#include <string>
#include <vector>

namespace tensorstep {

/// Extents, outermost first. No extents is a scalar.
class Shape : public std::vector<int64_t> {
public:
    using std::vector<int64_t>::vector;
    Shape() = default;
    explicit Shape(std::vector<int64_t> extents) : std::vector<int64_t>(std::move(extents)) {}

    int rank() const { return static_cast<int>(size()); }
    /// The number of elements. Fails on a negative extent or on overflow.
    int64_t count() const { return count(0, rank()); }
    /// The product of the extents in [first, last).
    int64_t count(int first, int last) const;
    /// Row-major steps, in elements.
    std::vector<int64_t> strides() const;
    std::vector<int64_t> coordinatesOf(int64_t flatIndex) const;
};

/// "[1, 224, 224, 3]"
std::string toString(const Shape& shape);
/// "1×224×224×3" or "scalar"; an extent of -1 is "?".
std::string toCompactString(const Shape& shape);

/// Fail on overflow.
int64_t checkedProduct(int64_t a, int64_t b);
int64_t checkedSum(int64_t a, int64_t b);

} // namespace tensorstep

template <>
struct fmt::formatter<tensorstep::Shape> : tensorstep::ToStringFormatter<tensorstep::Shape> {};
