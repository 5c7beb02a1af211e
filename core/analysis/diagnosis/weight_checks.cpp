#include "core/analysis/diagnosis/non_finite.h"
#include "core/analysis/diagnosis/wording.h"
#include "core/debug/value_summary.h"
#include "core/model/links.h"
#include "core/platform/mapped_file.h"
#include "core/runtime/constants.h"
#include "core/runtime/elements.h"

#include <cmath>

namespace tensorstep {
namespace diagnosis {
namespace {

constexpr int64_t kMostScannedBytes = int64_t{512} << 20;

/// Operators whose every result an infinite weight ruins. Elsewhere it may be a mask, a bound or padding.
bool multipliesByWeights(Op op)
{
    switch (op) {
    case Op::Conv2d:
    case Op::DepthwiseConv2d:
    case Op::TransposeConv:
    case Op::Conv3d:
    case Op::Conv3dTranspose:
    case Op::FullyConnected:
    case Op::BatchMatmul:
    case Op::Mul:
    case Op::Prelu:
    case Op::Svdf:
    case Op::Rnn:
    case Op::Lstm:
    case Op::UnidirectionalSequenceRnn:
    case Op::UnidirectionalSequenceLstm:
    case Op::BidirectionalSequenceRnn:
    case Op::BidirectionalSequenceLstm: return true;
    default: return false;
    }
}

/// The node that uses a constant, past those that only unpack it.
std::optional<int> readerOf(const Model& model, const Links& links, TensorId id)
{
    std::optional<int> reader;
    for (int tensor = id.tensor; tensor >= 0 && !links.consumers(tensor).empty();) {
        const NodeId next{id.subgraph, links.consumers(tensor).front()};
        if (reader && next.node <= *reader) {
            break;
        }
        reader = next.node;
        const Op op = model.codeOf(next).op;
        const bool unpacks = (op == Op::Dequantize || op == Op::Densify) && !model.at(next).outputs.empty();
        tensor = unpacks ? model.at(next).outputs[0] : -1;
    }
    return reader;
}

bool holdsFloatWeights(const TensorInfo& info)
{
    return !info.data.empty() && (isFloat(info.type) || isComplex(info.type));
}

/// How much of each constant is read, so that a large model takes about as long as one of `kMostScannedBytes`.
double shareToScan(const Model& model)
{
    std::map<const uint8_t*, size_t> sizes;
    for (const Subgraph& graph : model.subgraphs) {
        for (const TensorInfo& info : graph.tensors) {
            if (holdsFloatWeights(info)) {
                sizes[info.data.data()] = info.data.size();
            }
        }
    }
    double total = 0;
    for (const auto& [start, size] : sizes) {
        total += static_cast<double>(size);
    }
    return std::min(1.0, static_cast<double>(kMostScannedBytes) / std::max(total, 1.0));
}

/// Counts them all if there is one in the leading `share`.
NonFiniteCount scanForNonFinite(const Tensor& value, double share, const CancelFlag& cancel)
{
    const auto length = static_cast<int64_t>(std::ceil(share * static_cast<double>(value.count())));
    const ByteSpan bytes = value.bytes().first(length * bitsOf(value.type()) / 8);
    const NonFiniteCount count = countNonFinite(Tensor::viewOf(value.type(), {length}, bytes, nullptr), cancel);
    return count && length < value.count() ? countNonFinite(value, cancel) : count;
}

} // namespace

NonFiniteCount countNonFinite(const Tensor& value, const CancelFlag& cancel)
{
    constexpr int64_t kBlock = 1 << 18;
    NonFiniteCount count;
    if (!isFloat(value.type()) && !isComplex(value.type())) {
        return count;
    }
    const int64_t width = bitsOf(value.type()) / 8;
    for (int64_t first = 0; first < value.count(); first += kBlock) {
        cancel.throwIfRequested();
        const int64_t length = std::min(kBlock, value.count() - first);
        const Tensor block =
            Tensor::viewOf(value.type(), {length}, value.bytes().subspan(first * width, length * width), nullptr);
        const bool isFinite = !hasNonFinite(block);
        releaseMappedPages(block.bytes());
        if (isFinite) {
            continue;
        }
        for (int64_t i = 0; i < length; ++i) {
            const double number = numberAt(block, i);
            count.nans += std::isnan(number) ? 1 : 0;
            count.infinities += std::isinf(number) ? 1 : 0;
            count.first = count.first < 0 && !std::isfinite(number) ? first + i : count.first;
            count.firstNan = count.firstNan < 0 && std::isnan(number) ? first + i : count.firstNan;
        }
    }
    return count;
}

std::string toString(const NonFiniteCount& count)
{
    const std::string nans = count.nans > 0 ? countOf(count.nans, "NaN") : "";
    const std::string infinities = count.infinities > 0 ? countOf(count.infinities, "infinite value") : "";
    return nans + (nans.empty() || infinities.empty() ? "" : " and ") + infinities;
}

Finding nonFiniteWeights(const Model& model, TensorId id, std::optional<int> reader, const NonFiniteCount& count)
{
    const int64_t element = count.nans > 0 ? count.firstNan : count.first;
    Finding finding{Severity::Error,
                    FindingKind::NonFiniteWeights,
                    "Non-finite weights",
                    sentence(fmt::format("the constant {}{} holds {}, first at element {}", nameOf(model, id),
                                         reader ? " of " + nameOf(model, NodeId{id.subgraph, *reader}) : "",
                                         toString(count), element)),
                    model.at(id).type == DataType::Float16 && count.nans == 0
                        ? "Values beyond 65504 overflow float16. Keep this tensor in float32."
                        : "Check the trained model's weights: training may have diverged, or a batch normalization "
                          "with zero variance may have been folded in.",
                    id.subgraph,
                    reader,
                    id.tensor,
                    element};
    if (count.nans == 0 && (!reader || !multipliesByWeights(model.codeOf({id.subgraph, *reader}).op))) {
        finding.severity = Severity::Note;
        finding.title = "Infinite constant";
        finding.advice = "That is normal for a mask, a bound or padding. Otherwise, check the trained model's weights.";
    }
    return finding;
}

} // namespace diagnosis

Findings checkWeights(const Model& model, const CancelFlag& cancel)
{
    using namespace diagnosis;
    Findings findings;
    const double share = shareToScan(model);
    if (share < 1) {
        findings.push_back({Severity::Note, FindingKind::FileOddity, "Weights checked in part",
                            fmt::format("The float weights take more than {}, so only the first {:.0f} % of each "
                                        "constant was searched for NaN and infinity.",
                                        formatBytes(kMostScannedBytes), std::floor(100 * share)),
                            "A run reports any others that reach a node's result."});
    }
    // Many tensors may share one buffer.
    std::map<std::tuple<const uint8_t*, DataType, int64_t>, NonFiniteCount> counted;
    for (TensorId id; id.subgraph < std::ssize(model.subgraphs); ++id.subgraph) {
        const Links links(model.subgraphs[id.subgraph]);
        for (id.tensor = 0; model.contains(id); ++id.tensor) {
            const TensorInfo& info = model.at(id);
            if (!holdsFloatWeights(info)) {
                continue;
            }
            const std::optional<int> reader = readerOf(model, links, id);
            try {
                const auto [entry, isNew] = counted.try_emplace({info.data.data(), info.type, info.shape.count()});
                if (isNew || info.sparsity) {
                    entry->second = scanForNonFinite(constantValue(model, id), share, cancel);
                }
                if (entry->second) {
                    findings.push_back(nonFiniteWeights(model, id, reader, entry->second));
                }
            } catch (const Error& error) {
                findings.push_back({Severity::Error, FindingKind::MissingWeights, "Unreadable weights",
                                    sentence(fmt::format("{} cannot be read: {}", nameOf(model, id), error.what())),
                                    "Convert the model again.", id.subgraph, reader, id.tensor});
            }
        }
    }
    return findings;
}

} // namespace tensorstep
