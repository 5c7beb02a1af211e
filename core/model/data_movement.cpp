#include "core/model/data_movement.h"

#include <numeric>

namespace tensorstep {
namespace {

std::vector<int> copiedPositions(Op op, int inputCount)
{
    switch (op) {
    case Op::Concatenation:
    case Op::Pack: {
        std::vector<int> all(inputCount);
        std::iota(all.begin(), all.end(), 0);
        return all;
    }
    case Op::Reshape:
    case Op::Squeeze:
    case Op::ExpandDims:
    case Op::Densify:
    case Op::Transpose:
    case Op::Slice:
    case Op::StridedSlice:
    case Op::SplitV:
    case Op::Unpack:
    case Op::Gather:
    case Op::GatherNd:
    case Op::Tile:
    case Op::BroadcastTo:
    case Op::ReverseV2:
    case Op::ReverseSequence:
    case Op::MirrorPad:
    case Op::SpaceToDepth:
    case Op::DepthToSpace:
    case Op::SpaceToBatchNd:
    case Op::BatchToSpaceNd:
    case Op::ResizeNearestNeighbor:
    case Op::MatrixDiag: return {0};
    case Op::Split:
    case Op::Fill:
    case Op::EmbeddingLookup: return {1};
    case Op::Pad:
    case Op::Padv2:
    case Op::Dilate: return {0, 2};
    case Op::DynamicUpdateSlice:
    case Op::MatrixSetDiag: return {0, 1};
    case Op::Select:
    case Op::SelectV2: return {1, 2};
    case Op::OneHot:
    case Op::SparseToDense: return {2, 3};
    default: return {};
    }
}

} // namespace

std::vector<int> copiedInputs(Op op, int inputCount)
{
    std::vector<int> positions = copiedPositions(op, inputCount);
    std::erase_if(positions, [&](int position) { return position >= inputCount; });
    return positions;
}

} // namespace tensorstep
