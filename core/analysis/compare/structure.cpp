#include "core/analysis/compare/structure.h"

#include "core/base/text.h"

#include <array>

namespace tensorstep {
namespace {

using Kind = Change::Kind;

/// "int8 (scale 0.05, zero point -128)"
std::string storageOf(const TensorInfo& info)
{
    const Quantization& quantization = info.quantization;
    if (!isInteger(info.type) || !quantization.isAffine()) {
        return toString(info.type) + (quantization.blocks ? " (by block)" : "");
    }
    if (quantization.isPerChannel()) {
        const auto [least, most] = std::ranges::minmax(quantization.scales);
        return fmt::format("{} ({} scales, {:.4g} to {:.4g})", info.type, quantization.scales.size(), least, most);
    }
    return fmt::format("{} (scale {:.7g}, zero point {})", info.type, quantization.scale(), quantization.zeroPoint());
}

class Differ {
public:
    Differ(const Dataflow& a, const Dataflow& b, const Matching& matching, const CancelFlag& cancel)
        : a_(a), b_(b), matching_(matching), cancel_(cancel)
    {}

    std::vector<Change> changes()
    {
        diffPorts(a_.graph.inputs, b_.graph.inputs, Kind::InputOrder, "input");
        diffPorts(a_.graph.outputs, b_.graph.outputs, Kind::OutputOrder, "output");
        for (const int input : a_.graph.inputs) {
            diffTensor(input, matching_.tensors.inB(input));
        }
        for (int node = 0; node < a_.nodeCount(); ++node) {
            cancel_.throwIfRequested();
            standAt(node, matching_.nodes.inB(node));
            if (nodeB_) {
                diffNode(node, nodeB_->node);
            } else {
                note(Kind::NodeRemoved, fmt::format("{} is only in A", a_.code(node).name()));
            }
        }
        for (int node = 0; node < b_.nodeCount(); ++node) {
            if (matching_.nodes.inA(node) < 0) {
                standAt(-1, node);
                note(Kind::NodeAdded, fmt::format("{} is only in B", b_.code(node).name()));
            }
        }
        std::ranges::stable_sort(changes_, {}, &Change::kind);
        return std::move(changes_);
    }

private:
    void standAt(int a, int b)
    {
        nodeA_ = a < 0 ? std::nullopt : std::optional(NodeId{a_.subgraph, a});
        nodeB_ = b < 0 ? std::nullopt : std::optional(NodeId{b_.subgraph, b});
    }

    void note(Kind kind, std::string text, int tensor = -1, std::optional<double> snrDb = {})
    {
        changes_.push_back({kind, nodeA_, nodeB_,
                            tensor < 0 ? std::nullopt : std::optional(TensorId{a_.subgraph, tensor}), std::move(text),
                            snrDb});
    }

    bool areSameValue(int a, int b) const { return b >= 0 && matching_.tensors.inB(a_.origin(a)) == b_.origin(b); }

    void diffPorts(const std::vector<int>& portsA, const std::vector<int>& portsB, Kind moved, std::string_view noun)
    {
        std::vector<bool> taken(portsB.size());
        for (size_t i = 0; i < portsA.size(); ++i) {
            const int port = portsA[i];
            const auto isPartner = [&](int candidate) { return areSameValue(port, candidate); };
            const size_t at = i < portsB.size() && isPartner(portsB[i])
                                  ? i
                                  : std::ranges::find_if(portsB, isPartner) - portsB.begin();
            const std::string name = fmt::format("{} {} {}", noun, i, quotedName(a_.info(port).name));
            if (at == portsB.size()) {
                note(Kind::Interface, name + " is only in A", port);
                continue;
            }
            taken[at] = true;
            if (at != i) {
                note(moved, fmt::format("{} is {} {} in B", name, noun, at), port);
            }
            if (const DataType type = b_.info(portsB[at]).type; type != a_.info(port).type) {
                note(Kind::Interface, fmt::format("{}: {} → {}", name, a_.info(port).type, type), port);
            }
        }
        for (size_t i = 0; i < portsB.size(); ++i) {
            if (!taken[i]) {
                note(Kind::Interface,
                     fmt::format("{} {} {} is only in B", noun, i, quotedName(b_.info(portsB[i]).name)));
            }
        }
    }

    void diffNode(int a, int b)
    {
        const Operator& opA = a_.op(a);
        const Operator& opB = b_.op(b);
        if (isSameOperator(a_.code(a), b_.code(b))) {
            diffOptions(opA.options, opB.options);
            diffCustomOptions(opA.customOptions, opB.customOptions);
            diffOperands(opA.inputs, opB.inputs, a_.isConversion(a));
        } else {
            note(Kind::Operator, fmt::format("{} → {}", a_.code(a).name(), b_.code(b).name()));
        }
        for (const int output : opA.outputs) {
            diffTensor(output, matching_.tensors.inB(output));
        }
    }

    void diffOptions(const Options& a, const Options& b)
    {
        for (const Options::Field& field : a.fields()) {
            const Options::Field* other = b.find(field.name);
            // Compared as text, so that NaN equals NaN.
            if (other != nullptr ? field.value != other->value && toString(field) != toString(*other) : isSet(field)) {
                note(Kind::Option, fmt::format("{}: {} → {}", printable(field.name), toString(field),
                                               other != nullptr ? toString(*other) : "absent"));
            }
        }
        for (const Options::Field& field : b.fields()) {
            if (a.find(field.name) == nullptr && isSet(field)) {
                note(Kind::Option, fmt::format("{}: absent → {}", printable(field.name), toString(field)));
            }
        }
    }

    /// An absent option reads as zero or empty.
    static bool isSet(const Options::Field& field)
    {
        return std::visit([]<class T>(const T& value) { return value != T(); }, field.value);
    }

    void diffCustomOptions(ByteSpan a, ByteSpan b)
    {
        if (std::ranges::equal(a, b)) {
            return;
        }
        const std::optional<Options> mapA = decodeFlexBufferMap(a);
        const std::optional<Options> mapB = decodeFlexBufferMap(b);
        if (mapA && mapB) {
            diffOptions(*mapA, *mapB);
        } else {
            note(Kind::Option, fmt::format("custom options differ ({} → {} bytes)", a.size(), b.size()));
        }
    }

    void diffOperands(const std::vector<int>& inputsA, const std::vector<int>& inputsB, bool conversion)
    {
        for (size_t i = 0; i < std::max(inputsA.size(), inputsB.size()); ++i) {
            const int a = i < inputsA.size() ? inputsA[i] : -1;
            const int b = i < inputsB.size() ? inputsB[i] : -1;
            if ((a < 0) != (b < 0)) {
                note(Kind::Operands, fmt::format("operand {} is only in {}", i, a < 0 ? "B" : "A"), a);
            } else if (a_.isWeight(a) && b_.isWeight(b)) {
                // The node that reads a converted weight reports it.
                if (!conversion) {
                    diffTensor(a_.origin(a), b_.origin(b));
                    diffWeights(i, a_.origin(a), b_.origin(b));
                }
            } else if (a >= 0 && !areSameValue(a, b) && isRewired(a_.origin(a), b_.origin(b))) {
                note(Kind::Operands,
                     fmt::format("operand {}: {} → {}", i, quotedName(a_.info(a).name), quotedName(b_.info(b).name)),
                     a);
            }
        }
    }

    /// Other mismatches come from an added or removed node, which is listed already.
    bool isRewired(int a, int b) const
    {
        return (matching_.tensors.inB(a) >= 0 && matching_.tensors.inA(b) >= 0) || a_.isWeight(a) != b_.isWeight(b);
    }

    void diffTensor(int a, int b)
    {
        if (a < 0 || b < 0) {
            return;
        }
        const TensorInfo& infoA = a_.info(a);
        const TensorInfo& infoB = b_.info(b);
        if (infoA.shape != infoB.shape) {
            note(Kind::Shape, fmt::format("t{}: {} → {}", a, infoA.shape, infoB.shape), a);
        }
        if (!storeAlike(infoA, infoB)) {
            note(Kind::Quantization, fmt::format("t{}: {} → {}", a, storageOf(infoA), storageOf(infoB)), a);
        }
    }

    void diffWeights(size_t operand, int a, int b)
    {
        const TensorInfo& infoA = a_.info(a);
        const TensorInfo& infoB = b_.info(b);
        const bool sameBytes = storeAlike(infoA, infoB) && !infoA.quantization.blocks && !infoA.sparsity &&
                               std::ranges::equal(infoA.data, infoB.data);
        if (sameBytes || infoA.shape.count() != infoB.shape.count() || !areComparable(infoA.type, infoB.type)) {
            return;
        }
        const RealNumbers weightA = a_.weight(a);
        const RealNumbers weightB = b_.weight(b);
        Difference difference;
        if (weightA.value() && weightB.value()) {
            difference.add(weightA, weightB, cancel_);
        }
        if (!difference.isZero()) {
            note(Kind::Weights,
                 fmt::format("t{} (operand {}): SNR {}, largest change {:.4g}", a, operand,
                             formatSnr(difference.snrDb()), difference.maxAbs()),
                 a, difference.snrDb());
        }
    }

    const Dataflow& a_;
    const Dataflow& b_;
    const Matching& matching_;
    const CancelFlag& cancel_;
    std::optional<NodeId> nodeA_;
    std::optional<NodeId> nodeB_;
    std::vector<Change> changes_;
};

} // namespace

std::string toString(Change::Kind kind)
{
    static constexpr std::array kNames{"input_order", "output_order", "interface",   "node_removed",
                                       "node_added",  "operator",     "option",      "operands",
                                       "shape",       "weights",      "quantization"};
    return kNames.at(static_cast<size_t>(kind));
}

std::vector<Change> diffStructure(const Dataflow& a, const Dataflow& b, const Matching& matching,
                                  const CancelFlag& cancel)
{
    return Differ(a, b, matching, cancel).changes();
}

} // namespace tensorstep
