#include "core/kernels/support/sliding.h"

namespace tensorstep::kernels {
namespace {

/// Calls `visit(tap, input coordinate)` for what one output coordinate reads.
template <class Visit>
void forEachTap(const WindowAxis& axis, bool transposed, int64_t out, Visit visit)
{
    if (!transposed) {
        for (int64_t tap = axis.firstTap(out), end = axis.endTap(out); tap < end; ++tap) {
            visit(tap, axis.source(out, tap));
        }
        return;
    }
    for (int64_t tap = 0; tap < axis.filter; ++tap) {
        const int64_t origin = out + axis.paddingBefore - tap * axis.dilation;
        if (origin >= 0 && origin % axis.stride == 0 && origin / axis.stride < axis.input) {
            visit(tap, origin / axis.stride);
        }
    }
}

} // namespace

Shape Sliding::outputShape(int rank, int64_t channels) const
{
    return rank == 5 ? Shape{batches, axes[0].output, axes[1].output, axes[2].output, channels}
                     : Shape{batches, axes[1].output, axes[2].output, channels};
}

void Sliding::tapsAt(int64_t outputPixel, std::vector<Tap>& taps) const
{
    const int64_t row = outputPixel / width().output;
    const int64_t plane = row / height().output;
    const int64_t batch = plane / axes[0].output;
    taps.clear();
    forEachTap(axes[0], transposed, plane % axes[0].output, [&](int64_t tapZ, int64_t z) {
        forEachTap(height(), transposed, row % height().output, [&](int64_t tapY, int64_t y) {
            forEachTap(width(), transposed, outputPixel % width().output, [&](int64_t tapX, int64_t x) {
                taps.push_back({((batch * axes[0].input + z) * height().input + y) * width().input + x,
                                (tapZ * height().filter + tapY) * width().filter + tapX});
            });
        });
    });
}

Sliding poolSliding(const Node& node)
{
    node.requireRank(0, 4);
    const Shape& input = node.input(0).shape();
    const Options& options = node.options();
    const Padding padding = paddingOf(options);
    return {input[0],
            {Sliding::kUnitAxis,
             WindowAxis::of(padding, input[1], options.integer("filter_height"), options.integer("stride_h")),
             WindowAxis::of(padding, input[2], options.integer("filter_width"), options.integer("stride_w"))}};
}

std::vector<int32_t> rawOptionFields(const Node& node, int count)
{
    const ByteSpan bytes = node.customOptions();
    std::vector<int32_t> fields(count);
    const int64_t needed = std::ssize(fields) * int64_t{sizeof(int32_t)};
    require(std::ssize(bytes) >= needed, "its custom options have {} bytes, expected at least {}", bytes.size(),
            needed);
    copyBytes(fields.data(), bytes.data(), needed);
    return fields;
}

Padding rawPadding(int32_t number)
{
    require(number == 1 || number == 2, "its padding option is {}, expected 1 (SAME) or 2 (VALID)", number);
    return number == 1 ? Padding::Same : Padding::Valid;
}

} // namespace tensorstep::kernels
