#include "core/rewrite/anonymize.h"

#include "core/base/list_text.h"
#include "core/model/links.h"
#include "core/rewrite/requantize.h"
#include "core/runtime/constants.h"
#include "core/runtime/elements.h"

#include <cmath>
#include <random>
#include <set>

namespace tensorstep {
namespace {

constexpr size_t kMostKeptNamed = 6;

/// Nobody but their kernels can tell what these hold.
std::vector<std::string> opaqueOptionsIn(const Model& model, std::string_view content)
{
    std::set<std::string> operators;
    for (const Subgraph& subgraph : model.subgraphs) {
        for (const Operator& op : subgraph.operators) {
            const OperatorCode& code = model.operatorCodes[op.code];
            if (code.op == Op::Custom || code.op == Op::StablehloComposite || code.op == Op::StablehloCustomCall) {
                operators.insert(code.name());
            }
        }
    }
    if (operators.empty()) {
        return {};
    }
    return {fmt::format("the options of {} are unchanged, and may hold {}", listText(operators), content)};
}

/// Other wide integers are shapes and indices, whatever scale they carry.
bool holdsWeights(const Model& model, TensorId id, const Links& links)
{
    const TensorInfo& info = model.at(id);
    const auto learnedIt = [&](int reader) {
        const NodeId node{id.subgraph, reader};
        const Op op = model.codeOf(node).op;
        return (weightedOperandsOf(op) || isRecurrentLayer(op)) && model.at(node).inputs[0] != id.tensor;
    };
    const bool isQuantized = bitsOf(info.type) <= 16 && (info.quantization.isAffine() || info.quantization.blocks);
    return isFloat(info.type) ||
           (isInteger(info.type) && (isQuantized || std::ranges::any_of(links.consumers(id.tensor), learnedIt)));
}

/// Infinities, as in masks, and the zeros that a sparse constant does not store stay.
Tensor randomLike(const Tensor& stored, const Sparsity* sparsity, std::mt19937_64& random)
{
    const std::vector<int64_t> positions =
        sparsity != nullptr ? sparsePositions(*sparsity, stored.shape()) : std::vector<int64_t>();
    const auto forEachValue = [&](auto visit) {
        for (int64_t i = 0; i < (sparsity != nullptr ? std::ssize(positions) : stored.count()); ++i) {
            const int64_t element = sparsity != nullptr ? positions[i] : i;
            if (const double value = numberAt(stored, element); std::isfinite(value)) {
                visit(element, value);
            }
        }
    };
    double count = 0;
    double sum = 0;
    double squares = 0;
    double lowest = HUGE_VAL;
    double highest = -HUGE_VAL;
    forEachValue([&](int64_t, double value) {
        ++count;
        sum += value;
        squares += value * value;
        lowest = std::min(lowest, value);
        highest = std::max(highest, value);
    });
    Tensor result = stored.clone();
    std::normal_distribution<double> normal;
    forEachValue([&](int64_t element, double) {
        const double mean = sum / count;
        const double spread = std::sqrt(std::max(squares / count - mean * mean, 0.0));
        setNumber(result, element, std::clamp(mean + spread * normal(random), lowest, highest));
    });
    return result;
}

} // namespace

std::vector<std::string> stripNames(Draft& draft)
{
    const Model& model = draft.model();
    std::map<std::string, size_t> variables;
    for (int subgraph = 0; subgraph < std::ssize(model.subgraphs); ++subgraph) {
        draft.subgraphName(subgraph).clear();
        for (TensorId id{subgraph, 0}; model.contains(id); ++id.tensor) {
            draft.tensor(id).name = fmt::format("t{}", id.tensor);
        }
        for (NodeId id{subgraph, 0}; model.contains(id); ++id.node) {
            for (const char* option : {"container", "shared_name"}) {
                if (const std::string name(model.at(id).options.text(option)); !name.empty()) {
                    draft.setOption(id, option,
                                    fmt::format("v{}", variables.try_emplace(name, variables.size()).first->second));
                }
            }
        }
    }
    return opaqueOptionsIn(model, "names");
}

std::vector<std::string> randomizeWeights(Draft& draft, uint64_t seed)
{
    // No shape or list of paddings is longer.
    constexpr int64_t kLongestShape = 16;
    const Model& model = draft.model();
    std::mt19937_64 random(seed);
    std::vector<TensorId> kept;
    for (int subgraph = 0; subgraph < std::ssize(model.subgraphs); ++subgraph) {
        const Links links(model.subgraphs[subgraph]);
        for (TensorId id{subgraph, 0}; model.contains(id); ++id.tensor) {
            const TensorInfo& info = model.at(id);
            if (info.isConstant() && holdsWeights(model, id, links)) {
                draft.setStored(id, randomLike(draft.stored(id), info.sparsity.get(), random));
            } else if (info.isConstant() && (!isInteger(info.type) || info.shape.count() > kLongestShape)) {
                kept.push_back(id);
            }
        }
    }
    std::vector<std::string> notes = opaqueOptionsIn(model, "weights");
    if (!kept.empty()) {
        notes.push_back(
            "constants that are neither float nor quantized keep their values: " +
            shortListText(kept, kMostKeptNamed, [&](TensorId id) { return describe(id.tensor, model.at(id)); }));
    }
    return notes;
}

} // namespace tensorstep
