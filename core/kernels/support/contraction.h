#pragma once

#include "core/kernels/support/sliding.h"

#include <optional>

namespace tensorstep::kernels {

/// The geometry of an operator whose every output element is a bias plus a sum of input × weight products:
/// the convolutions, FULLY_CONNECTED and BATCH_MATMUL.
///
/// The output is `positions` × `channels`: a position is a pixel or a matrix row. Its sum is a few runs of `depth`
/// products, one for each tap of a window and just one for a matrix. Channels share their position's runs, moved by
/// `forChannel`. All offsets count elements.
struct Contraction {
    /// Where the first product of a run finds its factors.
    struct Run {
        int64_t input = 0;
        int64_t weight = 0;
    };

    /// An axis along which matrices are stacked; a step of 0 broadcasts.
    struct BatchAxis {
        int64_t extent = 1;
        Run step;
    };

    /// Operand positions. The bias may be absent.
    int inputOperand = 0;
    int weightsOperand = 1;
    int biasOperand = 2;

    Shape output;
    int64_t depth = 0;
    /// From one product of a run to the next.
    Run step{1, 1};
    /// The axis of the weights that output channels run along, and its stride.
    int channelAxis = 0;
    int64_t channelStride = 0;
    /// Each group of output channels reads the next `depth` input channels.
    int64_t groups = 1;

    /// For a convolution, with the weights' stride from one cell of the window to the next.
    std::optional<Sliding> sliding;
    int64_t cellStride = 0;

    /// Otherwise: rows in each matrix, the input's stride between them, and the stacking, innermost first.
    int64_t rows = 0;
    int64_t rowStride = 0;
    std::vector<BatchAxis> batchAxes;

    int64_t channels() const { return output.back(); }
    /// 0 when the output is empty.
    int64_t positions() const { return channels() > 0 ? output.count(0, output.rank() - 1) : 0; }
    /// Where the operands of one matrix of the stack start.
    Run matrixAt(int64_t matrix) const;
    /// What to add to each run of a position for one channel.
    Run forChannel(int64_t channel) const { return {channel / (channels() / groups) * depth, channel * channelStride}; }
    /// The runs of channel 0 at a position, in the order in which they are summed.
    std::vector<Run> runsAt(int64_t position) const;
};

/// MediaPipe's transposed convolution.
constexpr const char* kTransposeBiasName = "Convolution2DTransposeBias";

/// Whether `contractionOf` knows the operator.
bool isContraction(const OperatorCode& code);
/// Checks the node's shapes and options. For a transposed convolution it depends on the value of input 0.
Contraction contractionOf(const Node& node);

} // namespace tensorstep::kernels
