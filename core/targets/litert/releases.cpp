#include "core/targets/litert/releases.h"

#include "core/base/parsing.h"

#include <algorithm>
#include <array>

namespace tensorstep {
namespace {

struct History {
    Op op;
    /// Versions before this one are as old as release 2.0.
    int firstVersion;
    /// For it and each later version, the x of the release 2.x that brought it.
    std::array<uint8_t, 10> releases;
};

constexpr History kHistories[] = {
    {Op::Add, 3, {4, 6, 13, 23}},
    {Op::AveragePool2d, 3, {3}},
    {Op::Concatenation, 3, {3, 14, 21, 23, 23}},
    {Op::Conv2d, 4, {3, 4, 9, 11, 15}},
    {Op::DepthwiseConv2d, 4, {2, 3, 3, 11}},
    {Op::DepthToSpace, 1, {1, 5}},
    {Op::Dequantize, 4, {2, 7, 18, 21, 22, 23}},
    {Op::EmbeddingLookup, 4, {18, 21}},
    {Op::FullyConnected, 6, {1, 3, 3, 3, 11, 15, 17, 18, 21}},
    {Op::Logistic, 3, {3}},
    {Op::Lstm, 4, {3}},
    {Op::MaxPool2d, 3, {3}},
    {Op::Mul, 4, {3, 6, 11, 13, 23}},
    {Op::Relu, 2, {1, 5}},
    {Op::Relu6, 3, {5}},
    {Op::ResizeBilinear, 3, {2, 5}},
    {Op::Rnn, 3, {3}},
    {Op::Softmax, 3, {3, 23}},
    {Op::Svdf, 3, {2, 3}},
    {Op::Tanh, 3, {3}},
    {Op::Pad, 3, {4, 6, 20, 23}},
    {Op::UnidirectionalSequenceRnn, 3, {3}},
    {Op::Gather, 4, {4, 5, 13, 15, 23}},
    {Op::BatchToSpaceNd, 3, {3, 12}},
    {Op::SpaceToBatchNd, 3, {3, 12}},
    {Op::Transpose, 4, {3, 4, 12, 20, 22, 23}},
    {Op::Mean, 3, {4}},
    {Op::Sub, 3, {3, 4, 4}},
    {Op::Div, 2, {3}},
    {Op::Squeeze, 2, {5}},
    {Op::UnidirectionalSequenceLstm, 3, {3, 12}},
    {Op::StridedSlice, 3, {1, 2, 5, 6, 14, 14}},
    {Op::BidirectionalSequenceRnn, 3, {3}},
    {Op::Exp, 2, {12}},
    {Op::TopkV2, 3, {13}},
    {Op::Split, 4, {3, 23}},
    {Op::Cast, 2, {7, 8, 9, 12, 15, 17, 21, 23}},
    {Op::Maximum, 3, {3, 3}},
    {Op::ArgMax, 3, {9}},
    {Op::Minimum, 3, {3, 3}},
    {Op::Less, 3, {13}},
    {Op::Padv2, 3, {4, 6, 20, 23}},
    {Op::GreaterEqual, 3, {13}},
    {Op::Select, 3, {12, 12}},
    {Op::Slice, 4, {4, 5, 14, 21, 23}},
    {Op::Sin, 2, {23}},
    {Op::TransposeConv, 2, {2, 3, 13, 15}},
    {Op::Tile, 2, {2, 8}},
    {Op::Equal, 3, {3, 13, 21}},
    {Op::NotEqual, 3, {3, 21}},
    {Op::Log, 2, {15}},
    {Op::Sqrt, 2, {21}},
    {Op::Rsqrt, 2, {5, 15}},
    {Op::ArgMin, 3, {9}},
    {Op::ReduceProd, 2, {6}},
    {Op::ReduceMax, 3, {5}},
    {Op::Pack, 3, {3, 13, 23}},
    {Op::Unpack, 3, {2, 3, 22, 23}},
    {Op::ReduceMin, 3, {5}},
    {Op::FloorDiv, 3, {13}},
    {Op::Fill, 2, {3, 5, 12, 23}},
    {Op::FloorMod, 2, {13}},
    {Op::Range, 2, {14}},
    {Op::ResizeNearestNeighbor, 3, {3, 4}},
    {Op::LeakyRelu, 2, {3}},
    {Op::SquaredDifference, 2, {5}},
    {Op::MirrorPad, 2, {3, 12}},
    {Op::Abs, 2, {4, 5, 6, 12}},
    {Op::SplitV, 2, {3, 23}},
    {Op::ReverseV2, 2, {2, 5, 23}},
    {Op::GatherNd, 2, {3, 5, 13, 16, 23}},
    {Op::Cos, 2, {23}},
    {Op::Where, 2, {8}},
    {Op::Quantize, 3, {7, 21, 21, 21}},
    {Op::NonMaxSuppressionV4, 1, {1}},
    {Op::NonMaxSuppressionV5, 1, {1}},
    {Op::ScatterNd, 1, {1}},
    {Op::SelectV2, 1, {2, 12}},
    {Op::Densify, 1, {2}},
    {Op::SegmentSum, 1, {2}},
    {Op::BatchMatmul, 1, {3, 3, 4, 5}},
    {Op::Cumsum, 1, {4}},
    {Op::CallOnce, 1, {5}},
    {Op::BroadcastTo, 2, {5, 5, 23}},
    {Op::Rfft2d, 1, {5}},
    {Op::Conv3d, 1, {5}},
    {Op::Imag, 1, {5}},
    {Op::Real, 1, {5}},
    {Op::ComplexAbs, 1, {5}},
    {Op::Hashtable, 1, {5}},
    {Op::HashtableFind, 1, {5}},
    {Op::HashtableImport, 1, {5}},
    {Op::HashtableSize, 1, {5}},
    {Op::ReduceAll, 1, {6}},
    {Op::Conv3dTranspose, 1, {6}},
    {Op::VarHandle, 1, {6}},
    {Op::ReadVariable, 1, {6}},
    {Op::AssignVariable, 1, {6}},
    {Op::BroadcastArgs, 1, {6}},
    {Op::RandomStandardNormal, 1, {8}},
    {Op::Bucketize, 1, {8}},
    {Op::RandomUniform, 1, {8}},
    {Op::Multinomial, 1, {8}},
    {Op::Gelu, 1, {9, 9, 23}},
    {Op::DynamicUpdateSlice, 1, {9, 17, 19, 20, 21, 22}},
    {Op::Relu0To1, 1, {10}},
    {Op::UnsortedSegmentProd, 1, {10}},
    {Op::UnsortedSegmentMax, 1, {10}},
    {Op::UnsortedSegmentSum, 1, {10}},
    {Op::Atan2, 1, {10}},
    {Op::UnsortedSegmentMin, 1, {11}},
    {Op::Sign, 1, {11, 12}},
    {Op::Bitcast, 1, {13}},
    {Op::BitwiseXor, 1, {13}},
    {Op::RightShift, 1, {13}},
    {Op::StablehloAdd, 1, {16}},
    {Op::StablehloMultiply, 1, {16}},
    {Op::StablehloMaximum, 1, {16}},
    {Op::StablehloAnd, 1, {17}},
    {Op::StablehloMinimum, 1, {16}},
    {Op::StablehloScatter, 1, {15}},
    {Op::StablehloPad, 1, {16}},
    {Op::StablehloReduceWindow, 1, {16}},
    {Op::StablehloGather, 1, {16}},
    {Op::Dilate, 1, {15}},
    {Op::StablehloRngBitGenerator, 1, {15}},
    {Op::ReduceWindow, 1, {15}},
    {Op::StablehloComposite, 1, {17}},
    {Op::StablehloShiftLeft, 1, {17}},
    {Op::StablehloCase, 1, {17}},
};

} // namespace

std::optional<Release> parseRelease(std::string_view text)
{
    if (!text.starts_with("2.")) {
        return std::nullopt;
    }
    text.remove_prefix(2);
    const size_t dot = text.find('.');
    const std::optional<int> number = parseIndex(text.substr(0, dot));
    const bool endsWell = dot == std::string_view::npos || parseIndex(text.substr(dot + 1));
    return number && endsWell ? std::optional(Release{*number}) : std::nullopt;
}

std::string toString(Release release)
{
    return fmt::format("2.{}", release.number);
}

Release firstReleaseWith(const OperatorCode& code)
{
    const History* history = std::ranges::find(kHistories, code.op, &History::op);
    if (history == std::end(kHistories) || code.version < history->firstVersion) {
        return {0};
    }
    const size_t index = code.version - history->firstVersion;
    return index < history->releases.size() && history->releases[index] > 0 ? Release{history->releases[index]}
                                                                            : kNewestRelease;
}

} // namespace tensorstep
