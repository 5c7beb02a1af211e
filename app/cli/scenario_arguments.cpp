#include "app/cli/scenario_arguments.h"

#include "app/cli/command.h"
#include "core/base/list_text.h"
#include "core/base/parsing.h"
#include "core/base/text.h"
#include "core/debug/debugger.h"
#include "core/model/links.h"
#include "core/rewrite/changed_model.h"
#include "core/runtime/real_values.h"
#include "ui/framework/media/image_decoder.h"

namespace tensorstep::app {
namespace {

/// Runs ahead to find it.
Tensor firstInputOfProducer(const LoadedScenario& scenario, TensorId id)
{
    const Model& model = *scenario.model();
    const NodeId producer{id.subgraph, Links(model.subgraphs[id.subgraph]).producer(id.tensor)};
    const std::string name = describe(id.tensor, model.at(id));
    require(producer.node >= 0 && !model.at(producer).inputs.empty() && model.at(producer).inputs[0] >= 0,
            "{} is not written by a node that has an input", name);
    Debugger debugger(scenario);
    const Stop& stop = debugger.run(Goal::before(producer));
    require(stop.node == producer, "the input for {} cannot be computed: {}", name, stop.message);
    const TensorId input{id.subgraph, model.at(producer).inputs[0]};
    const Tensor value = debugger.value(input);
    require(static_cast<bool>(value), "the input for {} has no value", name);
    const Tensor real = RealMapping(model, input, value.shape()).dequantize(value);
    return RealMapping(model, id, value.shape()).quantize(real, model.at(id).type);
}

Edit suppliedBy(const std::string& assignment, const LoadedScenario& scenario)
{
    const size_t equals = assignment.rfind('=');
    if (equals == std::string::npos) {
        throw UsageError(fmt::format("--set takes TENSOR=FILE, not {}", quotedName(assignment)));
    }
    const Model& model = *scenario.model();
    const int subgraph = scenario.scenario().invocations.back().subgraph;
    const TensorId id{subgraph, findTensor(model, subgraph, assignment.substr(0, equals))};
    const std::string source = assignment.substr(equals + 1);
    if (source == "input") {
        return {id, firstInputOfProducer(scenario, id)};
    }
    using Kind = InputSource::Kind;
    const InputSource from{.kind = source == "zeros" ? Kind::Zeros : Kind::File, .path = source};
    const PreparedInput prepared = prepareInput(model, id, from, 0, scenario.decoder());
    for (const std::string& notice : prepared.notices) {
        printNotice(fmt::format("{}: {}", describe(id.tensor, model.at(id)), notice));
    }
    return {id, prepared.value};
}

Workspace openWorkspace(const ModelArguments& arguments, const std::vector<std::string>& givenPlugins)
{
    const WorkspaceFile file = WorkspaceFile::read(arguments.path);
    const ModelPtr model = openModel(file.model().path, {file.model().member, arguments.options.allowOutsideWeights});
    FittedWorkspace fitted = file.fitTo(model, modelHash(*model));
    if (!fitted.dropped.empty()) {
        printNotice("warning: the model has changed since its workspace was saved, and this no longer fits it: " +
                    listText(fitted.dropped));
    }
    if (const auto changes = std::ssize(changeLogOf(fitted.workspace.scenario.model).changes); changes > 0) {
        printNotice(fmt::format("note: the workspace makes {} to the model, which its file does not have",
                                countOf(changes, "change")));
    }
    if (const std::vector<PluginChoice>& named = fitted.workspace.scenario.engine.plugins;
        !named.empty() && givenPlugins.empty()) {
        printNotice("note: the workspace names a plugin, which only --plugin loads: " + toString(named));
    }
    return std::move(fitted.workspace);
}

} // namespace

void ScenarioArguments::declare(Parser& parser)
{
    model.declareOptions(parser);
    entry.declare(parser);
    inputs.declare(parser);
    parser.integer("--invocations", invocations, 1, std::numeric_limits<int64_t>::max(),
                   "Invoke this many times, or play a stream this many times, keeping the state");
    parser.repeated("--reset-at", "INVOCATION", resets, "Reset the state before this invocation, counted from 0");
    parser.repeated("--set", "TENSOR=FILE|zeros|input", supplied,
                    "Supply a tensor; a node with all outputs supplied is skipped");
    engine.declare(parser);
}

Workspace ScenarioArguments::open() const
{
    Workspace workspace = WorkspaceFile::recognises(model.path) ? openWorkspace(model, engine.plugins)
                                                                : Workspace{{openModel(model.path, model.options)}};
    for (const std::string& warning :
         printsWarnings ? workspace.scenario.model->warnings : std::vector<std::string>()) {
        printNotice("warning: " + warning);
    }
    workspace.scenario.engine = engine.options(workspace.scenario.engine);
    return workspace;
}

LoadedScenario ScenarioArguments::load(const Workspace& workspace) const
{
    Scenario scenario = workspace.scenario;
    if (const int subgraph = entry.resolve(*scenario.model);
        entry.isGiven() && subgraph != scenario.invocations.back().subgraph) {
        scenario.invocations = {
            {subgraph, workspace.spareInputs.contains(subgraph) ? workspace.spareInputs.at(subgraph) : InputSources()}};
    }
    Invocation& last = scenario.invocations.back();
    last.inputs = inputs.sources(*scenario.model, last.subgraph, last.inputs);
    last.repeat = invocations.value_or(last.repeat);
    if (scenario.invocations != workspace.scenario.invocations &&
        std::erase_if(scenario.edits, [](const Edit& edit) { return edit.write.has_value(); }) > 0) {
        printNotice(
            "note: the workspace's edits of computed values are left out, because they were made on other inputs");
    }
    for (const std::string& text : resets) {
        const std::optional<int64_t> invocation = parseIndex<int64_t>(text);
        if (!invocation) {
            throw UsageError(fmt::format("--reset-at takes the number of an invocation, not {}", quotedName(text)));
        }
        scenario.resets.insert(*invocation);
    }
    LoadedScenario loaded(scenario, ui::imageDecoder());
    for (const std::string& assignment : supplied) {
        scenario.edits.push_back(suppliedBy(assignment, loaded));
        loaded = loaded.with(scenario);
    }
    return loaded;
}

void printInputNotices(const LoadedScenario& scenario)
{
    for (const std::string& notice : scenario.notices()) {
        printNotice("note: " + notice);
    }
}

} // namespace tensorstep::app
