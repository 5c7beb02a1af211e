// A released key keeps its meaning. A change that old readers would misread raises Workspace::kVersion, lets
// `Fitter` read the earlier form too, and adds a file to tests/data/workspaces.

#include "core/debug/workspace.h"

#include "core/base/path.h"
#include "core/base/text.h"
#include "core/debug/condition.h"
#include "core/debug/workspace_json.h"
#include "core/model/links.h"
#include "core/model/model_source.h"
#include "core/rewrite/changed_model.h"

#include <farmhash.h>

#include <filesystem>
#include <fstream>
#include <utility>

namespace tensorstep {
namespace {

namespace fs = std::filesystem;
using workspace_json::integerOf;
using workspace_json::Json;

constexpr std::string_view kFormat = "tensorstep-workspace";
constexpr std::array<std::string_view, 4> kFlexNames{"auto", "none", "native", "tensorflow"};
constexpr int kDeepestNesting = 64;
constexpr uintmax_t kLargestFile = uintmax_t{1} << 30;

class Writer {
public:
    Writer(const Model& model, const Path& folder) : model_(&model), folder_(fs::absolute(folder)) {}

    /// With forward slashes, which every system reads.
    std::string relative(const Path& path) const
    {
        return (Path(".") / fs::absolute(path).lexically_normal().lexically_proximate(folder_.lexically_normal()))
            .generic_string();
    }

    Json tensor(TensorId id) const
    {
        return {{"subgraph", id.subgraph}, {"tensor", id.tensor}, {"name", printable(model_->at(id).name)}};
    }

    void addInputs(Json& list, int subgraph, const InputSources& sources) const
    {
        for (auto [index, source] : sources) {
            for (Path* path : {&source.path, &source.frontEnd}) {
                *path = path->empty() ? "" : relative(*path);
            }
            list.push_back(tensor({subgraph, index}));
            list.back()["source"] = toFields(source);
        }
    }

    Json breakpoint(const Breakpoint& breakpoint) const
    {
        Json json{{"op", breakpoint.op},
                  {"condition", breakpoint.condition},
                  {"hit_count", breakpoint.hitCount},
                  {"enabled", breakpoint.enabled}};
        if (const std::optional<NodeId> node = breakpoint.node) {
            json["node"] = {{"subgraph", node->subgraph}, {"node", node->node}, {"op", model_->codeOf(*node).name()}};
            if (const std::vector<int>& outputs = model_->at(*node).outputs; !outputs.empty() && outputs[0] >= 0) {
                json["node"]["output"] = tensor({node->subgraph, outputs[0]});
            }
        }
        if (breakpoint.invocation) {
            json["invocation"] = *breakpoint.invocation;
        }
        if (breakpoint.tensor) {
            json["tensor"] = tensor(*breakpoint.tensor);
        }
        return json;
    }

    Json edit(const Edit& edit) const
    {
        Json json = tensor(edit.tensor);
        const TensorInfo& info = model_->at(edit.tensor);
        json["written_at"] = edit.write ? Json(edit.write->step) : Json();
        json["invocation"] = edit.write.value_or(Moment()).invocation;
        json["type"] = toString(info.type);
        if (edit.value) {
            workspace_json::addValue(json, edit.value, info);
        } else {
            json["patches"] = workspace_json::toJson(edit.patches);
        }
        return json;
    }

private:
    const Model* model_;
    Path folder_;
};

Path resolvePath(const Path& workspacePath, const Path& stored)
{
    return (fs::absolute(workspacePath).parent_path() / stored).lexically_normal();
}

/// Finds what the file names in a model that may have been converted again since.
class Fitter {
public:
    Fitter(const ModelPtr& model, Path path, bool modelChanged)
        : model_(model.get()),
          path_(std::move(path)),
          result_{.workspace = {.scenario = {model}}, .modelChanged = modelChanged}
    {}

    FittedWorkspace fit(const Json& json)
    {
        Workspace& workspace = result_.workspace;
        applyStoredChanges(json.value("changes", Json::array()));
        workspace.view = json.value("view", Json::object()).dump();
        readEngine(json, workspace.scenario.engine);
        for (const Json& input : json.value("inputs", Json::array())) {
            if (const auto source = readInput(input)) {
                workspace.spareInputs[source->first.subgraph][source->first.tensor] = source->second;
            }
        }
        // Version 1 knew one invocation: of `entry`, with its sources among `inputs`.
        const int entry = subgraphOf(json.value("entry", Json(0)));
        workspace.scenario.invocations = {
            {entry, workspace.spareInputs.contains(entry) ? workspace.spareInputs[entry] : InputSources()}};
        if (json.contains("invocations")) {
            workspace.scenario.invocations.clear();
        }
        const auto each = [&](const char* key, void (Fitter::*add)(const Json&)) {
            for (const Json& item : json.value(key, Json::array())) {
                (this->*add)(item);
            }
        };
        each("invocations", &Fitter::addInvocation);
        require(!workspace.scenario.invocations.empty(), "it has no invocation");
        each("resets", &Fitter::addReset);
        each("breakpoints", &Fitter::addBreakpoint);
        each("watches", &Fitter::addWatch);
        each("edits", &Fitter::addEdit);
        if (const Json position = json.value("position", Json::object()); !result_.modelChanged) {
            workspace.position = {countOr(position, "invocation", 0), countOr(position, "step", 0)};
        }
        return std::move(result_);
    }

private:
    static int64_t countOr(const Json& json, const char* key, int64_t absent, int64_t least = 0)
    {
        return std::max(integerOf<int64_t>(json.value(key, Json(absent))), least);
    }

    /// The rest of the file is about the changed model, which is built unless it is the given one.
    void applyStoredChanges(const Json& stored)
    {
        ModelPtr& model = result_.workspace.scenario.model;
        const ModelPtr original = originalOf(model);
        if (result_.modelChanged) {
            model = original;
            if (!stored.empty()) {
                result_.dropped.push_back(fmt::format("its {} to the model", countOf(std::ssize(stored), "change")));
            }
        } else if (stored != workspace_json::toJson(changeLogOf(model).changes, *original)) {
            model = withChanges(original, workspace_json::changesFrom(stored, *original));
        }
        model_ = model.get();
    }

    int subgraphOf(const Json& json) const
    {
        const int subgraph = integerOf<int>(json);
        return subgraph >= 0 && subgraph < std::ssize(model_->subgraphs) ? subgraph : 0;
    }

    void readEngine(const Json& json, EngineOptions& engine) const
    {
        constexpr int64_t kMostThreads = 256;
        engine.seed = integerOf<uint64_t>(json.value("seed", Json(0)));
        const auto flex = std::ranges::find(kFlexNames, json.value("flex", "auto"));
        require(flex != kFlexNames.end(), "its Flex mode is unknown");
        engine.flex = static_cast<FlexMode>(flex - kFlexNames.begin());
        engine.referenceKernels = json.value("kernels", "fast") == "reference";
        const std::optional<Numerics> numerics = numericsNamed(json.value("numerics", "reference"));
        require(numerics.has_value(), "its numerics are unknown");
        engine.numerics = numerics.value_or(Numerics::Reference);
        engine.threads = static_cast<int>(std::min(countOr(json, "threads", engine.threads, 1), kMostThreads));
        engine.memoryBudget = countOr(json, "memory_budget", engine.memoryBudget);
        engine.stepLimit = countOr(json, "max_steps", engine.stepLimit, 1);
        engine.kernelTimeoutSeconds = std::max(json.value("kernel_timeout", 0.0), 0.0);
        for (const std::string& plugin : json.value("plugins", std::vector<std::string>())) {
            // Older files may hold a bare name, which means the current folder.
            const bool isBare = plugin.find('/') == std::string::npos;
            PluginChoice choice = PluginChoice::parse(plugin, isBare ? Path() : resolvePath(path_, "."));
            choice.path = choice.path.lexically_normal();
            engine.plugins.push_back(std::move(choice));
        }
    }

    std::optional<TensorId> findTensor(const Json& json) const
    {
        const TensorId saved{integerOf<int>(json.at("subgraph")), integerOf<int>(json.at("tensor"))};
        const auto name = json.at("name").get<std::string>();
        const auto named = [&](TensorId id) { return model_->contains(id) && printable(model_->at(id).name) == name; };
        if (named(saved)) {
            return saved;
        }
        for (TensorId id{saved.subgraph, 0}; !name.empty() && model_->contains(id); ++id.tensor) {
            if (named(id)) {
                return id;
            }
        }
        return std::nullopt;
    }

    std::optional<NodeId> findNode(const Json& json) const
    {
        const NodeId saved{integerOf<int>(json.at("subgraph")), integerOf<int>(json.at("node"))};
        if (!result_.modelChanged || !json.contains("output")) {
            const bool same =
                model_->contains(saved) && model_->codeOf(saved).name() == json.at("op").get<std::string>();
            return same ? std::optional(saved) : std::nullopt;
        }
        const std::optional<TensorId> output = findTensor(json.at("output"));
        const int producer = output ? Links(model_->subgraphs[output->subgraph]).producer(output->tensor) : -1;
        return producer >= 0 ? std::optional(NodeId{output->subgraph, producer}) : std::nullopt;
    }

    void drop(std::string_view what, const Json& tensor)
    {
        std::string phrase = fmt::format("{} {}", what, quotedName(tensor.value("name", "")));
        if (std::ranges::count(result_.dropped, phrase) == 0) {
            result_.dropped.push_back(std::move(phrase));
        }
    }

    std::optional<std::pair<TensorId, InputSource>> readInput(const Json& json)
    {
        InputSource source = inputSourceFromFields(json.at("source").get<std::map<std::string, std::string>>());
        for (Path* path : {&source.path, &source.frontEnd}) {
            *path = path->empty() ? "" : resolvePath(path_, *path);
        }
        const std::optional<TensorId> id = findTensor(json);
        if (id && std::ranges::count(model_->subgraphs[id->subgraph].inputs, id->tensor) > 0) {
            return std::pair(*id, std::move(source));
        }
        drop("the input", json);
        return std::nullopt;
    }

    void addInvocation(const Json& json)
    {
        Invocation invocation{.subgraph = subgraphOf(json.at("subgraph")), .repeat = countOr(json, "repeat", 1, 1)};
        for (const Json& input : json.value("inputs", Json::array())) {
            if (const auto source = readInput(input); source && source->first.subgraph == invocation.subgraph) {
                invocation.inputs[source->first.tensor] = source->second;
            }
        }
        result_.workspace.scenario.invocations.push_back(std::move(invocation));
    }

    void addReset(const Json& json) { result_.workspace.scenario.resets.insert(integerOf<int64_t>(json)); }

    void addBreakpoint(const Json& json)
    {
        Breakpoint breakpoint{.op = json.value("op", ""),
                              .condition = json.value("condition", ""),
                              .hitCount = countOr(json, "hit_count", 1, 1),
                              .enabled = json.value("enabled", true)};
        if (!breakpoint.condition.empty()) {
            Condition::parse(breakpoint.condition);
        }
        if (json.contains("invocation")) {
            breakpoint.invocation = countOr(json, "invocation", 0);
        }
        breakpoint.node = json.contains("node") ? findNode(json.at("node")) : std::nullopt;
        breakpoint.tensor = json.contains("tensor") ? findTensor(json.at("tensor")) : std::nullopt;
        if (json.contains("node") && !breakpoint.node) {
            drop("the breakpoint on the node that wrote", json.at("node").value("output", Json::object()));
        } else if (json.contains("tensor") && !breakpoint.tensor) {
            drop("the breakpoint on", json.at("tensor"));
        } else {
            result_.workspace.breakpoints.push_back(std::move(breakpoint));
        }
    }

    void addWatch(const Json& json)
    {
        if (const std::optional<TensorId> id = findTensor(json)) {
            result_.workspace.watches.push_back(*id);
        } else {
            drop("the watch on", json);
        }
    }

    void addEdit(const Json& json)
    {
        const std::optional<TensorId> id = findTensor(json);
        const Json& step = json.at("written_at");
        // A changed weight or step would give the edit another meaning; a supplied output keeps its own.
        if (!id || json.at("type").get<std::string>() != toString(model_->at(*id).type) ||
            (result_.modelChanged && (!step.is_null() || model_->at(*id).isConstant()))) {
            drop("the edit of", json);
            return;
        }
        Edit edit{*id};
        if (!step.is_null()) {
            edit.write = {countOr(json, "invocation", 0), integerOf<int64_t>(step)};
        }
        if (json.contains("size")) {
            edit.value = workspace_json::valueFrom(json, model_->at(*id).type, model_->at(*id));
        } else {
            edit.patches = workspace_json::patchesFrom(json.at("patches"));
        }
        result_.workspace.scenario.edits.push_back(std::move(edit));
    }

    const Model* model_;
    Path path_;
    FittedWorkspace result_;
};

/// Gives `use` the file's JSON, in the current version, and names the file in whatever goes wrong.
template <class Use>
auto parse(const std::string& text, const Path& path, Use use)
{
    int64_t version = 0;
    try {
        const Json json = Json::parse(text, [](int depth, Json::parse_event_t, Json&) {
            require(depth < kDeepestNesting, "it nests deeper than {}", kDeepestNesting);
            return true;
        });
        require(json.is_object() && json.value("format", "") == kFormat, "it does not say that it is one");
        version = integerOf<int64_t>(json.at("version"));
        if (version <= Workspace::kVersion) {
            return use(json);
        }
    } catch (const Json::exception& error) {
        const std::string_view message = error.what();
        fail("the workspace {} is damaged: {}", path, printable(message.substr(message.find("] ") + 2, 200)));
    } catch (const Error& error) {
        fail("the workspace {} is damaged: {}", path, error.what());
    }
    fail("the workspace {} is from a newer TensorStep: its format is version {}, and this one reads up to {}", path,
         version, Workspace::kVersion);
}

} // namespace

std::string modelHash(const Model& model)
{
    constexpr size_t kWholeBytes = size_t{16} << 20;
    constexpr size_t kSamples = 128;
    constexpr size_t kSampleBytes = 4096;
    const std::string_view bytes = asText(model.bytes);
    const bool sampled = bytes.size() > kWholeBytes;
    std::string digests = std::to_string(bytes.size());
    const auto add = [&](std::string_view part) {
        digests += fmt::format(" {:x}", util::Fingerprint64(part.data(), part.size()));
    };
    for (size_t i = 0; i < (sampled ? kSamples : 1); ++i) {
        add(sampled ? bytes.substr((bytes.size() - kSampleBytes) / (kSamples - 1) * i, kSampleBytes) : bytes);
    }
    return fmt::format("farmhash64:{:016x}", util::Fingerprint64(digests.data(), digests.size()));
}

std::string workspaceText(const Workspace& workspace, const std::string& hash, const Path& folder)
{
    const Scenario& scenario = workspace.scenario;
    const Model& model = *scenario.model;
    const Writer writer(model, folder);
    Json json{{"format", kFormat},
              {"version", Workspace::kVersion},
              {"model", {{"path", writer.relative(model.path)}, {"member", model.member}, {"hash", hash}}},
              {"seed", scenario.engine.seed},
              {"flex", kFlexNames[static_cast<size_t>(scenario.engine.flex)]},
              {"kernels", scenario.engine.referenceKernels ? "reference" : "fast"},
              {"numerics", toString(scenario.engine.numerics)},
              {"threads", scenario.engine.threads},
              {"memory_budget", scenario.engine.memoryBudget},
              {"max_steps", scenario.engine.stepLimit},
              {"kernel_timeout", scenario.engine.kernelTimeoutSeconds},
              {"position", {{"invocation", workspace.position.invocation}, {"step", workspace.position.step}}},
              {"resets", scenario.resets},
              {"changes", workspace_json::toJson(changeLogOf(scenario.model).changes, *originalOf(scenario.model))}};
    for (const char* list : {"plugins", "invocations", "inputs", "breakpoints", "watches", "edits"}) {
        json[list] = Json::array();
    }
    for (const auto& [library, op, symbol] : scenario.engine.plugins) {
        json["plugins"].push_back(toString(PluginChoice{writer.relative(library), op, symbol}));
    }
    for (const Invocation& invocation : scenario.invocations) {
        json["invocations"].push_back(
            {{"subgraph", invocation.subgraph}, {"repeat", invocation.repeat}, {"inputs", Json::array()}});
        writer.addInputs(json["invocations"].back()["inputs"], invocation.subgraph, invocation.inputs);
    }
    for (const auto& [subgraph, sources] : workspace.spareInputs) {
        writer.addInputs(json["inputs"], subgraph, sources);
    }
    for (const Breakpoint& breakpoint : workspace.breakpoints) {
        json["breakpoints"].push_back(writer.breakpoint(breakpoint));
    }
    for (const TensorId watch : workspace.watches) {
        json["watches"].push_back(writer.tensor(watch));
    }
    for (const Edit& edit : scenario.edits) {
        json["edits"].push_back(writer.edit(edit));
    }
    json["view"] = Json::parse(workspace.view);
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

WorkspaceFile WorkspaceFile::read(const Path& path)
{
    std::error_code error;
    const uintmax_t size = fs::file_size(path, error);
    require(!error, "cannot read the workspace {}: {}", path, error.message());
    require(size <= kLargestFile, "the workspace {} is over the limit of {}", path, formatBytes(kLargestFile));
    std::string text(size, '\0');
    require(std::ifstream(path, std::ios::binary).read(text.data(), std::ssize(text)).good(),
            "cannot read the workspace {}", path);
    return {std::move(text), path};
}

WorkspaceFile::WorkspaceFile(std::string text, Path path) : text_(std::move(text)), path_(std::move(path))
{
    model_ = parse(text_, path_, [&](const Json& json) {
        const Json& model = json.at("model");
        return WorkspaceModel{resolvePath(path_, model.at("path").get<std::string>()), model.value("member", "")};
    });
}

bool WorkspaceFile::recognises(const Path& path)
{
    std::error_code error;
    std::string start(128, '\0');
    if (fs::is_regular_file(path, error)) {
        std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
    }
    return path.extension() == ".tensorstep" || start.find(fmt::format("\"{}\"", kFormat)) != std::string::npos;
}

FittedWorkspace WorkspaceFile::fitTo(const ModelPtr& model, const std::string& hash) const
{
    return parse(text_, path_, [&](const Json& json) {
        return Fitter(model, path_, json.at("model").value("hash", "") != hash).fit(json);
    });
}

} // namespace tensorstep
