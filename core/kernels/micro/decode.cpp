// TFLite Micro's operator that decompresses weights.

#include "core/kernels/support/kernel.h"
#include "core/model/compression.h"

namespace tensorstep::kernels {
namespace {

/// Each output has two inputs: its encoded values, and their tables.
void decodeEachOutput(Node& node)
{
    require(node.inputCount() == 2 * node.outputCount(), "it has {} inputs, expected two for each of its {} outputs",
            node.inputCount(), node.outputCount());
    for (int output = 0; output < node.outputCount(); ++output) {
        const TensorInfo& info = node.outputInfo(output);
        std::vector<uint8_t> bytes;
        try {
            bytes = decodeWeights(info, node.input(2 * output).bytes(), node.input(2 * output + 1).bytes());
        } catch (const Error& error) {
            node.requireOutput(false, output, "cannot be decoded: {}", error.what());
        }
        node.setOutput(output, Tensor::copyOf(info.type, info.shape, bytes));
    }
}

} // namespace

void addMicroDecode(Registry& registry)
{
    registry.addCustom("TFLM_DECODE", {{2, Range::kMany}, {1, Range::kMany}},
                       {{{Types::any(), Types::any()}, Types::any(), decodeEachOutput}});
}

} // namespace tensorstep::kernels
