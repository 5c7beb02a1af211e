#include "core/analysis/explain/explain.h"
#include "app/cli/json_output.h"
#include "app/cli/scenario_arguments.h"
#include "app/commands/commands.h"
#include "core/base/text.h"
#include "core/debug/debugger.h"
#include "core/model/links.h"
#include "core/runtime/elements.h"

namespace tensorstep::app {
namespace {

/// A flat index, or coordinates such as "0,3,4,1".
int64_t parseElement(const std::string& text, const Shape& shape)
{
    Shape coordinates;
    try {
        coordinates = parseShape(text);
    } catch (const Error&) {
        throw UsageError(
            fmt::format("ELEMENT is a flat index or coordinates such as 0,3,4,1, not {}", quotedName(text)));
    }
    const Shape extents = coordinates.rank() == 1 ? Shape{shape.count()} : shape;
    if (!std::ranges::equal(coordinates, extents, std::less())) {
        throw UsageError(fmt::format("there is no element {} in shape {}", quotedName(text), shape));
    }
    int64_t element = 0;
    for (int axis = 0; axis < extents.rank(); ++axis) {
        element = element * extents[axis] + coordinates[axis];
    }
    return element;
}

Json elementJson(const ElementValue& value)
{
    return {{"role", value.role},       {"tensor", value.tensor.tensor},
            {"element", value.element}, {"coordinates", value.coordinates},
            {"stored", value.stored},   {"real", value.real ? jsonNumber(*value.real) : Json()}};
}

Json elementsJson(const std::vector<ElementValue>& values)
{
    Json list = Json::array();
    std::ranges::transform(values, std::back_inserter(list), elementJson);
    return list;
}

Json derivationJson(const Model& model, const Derivation& derivation)
{
    const bool explained = derivation.status == Derivation::Status::Explained;
    Json terms = Json::array();
    for (const Term& term : derivation.terms) {
        terms.push_back({{"operands", elementsJson(term.operands)}, {"formula", term.formula}, {"value", term.value}});
    }
    Json steps = Json::array();
    for (const ArithmeticStep& step : derivation.steps) {
        steps.push_back({{"name", step.name}, {"formula", step.formula}, {"value", step.value}});
    }
    return {{"status", toString(derivation.status)},
            {"summary", derivation.summary},
            {"numerics", toString(derivation.numerics)},
            {"subgraph", derivation.subject.tensor.subgraph},
            {"node", derivation.node ? Json(derivation.node->node) : Json()},
            {"op", derivation.node ? Json(model.codeOf(*derivation.node).name()) : Json()},
            {"subject", elementJson(derivation.subject)},
            {"term_count", derivation.termCount},
            {"terms", std::move(terms)},
            {"operands", elementsJson(derivation.operands)},
            {"steps", std::move(steps)},
            {"recomputed", explained ? jsonElement(derivation.recomputed, 0) : Json()},
            {"agreement", explained ? Json(toString(derivation.agreement)) : Json()}};
}

std::string placeOf(const ElementValue& value)
{
    return fmt::format("{} t{}{}", value.role, value.tensor.tensor, value.coordinates);
}

std::string valueOf(const ElementValue& value)
{
    return value.stored + (value.real ? fmt::format(" (real {:.6g})", *value.real) : "");
}

void printDerivation(const Model& model, const Derivation& derivation)
{
    const ElementValue& subject = derivation.subject;
    fmt::print("Element {} {} of {} is {}\n", subject.element, subject.coordinates,
               describe(subject.tensor.tensor, model.at(subject.tensor)), valueOf(subject));
    if (const std::optional<NodeId> node = derivation.node) {
        fmt::print("Written by {}\n", describe(*node, model.codeOf(*node)));
    }
    fmt::print("{}\n", derivation.summary);
    if (derivation.status != Derivation::Status::Explained) {
        return;
    }
    fmt::print("\nOperands\n");
    for (const ElementValue& operand : derivation.operands) {
        fmt::print("  {} = {}\n", placeOf(operand), valueOf(operand));
    }
    for (const Term& term : derivation.terms) {
        if (term.operands.size() == 2) {
            fmt::print("  {} × {}: {} = {}\n", placeOf(term.operands[0]), placeOf(term.operands[1]), term.formula,
                       term.value);
        } else {
            fmt::print("  {} = {}\n", placeOf(term.operands[0]), valueOf(term.operands[0]));
        }
    }
    if (const int64_t hidden = derivation.termCount - std::ssize(derivation.terms); hidden > 0) {
        fmt::print("  and {} (--terms)\n", countOf(hidden, "more term"));
    }
    fmt::print("\nArithmetic\n");
    for (const ArithmeticStep& step : derivation.steps) {
        fmt::print("  {:<16} {:>14}   {}\n", step.name, step.value, step.formula);
    }
    fmt::print("\n{}\n", derivation.verdict());
}

class ExplainCommand : public Command {
public:
    CommandHelp help() const override
    {
        return {"explain",
                "Show which operands and what arithmetic made one element of a tensor",
                {"tensorstep explain model.tflite t12 0,3,4,1 --input cat.jpg",
                 "tensorstep explain model.tflite logits 7 --inputs in.npz --terms 100 --json"}};
    }

    void declare(Parser& parser) override
    {
        parser.required("file", "FILE", scenario_.model.path, "The model, or a workspace");
        parser.required("tensor", "TENSOR", tensor_, "t<index> or a name");
        parser.required("element", "ELEMENT", element_, "A flat index, or coordinates such as 0,3,4,1");
        scenario_.declare(parser);
        parser.integer("--terms", terms_, 0, 1 << 24, "How many of the largest terms to list");
        parser.flag("--json", json_, "Write one JSON document");
    }

    ExitCode run() override
    {
        Debugger debugger(scenario_.load(scenario_.open()));
        printInputNotices(debugger.loaded());
        const ModelPtr model = debugger.loaded().model();
        const int subgraph = debugger.scenario().invocations.back().subgraph;
        const TensorId id{subgraph, findTensor(*model, subgraph, tensor_)};
        // Of several invocations, the last.
        const int64_t last = debugger.loaded().invocationCount() - 1;
        debugger.goTo({last});
        if (debugger.moment().invocation == last && Links(model->subgraphs[subgraph]).producer(id.tensor) >= 0) {
            debugger.run({.until = Breakpoint{.tensor = id}});
        }
        const Tensor value = debugger.moment().invocation == last ? debugger.value(id) : Tensor();
        if (!value) {
            const Stop& stop = debugger.stop();
            printNotice(fmt::format("{} has no value: {}", describe(id.tensor, model->at(id)),
                                    stop.message.empty() ? "no node writes it" : stop.message));
            return stop.reason == StopReason::NullRegistration ? ExitCode::NullRegistration : ExitCode::Failed;
        }
        const Derivation derivation = explainValue(*model, debugger.snapshot()->execution,
                                                   [&](TensorId tensor) { return debugger.value(tensor); },
                                                   {id, parseElement(element_, value.shape()), terms_.value_or(0)});
        if (json_) {
            printJson(derivationJson(*model, derivation));
        } else {
            printDerivation(*model, derivation);
        }
        return ExitCode::Done;
    }

private:
    ScenarioArguments scenario_;
    std::string tensor_;
    std::string element_;
    std::optional<int64_t> terms_ = ExplainRequest().mostTerms;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> makeExplainCommand()
{
    return std::make_unique<ExplainCommand>();
}

} // namespace tensorstep::app
