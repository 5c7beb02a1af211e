#include "core/targets/micro/micro_kernels.h"

#include <algorithm>

namespace tensorstep::targets {
namespace {

/// An int, a float or a pointer.
constexpr int64_t kWord = 4;
constexpr int64_t kEvalTensorBytes = 12;
/// No device has more, and sums of such sizes stay far from overflow.
constexpr int64_t kMostBytes = int64_t{1} << 36;

int64_t product(std::initializer_list<int64_t> factors)
{
    double bytes = 1;
    for (const int64_t factor : factors) {
        bytes *= static_cast<double>(std::max<int64_t>(factor, 0));
    }
    return static_cast<int64_t>(std::min(bytes, static_cast<double>(kMostBytes)));
}

int64_t widthOf(const TensorInfo& info)
{
    return std::max(bitsOf(info.type) / 8, 1);
}

int64_t bytesOf(const TensorInfo& info)
{
    return product({info.shape.count(), widthOf(info)});
}

int64_t shapeBytesOf(const TensorInfo& info)
{
    return kWord * (1 + info.shape.rank());
}

KernelMemory weightedMemory(const NodeFacts& node)
{
    const Op op = node.code().op;
    const TensorInfo& weights = node.input(1);
    const DataType type = node.output().type;
    KernelMemory memory;
    if (op != Op::FullyConnected || (isInteger(type) && weights.quantization.isPerChannel())) {
        // A multiplier and a shift for each channel, which convolutions take in float models too.
        memory.persistent.assign(2, kWord * extentOf(weights, op == Op::DepthwiseConv2d ? 3 : 0));
    }
    if (weights.type == DataType::Int4) {
        memory.scratch.push_back(bytesOf(weights));
    }
    if (op == Op::TransposeConv && isInteger(type)) {
        memory.scratch.push_back(product({node.output().shape.count(), type == DataType::Int16 ? 8 : kWord}));
        if (node.input(3).type == DataType::Int16) {
            memory.scratch.push_back(product({node.input(3).shape.count(), 8}));
        }
    }
    return memory;
}

KernelMemory matrixProductMemory(const NodeFacts& node)
{
    constexpr int64_t kQuantizationBytes = 28;
    KernelMemory memory;
    if (isInteger(node.input(0).type)) {
        memory.persistent.push_back(kQuantizationBytes);
    }
    for (const int position : {0, 1}) {
        // The kernel keeps a transposed copy for good, even of an activation.
        if (position == 0 ? node.options().flag("adj_x") : !node.options().flag("adj_y")) {
            const TensorInfo& input = node.input(position);
            memory.persistent.insert(memory.persistent.end(), {kEvalTensorBytes, shapeBytesOf(input), bytesOf(input)});
        }
    }
    memory.persistent.push_back(shapeBytesOf(node.output()));
    return memory;
}

KernelMemory reductionMemory(const NodeFacts& node)
{
    KernelMemory memory;
    if ((node.code().op == Op::Mean || node.code().op == Op::Sum) && isInteger(node.input(0).type)) {
        memory.scratch.push_back(product({kWord, node.output().shape.count()}));
    }
    memory.scratch.push_back(kWord * node.input(0).shape.rank());
    memory.scratch.push_back(product({kWord, node.input(1).shape.count()}));
    return memory;
}

KernelMemory detectionMemory(const NodeFacts& node, const Options& options)
{
    const int64_t boxes = extentOf(node.input(0), 1);
    const int64_t detections = options.integer("max_detections");
    const auto perBox = [&](int64_t words) { return product({boxes, words, kWord}); };
    return {.scratch = {boxes, perBox(4), perBox(extentOf(node.input(1), 2)), perBox(1), perBox(1), perBox(detections),
                        perBox(detections), perBox(1), perBox(detections),
                        perBox(std::max(options.integer("num_classes"), detections)),
                        perBox(std::min(boxes, detections))}};
}

/// Two tables of pointers, and a ring of twice the capacity for each row of the input.
KernelMemory ringMemory(int64_t rows, int64_t capacity)
{
    constexpr int64_t kRingHeaderBytes = 24;
    constexpr int64_t kAlignment = 16;
    const int64_t ring = (kRingHeaderBytes + product({capacity, 4}) + kAlignment - 1) / kAlignment * kAlignment;
    return {{product({rows, kWord}), product({rows, kWord}), product({rows, ring})}};
}

KernelMemory customMemory(const NodeFacts& node)
{
    const std::string& name = node.code().customName;
    const Options options = decodeFlexBufferMap(node.op().customOptions).value_or(Options());
    const auto option = [&](const char* key) { return std::clamp<int64_t>(options.integer(key), 0, 1 << 30); };
    const TensorInfo& input = node.input(0);
    const int64_t length = std::max<int64_t>(extentOf(input, -1), 1);
    const int64_t rows = input.shape.count() / length;
    if (name == "TFLite_Detection_PostProcess") {
        return detectionMemory(node, options);
    }
    if (name == "SignalRfft" || name == "SignalIrfft") {
        // KissFFT's two headers, and two and a half complex factors for each pair of samples.
        constexpr int64_t kFftHeaderBytes = 276;
        const int64_t samples = option("fft_length") * widthOf(input);
        return {{kFftHeaderBytes + samples * 5 / 2},
                name == "SignalRfft" ? std::vector{samples} : std::vector<int64_t>()};
    }
    if (name == "SignalDelay") {
        return ringMemory(rows, length + option("delay_length"));
    }
    if (name == "SignalFramer") {
        const int64_t step = std::max<int64_t>(option("frame_step"), 1);
        return ringMemory(rows, (option("frame_size") + step - 1) / step * step);
    }
    if (name == "SignalStacker") {
        return ringMemory(1, option("num_channels") *
                                 (option("stacker_left_context") + option("stacker_right_context") + 1));
    }
    if (name == "SignalOverlapAdd") {
        const int64_t signals = rows / std::max<int64_t>(extentOf(input, -2), 1);
        return {{product({signals, kWord}), product({signals, (length * widthOf(input) + 15) / 16 * 16})}};
    }
    if (name == "SignalFilterBank") {
        return {{8 * (option("num_channels") + 1)}};
    }
    if (name == "SignalFilterBankSpectralSubtraction") {
        return {{kWord * option("num_channels")}};
    }
    if (name == "TFLM_DECODE") {
        constexpr int64_t kLargestDecoderBytes = 80;
        return {{kWord * node.outputCount(), kLargestDecoderBytes * node.outputCount()}};
    }
    return {};
}

} // namespace

KernelMemory microMemoryOf(const NodeFacts& node)
{
    using enum Op;
    constexpr int64_t kRescalingBytes = 40;
    constexpr int64_t kSoftmaxTableBytes = 513 * int64_t{2};
    const TensorInfo& input = node.input(0);
    const std::vector<int64_t> ifInt8 =
        input.type == DataType::Int8 ? std::vector{kRescalingBytes} : std::vector<int64_t>();
    switch (node.code().op) {
    case Conv2d:
    case DepthwiseConv2d:
    case FullyConnected:
    case TransposeConv: return weightedMemory(node);
    case BatchMatmul: return matrixProductMemory(node);
    case Mean:
    case Sum:
    case ReduceAll:
    case ReduceMax:
    case ReduceMin: return reductionMemory(node);
    case DepthToSpace:
    case EmbeddingLookup:
    case Gather:
    case GatherNd:
    case L2Pool2d:
    case SpaceToDepth: return {{shapeBytesOf(node.output())}};
    case AddN: return {ifInt8, {kWord * node.inputCount()}};
    case Cumsum:
    case LogSoftmax: return {ifInt8};
    case Softmax: return {std::vector<int64_t>(input.type == DataType::Int16 ? 2 : 0, kSoftmaxTableBytes)};
    case MirrorPad: return {.scratch = std::vector<int64_t>(2, kWord * input.shape.rank())};
    case Svdf: {
        KernelMemory memory{.scratch = {product({kWord, extentOf(input, 0), extentOf(node.input(1), 0)})}};
        if (isInteger(input.type)) {
            memory.scratch.push_back(product({kWord, node.output().shape.count()}));
        }
        return memory;
    }
    case UnidirectionalSequenceLstm: return {.scratch = std::vector<int64_t>(4, bytesOf(node.input(19)))};
    case Custom: return customMemory(node);
    default: return {};
    }
}

} // namespace tensorstep::targets
