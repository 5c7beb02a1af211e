#include "app/cli/arguments.h"

#include "app/cli/command.h"
#include "core/base/parsing.h"
#include "core/base/text.h"
#include "core/debug/workspace.h"

#include <limits>
#include <map>

namespace tensorstep::app {
namespace {

const std::map<std::string, FlexMode>& flexModes()
{
    static const std::map<std::string, FlexMode> kModes{{"auto", FlexMode::Auto},
                                                        {"none", FlexMode::None},
                                                        {"native", FlexMode::Native},
                                                        {"tensorflow", FlexMode::TensorFlow}};
    return kModes;
}

} // namespace

void ModelArguments::declare(Parser& parser)
{
    parser.required("file", "FILE", path, "The model");
    declareOptions(parser);
}

void ModelArguments::declareOptions(Parser& parser)
{
    parser.option("--member", "NAME", options.member, "The model to take from a container that holds several");
    parser.flag("--allow-outside-weights", options.allowOutsideWeights,
                "Read external weights from outside the model's folder too");
}

ModelPtr ModelArguments::open() const
{
    if (WorkspaceFile::recognises(path)) {
        fail("{} is a workspace, and this command takes a model; the workspace's model is {}", path,
             WorkspaceFile::read(path).model().path);
    }
    ModelPtr model = openModel(path, options);
    for (const std::string& warning : model->warnings) {
        printNotice("warning: " + warning);
    }
    return model;
}

void EntryArguments::declare(Parser& parser)
{
    parser.integer("--subgraph", subgraph, 0, std::numeric_limits<int>::max(),
                   "The subgraph to use; the first if absent");
    parser.option("--signature", "KEY", signature, "Use the subgraph of this signature");
}

int EntryArguments::resolve(const Model& model) const
{
    if (signature.empty()) {
        if (subgraph.value_or(0) >= std::ssize(model.subgraphs)) {
            throw UsageError(fmt::format("there is no subgraph {}: {} has {}", subgraph.value_or(0), model.path,
                                         countOf(std::ssize(model.subgraphs), "subgraph")));
        }
        return static_cast<int>(subgraph.value_or(0));
    }
    std::string known;
    for (const Signature& candidate : model.signatures) {
        if (candidate.key != signature) {
            known += (known.empty() ? "" : ", ") + quotedName(candidate.key);
        } else if (subgraph.value_or(candidate.subgraph) == candidate.subgraph) {
            return candidate.subgraph;
        } else {
            throw UsageError(fmt::format("signature {} is subgraph {}, which is not the one that --subgraph names",
                                         quotedName(signature), candidate.subgraph));
        }
    }
    throw UsageError(fmt::format("{} has no signature {}; it has {}", model.path, quotedName(signature),
                                 known.empty() ? "none" : known));
}

void declareNumerics(Parser& parser, const std::string& option, std::string& target, const std::string& help)
{
    std::vector<std::string> names;
    std::ranges::transform(kAllNumerics, std::back_inserter(names), [](Numerics each) { return toString(each); });
    parser.choice(option, target, names, help);
}

void EngineArguments::declare(Parser& parser)
{
    parser.repeated("--plugin", "LIB[:OP=SYMBOL]", plugins, "Load a library of custom operators");
    parser.choice("--flex", flex, {"auto", "none", "native", "tensorflow"}, "What runs Flex operators, auto if absent");
    parser.choice("--kernels", kernels, {"fast", "reference"}, "Native kernels, fast if absent; integers are the same");
    declareNumerics(parser, "--numerics", numerics, "Whose arithmetic runs, reference if absent");
    parser.integer("--threads", threads, 1, 256, "Threads inside large kernels, 1 if absent");
    parser.integer("--seed", seed, 0, std::numeric_limits<int64_t>::max(), "For random inputs and random operators");
    parser.integer("--memory-budget", memoryBudgetMiB, 0, int64_t{1} << 30,
                   "MiB of tensor values to keep; the rest are recomputed when needed");
    parser.real("--kernel-timeout", "SECONDS", kernelTimeoutSeconds,
                "Fail a node when one call of its plugin or of TensorFlow takes longer");
    parser.integer("--max-steps", maxSteps, 1, std::numeric_limits<int64_t>::max(),
                   fmt::format("Give up an invocation after this many steps, as in an endless loop; {} if absent",
                               EngineOptions().stepLimit));
}

EngineOptions EngineArguments::options(const EngineOptions& defaults) const
{
    if (!(kernelTimeoutSeconds.value_or(0) >= 0)) {
        throw UsageError("--kernel-timeout takes a number of seconds, or 0 for no limit");
    }
    std::vector<PluginChoice> choices(plugins.size());
    std::ranges::transform(plugins, choices.begin(), [](const std::string& text) { return PluginChoice::parse(text); });
    return {.referenceKernels = kernels.empty() ? defaults.referenceKernels : kernels == "reference",
            .numerics = numericsNamed(numerics).value_or(defaults.numerics),
            .nodeNumerics = defaults.nodeNumerics,
            .flex = flex.empty() ? defaults.flex : flexModes().at(flex),
            .plugins = std::move(choices),
            .threads = static_cast<int>(threads.value_or(defaults.threads)),
            .seed = seed ? static_cast<uint64_t>(*seed) : defaults.seed,
            .memoryBudget = memoryBudgetMiB ? *memoryBudgetMiB << 20 : defaults.memoryBudget,
            .kernelTimeoutSeconds = kernelTimeoutSeconds.value_or(defaults.kernelTimeoutSeconds),
            .tensorFlowLibrary = defaults.tensorFlowLibrary,
            .stepLimit = maxSteps.value_or(defaults.stepLimit)};
}

NodeId parseNode(const Model& model, int subgraph, const std::string& text)
{
    const std::string_view whole = text;
    const size_t colon = whole.find(':');
    const bool namesSubgraph = colon != std::string_view::npos;
    const std::optional<int> owner = namesSubgraph ? parseIndex(whole.substr(0, colon)) : subgraph;
    const std::optional<int> node = parseIndex(namesSubgraph ? whole.substr(colon + 1) : whole);
    if (!owner || !node) {
        throw UsageError(fmt::format("{} is not a node: write NODE or SUBGRAPH:NODE, as numbers", quotedName(text)));
    }
    const NodeId id{*owner, *node};
    if (id.subgraph >= std::ssize(model.subgraphs)) {
        throw UsageError(fmt::format("there is no subgraph {}: the model has {}", id.subgraph, model.subgraphs.size()));
    }
    if (!model.contains(id)) {
        throw UsageError(fmt::format("there is no node {}: subgraph {} has {}", id.node, id.subgraph,
                                     countOf(std::ssize(model.subgraphs[id.subgraph].operators), "node")));
    }
    return id;
}

} // namespace tensorstep::app
