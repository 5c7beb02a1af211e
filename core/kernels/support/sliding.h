#pragma once

#include "core/kernels/support/window.h"
#include "core/runtime/node.h"

#include <array>

namespace tensorstep::kernels {

/// Which input pixels a convolution or a pool reads for each output pixel. Pixels are counted flat, over the batch
/// and the spatial axes. A window in two dimensions has a depth axis of extent 1.
struct Sliding {
    /// An input pixel, and the cell of the window that lies on it, counted flat.
    struct Tap {
        int64_t pixel = 0;
        int64_t cell = 0;
    };

    static constexpr WindowAxis kUnitAxis{.input = 1, .filter = 1, .output = 1};

    int64_t batches = 0;
    /// Depth, height and width. `input` and `output` are the node's own, also when transposed.
    std::array<WindowAxis, 3> axes{kUnitAxis, kUnitAxis, kUnitAxis};
    /// The window slides over the output instead, and each input pixel adds to the cells under it.
    bool transposed = false;

    const WindowAxis& height() const { return axes[1]; }
    const WindowAxis& width() const { return axes[2]; }
    int64_t cells() const { return axes[0].filter * axes[1].filter * axes[2].filter; }
    int64_t inputPixelsPerBatch() const { return axes[0].input * axes[1].input * axes[2].input; }
    int64_t outputPixelsPerBatch() const { return axes[0].output * axes[1].output * axes[2].output; }
    /// [batches, height, width, channels], with the depth after the batches if `rank` is 5.
    Shape outputShape(int rank, int64_t channels) const;

    /// Replaces `taps` with those of one output pixel, in the order of their cells. Padding has none.
    void tapsAt(int64_t outputPixel, std::vector<Tap>& taps) const;
};

/// For a pool node, from its options and input 0.
Sliding poolSliding(const Node& node);

/// The options of MediaPipe's operators are the raw bytes of a C structure of int32 fields: the first `count` of them.
std::vector<int32_t> rawOptionFields(const Node& node, int count);
/// Padding as those structures number it.
Padding rawPadding(int32_t number);

} // namespace tensorstep::kernels
