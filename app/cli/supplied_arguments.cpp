#include "app/cli/supplied_arguments.h"

#include "app/cli/command.h"
#include "core/base/text.h"
#include "core/io/input_source.h"
#include "core/model/links.h"
#include "core/runtime/real_values.h"
#include "ui/framework/media/image_decoder.h"

namespace tensorstep::app {
namespace {

/// Runs ahead to find it, and goes back to the start.
Tensor firstInputOfProducer(Debugger& debugger, TensorId id)
{
    const Model& model = debugger.model();
    const NodeId producer{id.subgraph, Links(model.subgraphs[id.subgraph]).producer(id.tensor)};
    const std::string name = describe(id.tensor, model.at(id));
    require(producer.node >= 0 && !model.at(producer).inputs.empty() && model.at(producer).inputs[0] >= 0,
            "{} is not written by a node that has an input", name);
    const Stop& stop = debugger.run({.until = Breakpoint{.node = producer}, .useBreakpoints = false});
    require(stop.node == producer, "the input for {} cannot be computed: {}", name, stop.message);
    const TensorId input{id.subgraph, model.at(producer).inputs[0]};
    const Tensor value = debugger.value(input);
    require(static_cast<bool>(value), "the input for {} has no value", name);
    debugger.restart();
    const Tensor real = RealMapping(model, input, value.shape()).dequantize(value);
    return RealMapping(model, id, value.shape()).quantize(real, model.at(id).type);
}

void supply(Debugger& debugger, int subgraph, const std::string& assignment)
{
    const size_t equals = assignment.rfind('=');
    if (equals == std::string::npos) {
        throw UsageError(fmt::format("--set takes TENSOR=FILE, not {}", quotedName(assignment)));
    }
    const Model& model = debugger.model();
    const TensorId id{subgraph, findTensor(model, subgraph, assignment.substr(0, equals))};
    const std::string source = assignment.substr(equals + 1);
    Tensor value;
    if (source == "input") {
        value = firstInputOfProducer(debugger, id);
    } else {
        using Kind = InputSource::Kind;
        const InputSource from{.kind = source == "zeros" ? Kind::Zeros : Kind::File, .path = source};
        const PreparedInput prepared = prepareInput(model, id, from, 0, ui::imageDecoder());
        for (const std::string& notice : prepared.notices) {
            printNotice(fmt::format("{}: {}", describe(id.tensor, model.at(id)), notice));
        }
        value = prepared.value;
    }
    std::vector<Edit> edits = debugger.edits();
    edits.push_back({id, value});
    debugger.setEdits(std::move(edits));
}

} // namespace

void SuppliedArguments::declare(Parser& parser)
{
    parser.repeated("--set", "TENSOR=FILE|zeros|input", assignments,
                    "Supply a tensor; a node with all outputs supplied is skipped");
}

void SuppliedArguments::apply(Debugger& debugger, int subgraph) const
{
    for (const std::string& assignment : assignments) {
        supply(debugger, subgraph, assignment);
    }
}

} // namespace tensorstep::app
