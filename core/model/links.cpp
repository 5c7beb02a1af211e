#include "core/model/links.h"

#include "core/base/parsing.h"
#include "core/base/text.h"

#include <algorithm>
#include <numeric>

namespace tensorstep {
namespace {

/// Calls `visit(tensor, node)` once for each tensor that a node reads, in node order.
template <class Visit>
void forEachRead(const Subgraph& subgraph, Visit visit)
{
    std::vector<int> lastReader(subgraph.tensors.size(), -1);
    for (int node = 0; node < std::ssize(subgraph.operators); ++node) {
        for (const int tensor : subgraph.operators[node].inputs) {
            if (tensor >= 0 && lastReader[tensor] != node) {
                lastReader[tensor] = node;
                visit(tensor, node);
            }
        }
    }
}

std::optional<int> findByName(const Model& model, int subgraph, std::string_view name)
{
    const std::vector<TensorInfo>& tensors = model.subgraphs[subgraph].tensors;
    if (const auto found = std::ranges::find(tensors, name, &TensorInfo::name); found != tensors.end()) {
        return static_cast<int>(found - tensors.begin());
    }
    for (const Signature& signature : model.signatures) {
        for (const auto* ports : {&signature.inputs, &signature.outputs}) {
            const auto found = std::ranges::find(*ports, name, &Signature::Port::name);
            if (signature.subgraph == subgraph && found != ports->end()) {
                return found->tensor;
            }
        }
    }
    return std::nullopt;
}

} // namespace

Links::Links(const Subgraph& subgraph)
    : producers_(subgraph.tensors.size(), -1), firstConsumer_(subgraph.tensors.size() + 1)
{
    for (int node = static_cast<int>(subgraph.operators.size()) - 1; node >= 0; --node) {
        for (const int tensor : subgraph.operators[node].outputs) {
            if (tensor >= 0) {
                producers_[tensor] = node;
            }
        }
    }
    forEachRead(subgraph, [&](int tensor, int) { ++firstConsumer_[tensor + 1]; });
    std::partial_sum(firstConsumer_.begin(), firstConsumer_.end(), firstConsumer_.begin());
    consumers_.resize(firstConsumer_.back());
    std::vector<int> next = firstConsumer_;
    forEachRead(subgraph, [&](int tensor, int node) { consumers_[next[tensor]++] = node; });
}

std::vector<int> calledSubgraphs(const Model& model, const Operator& op)
{
    std::vector<int> called;
    const auto add = [&](int64_t subgraph) {
        if (subgraph >= 0 && subgraph < std::ssize(model.subgraphs)) {
            called.push_back(static_cast<int>(subgraph));
        }
    };
    for (const Options::Field& field : op.options.fields()) {
        if (field.name.ends_with("subgraph_index") || field.name == "subgraph") {
            add(op.options.integer(field.name));
        } else if (field.name == "branch_subgraph_indices" || field.name == "called_computations") {
            std::ranges::for_each(op.options.integers(field.name), add);
        }
    }
    return called;
}

int findTensor(const Model& model, int subgraph, std::string_view reference)
{
    std::optional<int> index = reference.starts_with('t') ? parseIndex(reference.substr(1)) : std::nullopt;
    if (!index || !model.contains(TensorId{subgraph, *index})) {
        if (const std::optional<int> named = findByName(model, subgraph, reference)) {
            return *named;
        }
    }
    if (!index) {
        index = parseIndex(reference);
    }
    if (!index) {
        fail("subgraph {} has no tensor named {}", subgraph, quotedName(reference));
    }
    require(model.contains(TensorId{subgraph, *index}), "there is no tensor {}: subgraph {} has {}", *index, subgraph,
            countOf(std::ssize(model.subgraphs[subgraph].tensors), "tensor"));
    return *index;
}

} // namespace tensorstep
