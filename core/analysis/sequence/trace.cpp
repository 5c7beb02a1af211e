#include "core/analysis/sequence/trace.h"

#include "core/debug/value_summary.h"
#include "core/runtime/elements.h"
#include "core/scenario/player.h"

#include <cmath>

namespace tensorstep {
namespace {

constexpr float kNoValue = std::numeric_limits<float>::quiet_NaN();

void record(Trace& trace, int64_t invocation, const Tensor& value, const RealMapping& mapping)
{
    if (!value || !isNumeric(value.type()) || value.count() == 0) {
        return;
    }
    const auto set = [&](TraceLine& line, double number) {
        line.resize(invocation + 1, kNoValue);
        line.back() = std::isfinite(static_cast<float>(number)) ? static_cast<float>(number) : kNoValue;
    };
    const ValueSummary summary = summarize(value, mapping);
    if (summary.nonFinite > 0 && !trace.firstNonFinite) {
        trace.firstNonFinite = invocation;
    }
    set(trace.statistics[Trace::Max], summary.max);
    set(trace.statistics[Trace::Min], summary.min);
    set(trace.statistics[Trace::Mean], summary.sum / static_cast<double>(summary.count - summary.nonFinite));
    set(trace.statistics[Trace::AbsMax], std::max(-summary.min, summary.max));
    const auto realAt = [&](int64_t element) { return mapping.toReal(numberAt(value, element), element); };
    int64_t top = 0;
    while (top < value.count() && !(realAt(top) >= summary.max)) {
        ++top;
    }
    set(trace.statistics[Trace::TopIndex], top < value.count() ? static_cast<double>(top) : kNoValue);
    if (value.count() <= Trace::kMostElements) {
        trace.elements.resize(std::max<size_t>(trace.elements.size(), value.count()));
        for (int64_t element = 0; element < value.count(); ++element) {
            set(trace.elements[element], realAt(element));
        }
    }
}

} // namespace

std::optional<TensorId> tensorOfVariable(const Model& model, StateKey key, const Execution& execution)
{
    if (key.kind == StateKind::VariableTensor) {
        return TensorId{static_cast<int>(key.id >> 32), static_cast<int>(key.id)};
    }
    if (key.kind != StateKind::ResourceVariable || !execution.state || !execution.state->contains(key)) {
        return std::nullopt;
    }
    const Tensor& value = execution.state->at(key).tensors.at(0);
    for (int subgraph = 0; subgraph < std::ssize(model.subgraphs); ++subgraph) {
        for (const Operator& op : model.subgraphs[subgraph].operators) {
            const Op code = model.operatorCodes[op.code].op;
            const std::vector<int>& operands = code == Op::ReadVariable ? op.outputs : op.inputs;
            if ((code == Op::ReadVariable || code == Op::AssignVariable) && !operands.empty() && operands.back() >= 0 &&
                execution.slot({subgraph, operands.back()}).value.isSameAs(value)) {
                return TensorId{subgraph, operands.back()};
            }
        }
    }
    return std::nullopt;
}

RealMapping mappingOfVariable(const Model& model, StateKey key, const Execution& execution)
{
    const std::optional<TensorId> id = tensorOfVariable(model, key, execution);
    return id ? RealMapping::ofValue(model, *id, execution.state->at(key).tensors.at(0)) : RealMapping();
}

Trace traceProbe(const LoadedScenario& scenario, Probe probe, const CancelFlag& cancel, std::atomic<int64_t>* done)
{
    Trace trace;
    Player player(scenario);
    const Model& model = player.model();
    const TensorId* tensor = std::get_if<TensorId>(&probe);
    Tensor written;
    // Before it can be dropped.
    const auto notice = [&] {
        if (const Tensor* now = tensor != nullptr ? &player.execution().slot(*tensor).value : nullptr;
            now != nullptr && *now) {
            written = *now;
        }
    };
    RealMapping variableMapping;
    const auto finished = [&] {
        const std::shared_ptr<const State>& state = player.execution().state;
        if (state && state->size() > trace.variables.size()) {
            for (const auto& [key, entry] : *state) {
                trace.variables.try_emplace(key, entry.name);
            }
        }
        if (written) {
            record(trace, player.invocation(), written, RealMapping::ofValue(model, *tensor, written));
        } else if (const StateKey* key = std::get_if<StateKey>(&probe);
                   key != nullptr && state && state->contains(*key) && !state->at(*key).tensors.empty()) {
            if (trace.statistics[Trace::Max].empty()) {
                variableMapping = mappingOfVariable(model, *key, player.execution());
            }
            record(trace, player.invocation(), state->at(*key).tensors[0], variableMapping);
        }
        written = {};
        if (done != nullptr) {
            done->store(player.invocation() + 1, std::memory_order_relaxed);
        }
    };
    try {
        if (const std::optional<Fault> fault = player.play({notice, [&](NodeId) { notice(); }, finished}, cancel)) {
            trace.stopMessage = fault->message;
        }
    } catch (const Error& error) {
        trace.stopMessage = error.what();
    }
    trace.stoppedIn = player.invocation();
    std::erase_if(trace.variables, [](const auto& entry) {
        return entry.first.kind == StateKind::Initialized || entry.first.kind == StateKind::HashTable ||
               entry.first.kind == StateKind::RandomStream;
    });
    return trace;
}

} // namespace tensorstep
