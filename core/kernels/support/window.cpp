#include "core/kernels/support/window.h"

#include "core/base/shape.h"

#include <algorithm>

namespace tensorstep::kernels {

Padding paddingOf(const Options& options)
{
    const int64_t number = options.integer("padding");
    require(number == 0 || number == 1, "its padding option is {}, expected 0 (SAME) or 1 (VALID)", number);
    return static_cast<Padding>(number);
}

WindowAxis WindowAxis::of(Padding padding, int64_t input, int64_t filter, int64_t stride, int64_t dilation)
{
    require(filter > 0, "its window has the extent {}, expected at least 1", filter);
    require(stride > 0, "its stride is {}, expected at least 1", stride);
    require(dilation > 0, "its dilation is {}, expected at least 1", dilation);
    const int64_t reach = checkedProduct(filter - 1, dilation) + 1;
    const int64_t output = (input + stride - (padding == Padding::Same ? 1 : reach)) / stride;
    require(output >= 0, "its window spans {} elements, but the input has only {}", reach, input);
    const int64_t totalPadding = std::max<int64_t>((output - 1) * stride + reach - input, 0);
    return {input, filter, stride, dilation, output, totalPadding / 2};
}

} // namespace tensorstep::kernels
