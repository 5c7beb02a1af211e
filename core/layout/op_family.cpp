#include "core/layout/op_family.h"

#include <array>

namespace tensorstep::layout {
namespace {

/// Builtins that are not listed compute element by element, and count as arithmetic.
std::array<OpFamily, kOpCount> makeTable()
{
    using enum Op;
    std::array<OpFamily, kOpCount> table{};
    table.fill(OpFamily::Arithmetic);
    const auto put = [&](OpFamily family, std::initializer_list<Op> ops) {
        for (const Op op : ops) {
            table[static_cast<size_t>(op)] = family;
        }
    };
    // clang-format off
    put(OpFamily::Convolution, {Conv2d, DepthwiseConv2d, TransposeConv, Conv3d, Conv3dTranspose, StablehloConvolution});
    put(OpFamily::Dense, {FullyConnected, BatchMatmul, StablehloDotGeneral, EmbeddingLookup, EmbeddingLookupSparse,
                          LshProjection});
    put(OpFamily::Recurrent, {Lstm, Rnn, Svdf, UnidirectionalSequenceRnn, UnidirectionalSequenceLstm,
                              BidirectionalSequenceRnn, BidirectionalSequenceLstm});
    put(OpFamily::Activation, {Logistic, Relu, ReluN1To1, Relu6, Relu0To1, Softmax, LogSoftmax, Tanh, Prelu, LeakyRelu,
                               Elu, HardSwish, Gelu, L2Normalization, LocalResponseNormalization, StablehloLogistic,
                               StablehloTanh});
    put(OpFamily::Pooling, {AveragePool2d, L2Pool2d, MaxPool2d, Mean, Sum, ReduceProd, ReduceMax, ReduceMin, ReduceAny,
                            ReduceAll, ArgMax, ArgMin, TopkV2, Cumsum, SegmentSum, UnsortedSegmentProd,
                            UnsortedSegmentMax, UnsortedSegmentSum, UnsortedSegmentMin, ReduceWindow, StablehloReduce,
                            StablehloReduceWindow, NonMaxSuppressionV4, NonMaxSuppressionV5});
    put(OpFamily::Shape, {Concatenation, DepthToSpace, SpaceToDepth, Reshape, ResizeBilinear, ResizeNearestNeighbor,
                          ConcatEmbeddings, Pad, Padv2, MirrorPad, Gather, GatherNd, BatchToSpaceNd, SpaceToBatchNd,
                          Transpose, Squeeze, StridedSlice, Split, SplitV, Slice, SparseToDense, Tile, ExpandDims,
                          Op::Shape, Rank, Pack, Unpack, OneHot, ZerosLike, Fill, Range, Unique, ReverseV2, Where,
                          ReverseSequence, MatrixDiag, MatrixSetDiag, ScatterNd, BroadcastTo, BroadcastArgs,
                          DynamicUpdateSlice, Dilate, StablehloReshape, StablehloConcatenate, StablehloBroadcastInDim,
                          StablehloSlice, StablehloScatter, StablehloDynamicSlice, StablehloDynamicUpdateSlice,
                          StablehloPad, StablehloIota, StablehloSort, StablehloGather, StablehloTranspose});
    put(OpFamily::Conversion, {Dequantize, Quantize, FakeQuant, Cast, Bitcast, Densify, StablehloConvert});
    put(OpFamily::Control, {Call, If, While, CallOnce, StablehloWhile, StablehloComposite, StablehloCase, VarHandle,
                            ReadVariable, AssignVariable, Hashtable, HashtableFind, HashtableImport, HashtableSize,
                            HashtableLookup});
    put(OpFamily::Other, {Custom, Delegate, PlaceholderForGreaterOpCodes, StablehloCustomCall, SkipGram,
                          RandomStandardNormal, RandomUniform, Multinomial, StablehloRngBitGenerator});
    // clang-format on
    return table;
}

} // namespace

OpFamily familyOf(Op op)
{
    static const std::array<OpFamily, kOpCount> kTable = makeTable();
    return isKnown(op) ? kTable[static_cast<size_t>(op)] : OpFamily::Other;
}

std::string_view titleOf(OpFamily family)
{
    static constexpr std::array<std::string_view, kOpFamilyCount> kTitles = {
        "Convolution", "Dense and embedding", "Recurrent",  "Activation",        "Pooling and reduction",
        "Arithmetic",  "Shape and movement",  "Conversion", "Control and state", "Custom and other"};
    return kTitles[static_cast<size_t>(family)];
}

} // namespace tensorstep::layout
