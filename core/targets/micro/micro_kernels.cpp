#include "core/targets/micro/micro_kernels.h"

#include <algorithm>

namespace tensorstep::targets {
namespace {

constexpr std::pair<Op, MicroKernel> kBuiltins[] = {
    {Op::Abs, {"AddAbs", 0, 28}},
    {Op::Add, {"AddAdd", 8, 60}},
    {Op::AddN, {"AddAddN"}},
    {Op::ArgMax, {"AddArgMax", 4, 0}},
    {Op::ArgMin, {"AddArgMin", 4, 0}},
    {Op::AssignVariable, {"AddAssignVariable", 0, 4}},
    {Op::AveragePool2d, {"AddAveragePool2D", 40, 32}},
    {Op::BatchMatmul, {"AddBatchMatMul", 3, 16}},
    {Op::BatchToSpaceNd, {"AddBatchToSpaceNd"}},
    {Op::BroadcastArgs, {"AddBroadcastArgs"}},
    {Op::BroadcastTo, {"AddBroadcastTo"}},
    {Op::CallOnce, {"AddCallOnce", 4, 8}},
    {Op::Cast, {"AddCast", 8, 0}},
    {Op::Ceil, {"AddCeil"}},
    {Op::Concatenation, {"AddConcatenation", 8, 64}},
    {Op::Conv2d, {"AddConv2D", 28, 64}},
    {Op::Cos, {"AddCos"}},
    {Op::Cumsum, {"AddCumSum", 2, 0}},
    {Op::DepthToSpace, {"AddDepthToSpace", 4, 0}},
    {Op::DepthwiseConv2d, {"AddDepthwiseConv2D", 28, 64}},
    {Op::Dequantize, {"AddDequantize", 0, 32}},
    {Op::Div, {"AddDiv", 4, 28}},
    {Op::DynamicUpdateSlice, {"AddDynamicUpdateSlice"}},
    {Op::Elu, {"AddElu", 0, 256}},
    {Op::EmbeddingLookup, {"AddEmbeddingLookup", 0, 8}},
    {Op::Equal, {"AddEqual", 0, 32}},
    {Op::Exp, {"AddExp"}},
    {Op::ExpandDims, {"AddExpandDims"}},
    {Op::Fill, {"AddFill"}},
    {Op::Floor, {"AddFloor"}},
    {Op::FloorDiv, {"AddFloorDiv"}},
    {Op::FloorMod, {"AddFloorMod"}},
    {Op::FullyConnected, {"AddFullyConnected", 16, 56}},
    {Op::Gather, {"AddGather", 8, 0}},
    {Op::GatherNd, {"AddGatherNd"}},
    {Op::Greater, {"AddGreater", 0, 32}},
    {Op::GreaterEqual, {"AddGreaterEqual", 0, 32}},
    {Op::HardSwish, {"AddHardSwish", 0, 20}},
    {Op::If, {"AddIf", 8, 8}},
    {Op::L2Normalization, {"AddL2Normalization", 4, 4}},
    {Op::L2Pool2d, {"AddL2Pool2D", 40, 0}},
    {Op::LeakyRelu, {"AddLeakyRelu", 4, 24}},
    {Op::Less, {"AddLess", 0, 32}},
    {Op::LessEqual, {"AddLessEqual", 0, 32}},
    {Op::Log, {"AddLog"}},
    {Op::LogSoftmax, {"AddLogSoftmax"}},
    {Op::LogicalAnd, {"AddLogicalAnd"}},
    {Op::LogicalNot, {"AddLogicalNot"}},
    {Op::LogicalOr, {"AddLogicalOr"}},
    {Op::Logistic, {"AddLogistic", 0, 16}},
    {Op::MaxPool2d, {"AddMaxPool2D", 40, 32}},
    {Op::Maximum, {"AddMaximum"}},
    {Op::Mean, {"AddMean", 1, 44}},
    {Op::Minimum, {"AddMinimum"}},
    {Op::MirrorPad, {"AddMirrorPad", 4, 20}},
    {Op::Mul, {"AddMul", 4, 36}},
    {Op::Neg, {"AddNeg"}},
    {Op::NotEqual, {"AddNotEqual", 0, 32}},
    {Op::Pack, {"AddPack", 8, 0}},
    {Op::Pad, {"AddPad", 0, 56}},
    {Op::Padv2, {"AddPadV2", 0, 56}},
    {Op::Prelu, {"AddPrelu", 0, 28}},
    {Op::Quantize, {"AddQuantize", 0, 32}},
    {Op::ReadVariable, {"AddReadVariable"}},
    {Op::ReduceAll, {"AddReduceAll", 1, 44}},
    {Op::ReduceMax, {"AddReduceMax", 1, 44}},
    {Op::ReduceMin, {"AddReduceMin", 1, 44}},
    {Op::Relu, {"AddRelu", 0, 28}},
    {Op::Relu6, {"AddRelu6", 0, 8}},
    {Op::Reshape, {"AddReshape", 36, 0}},
    {Op::ResizeBilinear, {"AddResizeBilinear", 2, 0}},
    {Op::ResizeNearestNeighbor, {"AddResizeNearestNeighbor", 2, 0}},
    {Op::ReverseV2, {"AddReverseV2"}},
    {Op::Round, {"AddRound"}},
    {Op::Rsqrt, {"AddRsqrt", 0, 28}},
    {Op::SelectV2, {"AddSelectV2", 0, 1}},
    {Op::Shape, {"AddShape", 4, 0}},
    {Op::Sin, {"AddSin"}},
    {Op::Slice, {"AddSlice"}},
    {Op::Softmax, {"AddSoftmax", 4, 56}},
    {Op::SpaceToBatchNd, {"AddSpaceToBatchNd", 0, 4}},
    {Op::SpaceToDepth, {"AddSpaceToDepth", 4, 0}},
    {Op::Split, {"AddSplit", 4, 0}},
    {Op::SplitV, {"AddSplitV", 4, 0}},
    {Op::Sqrt, {"AddSqrt"}},
    {Op::Square, {"AddSquare"}},
    {Op::SquaredDifference, {"AddSquaredDifference", 0, 112}},
    {Op::Squeeze, {"AddSqueeze", 36, 0}},
    {Op::StridedSlice, {"AddStridedSlice", 24, 84}},
    {Op::Sub, {"AddSub", 8, 52}},
    {Op::Sum, {"AddSum", 1, 44}},
    {Op::Svdf, {"AddSvdf", 12, 48}},
    {Op::Tanh, {"AddTanh", 0, 16}},
    {Op::Transpose, {"AddTranspose"}},
    {Op::TransposeConv, {"AddTransposeConv", 20, 80}},
    {Op::UnidirectionalSequenceLstm, {"AddUnidirectionalSequenceLSTM", 16, 688}},
    {Op::Unpack, {"AddUnpack", 8, 0}},
    {Op::VarHandle, {"AddVarHandle", 8, 4}},
    {Op::While, {"AddWhile", 8, 8}},
    {Op::ZerosLike, {"AddZerosLike"}},
};

constexpr std::pair<std::string_view, MicroKernel> kCustom[] = {
    {"CIRCULAR_BUFFER", {"AddCircularBuffer", 0, 8}},
    {"TFLM_DECODE", {"AddDecode"}},
    {"SignalDelay", {"AddDelay", 0, 20}},
    {"TFLite_Detection_PostProcess", {"AddDetectionPostprocess", 0, 112}},
    {"SignalEnergy", {"AddEnergy", 0, 8}},
    {"ethos-u", {"AddEthosU", 0, 16}},
    {"SignalFftAutoScale", {"AddFftAutoScale"}},
    {"SignalFilterBank", {"AddFilterBank", 0, 36}},
    {"SignalFilterBankLog", {"AddFilterBankLog", 0, 8}},
    {"SignalFilterBankSquareRoot", {"AddFilterBankSquareRoot"}},
    {"SignalFilterBankSpectralSubtraction", {"AddFilterBankSpectralSubtraction", 0, 44}},
    {"SignalFramer", {"AddFramer", 0, 28}},
    {"SignalIrfft", {"AddIrfft", 0, 24}},
    {"SignalOverlapAdd", {"AddOverlapAdd", 0, 24}},
    {"SignalPCAN", {"AddPCAN", 0, 4}},
    {"SignalRfft", {"AddRfft", 0, 32}},
    {"SignalStacker", {"AddStacker", 0, 36}},
    {"SignalWindow", {"AddWindow", 0, 8}},
};

template <class Table, class Key>
const MicroKernel* lookUp(const Table& table, const Key& key)
{
    const auto found = std::ranges::find_if(table, [&](const auto& row) { return row.first == key; });
    return found != std::end(table) ? &found->second : nullptr;
}

} // namespace

const MicroKernel* microKernelOf(const OperatorCode& code)
{
    return code.op == Op::Custom ? lookUp(kCustom, code.customName) : lookUp(kBuiltins, code.op);
}

int64_t resourceVariableCount(const Model& model)
{
    int64_t count = 0;
    for (const Subgraph& subgraph : model.subgraphs) {
        count += std::ranges::count(subgraph.operators, Op::VarHandle,
                                    [&](const Operator& op) { return model.operatorCodes[op.code].op; });
    }
    return count;
}

} // namespace tensorstep::targets
