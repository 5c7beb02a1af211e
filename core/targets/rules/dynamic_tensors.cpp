#include "core/targets/rules/dynamic_tensors.h"

#include "core/targets/rules/rule.h"

#include <algorithm>

namespace tensorstep::targets {
namespace {

using enum Op;

struct SizeSource {
    OpSet ops;
    /// The inputs whose values give the output's shape.
    Operands operands;
};

constexpr SizeSource kSizeSources[] = {
    {{Fill, Split, TransposeConv, Conv3dTranspose, Where, RandomUniform, RandomStandardNormal}, in(0)},
    {{ArgMax, ArgMin, BroadcastTo, ExpandDims, MirrorPad, OneHot, Pad, Padv2, Reshape, ResizeBilinear,
      ResizeNearestNeighbor, Rfft2d, SparseToDense, Tile, TopkV2, Transpose, Dilate},
     in(1)},
    {{Mean, Sum, ReduceMax, ReduceMin, ReduceProd, ReduceAll, ReduceAny}, in(1)},
    {{Multinomial, SegmentSum}, in(0, 1)},
    {{BatchToSpaceNd, SpaceToBatchNd, Slice, SplitV}, in(1, 2)},
    {{UnsortedSegmentMax, UnsortedSegmentMin, UnsortedSegmentProd, UnsortedSegmentSum}, in(1, 2)},
    {{NonMaxSuppressionV4, NonMaxSuppressionV5, ScatterNd}, in(2)},
    {{Range}, in(0, 2)},
    {{StridedSlice}, in(1, 3)},
};

/// These compute their output while they are prepared, if all of their inputs are known by then.
constexpr OpSet kFolding{BroadcastArgs, Concatenation, Gather, Mul, Range, ReduceProd, Reshape, StridedSlice, Tile};
constexpr OpSet kAlwaysDynamic{Unique, EmbeddingLookupSparse};

class Tracer {
public:
    explicit Tracer(const Model& model) : model_(model), firstNodes_(model.subgraphs.size())
    {
        // Converters put a body after its caller, so this order knows every callee.
        for (int subgraph = static_cast<int>(model.subgraphs.size()); subgraph-- > 0;) {
            firstNodes_[subgraph] = trace(GraphFacts(model, subgraph));
        }
    }

    std::vector<std::optional<int>> takeResult() { return std::move(firstNodes_); }

private:
    std::optional<int> trace(const GraphFacts& graph)
    {
        const Subgraph& subgraph = model_.subgraphs[graph.subgraph];
        known_.assign(subgraph.tensors.size(), false);
        for (int index = 0; index < std::ssize(subgraph.operators); ++index) {
            const NodeFacts node(graph, index);
            if (isDynamic(node)) {
                return index;
            }
            const Op op = node.code().op;
            const bool folds =
                op == Op::Shape || op == Rank || (kFolding.contains(node.code()) && knows(node, kInputs));
            if (folds && node.outputIndex(0) >= 0) {
                known_[node.outputIndex(0)] = true;
            }
        }
        return std::nullopt;
    }

    bool knows(const NodeFacts& node, Operands operands) const
    {
        for (int position = 0; position < node.inputCount(); ++position) {
            const bool matters = (operands.inputs >> std::min(position, 31) & 1) != 0 && node.has(position);
            if (matters && !node.input(position).isConstant() && !known_[node.inputIndex(position)]) {
                return false;
            }
        }
        return true;
    }

    bool isDynamic(const NodeFacts& node) const
    {
        const OperatorCode& code = node.code();
        const auto isOpen = [](const TensorInfo& info) { return std::ranges::count(info.shapeSignature, -1) > 0; };
        for (const int index : node.op().outputs) {
            const TensorInfo& output = node.tensor(index);
            const bool isHandle = output.type == DataType::Resource && code.op != VarHandle;
            if (isHandle || output.type == DataType::String || output.type == DataType::Variant ||
                (code.isFlex() && isOpen(output))) {
                return true;
            }
        }
        if (kAlwaysDynamic.contains(code) || ((code.op == Slice || code.op == TopkV2) && isOpen(node.input(0))) ||
            ((code.op == Pad || code.op == Padv2) && node.input(0).shape.empty()) ||
            (code.op == ReadVariable && node.output().shape.empty())) {
            return true;
        }
        if (code.op == StridedSlice && node.options().flag("offset")) {
            return !knows(node, in(3));
        }
        for (const SizeSource& source : kSizeSources) {
            if (source.ops.contains(code)) {
                return !knows(node, source.operands);
            }
        }
        return code.op != CallOnce && callsSomethingDynamic(node);
    }

    bool callsSomethingDynamic(const NodeFacts& node) const
    {
        std::vector<int> called = calledSubgraphs(model_, node.op());
        if (node.code().op == While && !called.empty()) {
            called.erase(called.begin());
        }
        return node.outputCount() > 0 &&
               std::ranges::any_of(called, [this](int subgraph) { return firstNodes_[subgraph].has_value(); });
    }

    const Model& model_;
    std::vector<std::optional<int>> firstNodes_;
    /// By tensor of the subgraph being traced: computed, but before the first run.
    std::vector<bool> known_;
};

} // namespace

std::vector<std::optional<int>> firstDynamicNodes(const Model& model)
{
    return Tracer(model).takeResult();
}

} // namespace tensorstep::targets
