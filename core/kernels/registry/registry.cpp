#include "core/kernels/registry/registry.h"

#include "core/base/list_text.h"
#include "core/kernels/registry/float_plan.h"

namespace tensorstep::kernels {
namespace {

/// Declared types; nothing for an omitted operand.
struct OperandTypes {
    std::vector<std::optional<DataType>> inputs;
    std::optional<DataType> output;
};

OperandTypes typesOf(const Operator& op, const std::function<DataType(int)>& typeOfTensor)
{
    const auto typeOf = [&](int tensor) { return tensor >= 0 ? std::optional(typeOfTensor(tensor)) : std::nullopt; };
    OperandTypes types{.output = op.outputs.empty() ? std::nullopt : typeOf(op.outputs[0])};
    std::ranges::transform(op.inputs, std::back_inserter(types.inputs), typeOf);
    return types;
}

OperandTypes typesOf(const Model& model, NodeId id)
{
    return typesOf(model.at(id), [&](int tensor) { return model.at(TensorId{id.subgraph, tensor}).type; });
}

OperandTypes typesOf(const Node& node)
{
    OperandTypes types;
    types.inputs.reserve(node.inputCount());
    for (int position = 0; position < node.inputCount(); ++position) {
        types.inputs.push_back(node.hasInput(position) ? std::optional(node.input(position).type()) : std::nullopt);
    }
    if (node.outputCount() > 0 && node.outputIndices()[0] >= 0) {
        types.output = node.outputInfo(0).type;
    }
    return types;
}

const Form* firstMatch(const std::vector<Form>& forms, const OperandTypes& types)
{
    const auto accepts = [](Types allowed, std::optional<DataType> type) { return !type || allowed.contains(*type); };
    for (const Form& form : forms) {
        bool matches = accepts(form.output, types.output);
        for (size_t i = 0; matches && i < std::min(form.inputs.size(), types.inputs.size()); ++i) {
            matches = accepts(form.inputs[i], types.inputs[i]);
        }
        if (matches) {
            return &form;
        }
    }
    return nullptr;
}

std::string noFormReason(const OperatorCode& code, const OperandTypes& types)
{
    constexpr size_t kShown = 6;
    const auto nameOf = [](std::optional<DataType> type) { return type ? toString(*type) : "none"; };
    return fmt::format("TensorStep has no {} kernel for the types {} → {}", code.name(),
                       shortListText(types.inputs, kShown, nameOf), nameOf(types.output));
}

void requireCount(int count, Range range, const char* role)
{
    if (count >= range.min && count <= range.max) {
        return;
    }
    if (range.max == Range::kMany) {
        fail("it has {} {}, expected at least {}", count, role, range.min);
    }
    fail("it has {} {}, expected {}{}", count, role, range.min,
         range.max > range.min ? fmt::format(" to {}", range.max) : "");
}

/// A node that has no float kernel keeps its integer one.
FloatPlan planEntry(const Registry::Entry& entry, const DeclaredNode& node)
{
    const FloatPlan plan = floatPlanOf(node);
    const OperandTypes types = typesOf(node.op, [&](int tensor) {
        return plan.quantized.contains(tensor) ? DataType::Float32 : node.tensors[tensor]->type;
    });
    return plan.copies || firstMatch(entry.forms, types) != nullptr ? plan : FloatPlan();
}

Eval prepareEntry(const Registry::Entry& entry, KernelSet set, Node& node)
{
    requireCount(node.inputCount(), entry.arity.inputs, "inputs");
    requireCount(node.outputCount(), entry.arity.outputs, "outputs");
    const OperandTypes types = typesOf(node);
    if (node.floatPlan() != nullptr && node.floatPlan()->copies) {
        return [](Node& step) { step.setOutput(0, step.input(0)); };
    }
    const Form* reference = firstMatch(entry.forms, types);
    if (reference == nullptr) {
        throw Unsupported(noFormReason(node.code(), types));
    }
    if (const Form* tuned = set == KernelSet::Fast ? firstMatch(entry.tunedForms, types) : nullptr) {
        if (Eval eval = tuned->kernel.prepare(node)) {
            return eval;
        }
    }
    return reference->kernel.prepare(node);
}

} // namespace

std::string toString(Types types)
{
    if (types == Types::any()) {
        return "any";
    }
    std::string text;
    for (int number = 0; number < kDataTypeCount; ++number) {
        if (const auto type = static_cast<DataType>(number); types.contains(type)) {
            text += (text.empty() ? "" : "|") + toString(type);
        }
    }
    return text;
}

std::string toString(const Form& form)
{
    const std::string text = listText(form.inputs, [](Types input) { return toString(input); });
    return fmt::format("{}{}→ {}", text, text.empty() ? "" : " ", toString(form.output));
}

void Registry::add(Op op, Arity arity, std::vector<Form> forms)
{
    append({op, ""}, arity, std::move(forms));
}

void Registry::addCustom(const std::string& name, Arity arity, std::vector<Form> forms)
{
    append({Op::Custom, name}, arity, std::move(forms));
}

void Registry::append(const Key& key, Arity arity, std::vector<Form> forms)
{
    Entry& entry = entries_[key];
    entry.arity = arity;
    std::ranges::move(forms, std::back_inserter(entry.forms));
}

void Registry::addTuned(Op op, std::vector<Form> forms)
{
    std::ranges::move(forms, std::back_inserter(entries_[{op, ""}].tunedForms));
}

void Registry::addTunedCustom(const std::string& name, std::vector<Form> forms)
{
    std::ranges::move(forms, std::back_inserter(entries_[{Op::Custom, name}].tunedForms));
}

const Registry::Entry* Registry::find(const OperatorCode& code) const
{
    const auto found = entries_.find({code.op, code.op == Op::Custom ? code.customName : ""});
    return found != entries_.end() ? &found->second : nullptr;
}

Registration Registry::registration(const OperatorCode& code, KernelSet set) const
{
    const Entry* entry = find(code);
    if (entry == nullptr) {
        fail("there is no native kernel for {}", code.name());
    }
    const auto evalOf = [](const Node& node) -> Eval& { return *static_cast<Eval*>(node.userData()); };
    return {
        .code = code,
        .init = [](Node&) -> void* { return new Eval; },
        .free = [](void* eval) { delete static_cast<Eval*>(eval); },
        .prepare = [=](Node& node) { evalOf(node) = prepareEntry(*entry, set, node); },
        .invoke = [=](Node& node) { evalOf(node)(node); },
        .support = {.stock = stockKindOf(code)},
        .planFloat = [=](const DeclaredNode& node) { return planEntry(*entry, node); },
    };
}

const Form* Registry::formFor(const Model& model, NodeId id) const
{
    const Entry* entry = find(model.codeOf(id));
    return entry != nullptr ? firstMatch(entry->forms, typesOf(model, id)) : nullptr;
}

Resolver::Provider Registry::provider(KernelSet set) const
{
    return [this, set](const Model& model, NodeId id) -> std::optional<Registration> {
        const OperatorCode& code = model.codeOf(id);
        if (find(code) == nullptr) {
            return std::nullopt;
        }
        if (formFor(model, id) == nullptr) {
            return Resolver::declined(noFormReason(code, typesOf(model, id)));
        }
        return registration(code, set);
    };
}

} // namespace tensorstep::kernels
