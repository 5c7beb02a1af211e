// A released key keeps its meaning. A change that old readers would misread raises Workspace::kVersion, adds a
// migration to `parse`, and adds a file to tests/data/workspaces.

#include "core/debug/workspace.h"

#include "core/base/text.h"
#include "core/debug/condition.h"
#include "core/debug/workspace_values.h"
#include "core/model/links.h"

#include <farmhash.h>
#include <nlohmann/json.hpp>

#include <filesystem>
#include <fstream>
#include <utility>

namespace tensorstep {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr std::string_view kFormat = "tensorstep-workspace";
constexpr std::array<std::string_view, 4> kFlexNames{"auto", "none", "native", "tensorflow"};
constexpr int kDeepestNesting = 64;
constexpr uintmax_t kLargestFile = uintmax_t{1} << 30;

/// A bare library name is for the loader to find, and stays as it is.
std::string mapPlugin(const std::string& plugin, const std::function<std::string(const std::string&)>& mapPath)
{
    return plugin.find('/') != std::string::npos ? mapPath(plugin) : plugin;
}

ByteSpan baseOf(const TensorInfo& info)
{
    return info.sparsity ? ByteSpan() : info.data;
}

class Writer {
public:
    Writer(const Model& model, const std::string& folder) : model_(&model), folder_(fs::absolute(folder)) {}

    std::string relative(const std::string& path) const
    {
        return (fs::path(".") / fs::absolute(path).lexically_normal().lexically_proximate(folder_.lexically_normal()))
            .string();
    }

    Json tensor(TensorId id) const
    {
        return {{"subgraph", id.subgraph}, {"tensor", id.tensor}, {"name", printable(model_->at(id).name)}};
    }

    Json input(TensorId id, InputSource source) const
    {
        source.path = source.path.empty() ? "" : relative(source.path);
        Json json = tensor(id);
        json["source"] = toFields(source);
        return json;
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
        if (breakpoint.tensor) {
            json["tensor"] = tensor(*breakpoint.tensor);
        }
        return json;
    }

    Json edit(const Edit& edit) const
    {
        Json json = tensor(edit.tensor);
        json["written_at"] = edit.writtenAt ? Json(*edit.writtenAt) : Json();
        json["type"] = toString(edit.value.type());
        json["shape"] = std::vector<int64_t>(edit.value.shape());
        json["size"] = edit.value.bytes().size();
        json["patches"] = Json::array();
        for (Patch& patch : patchesBetween(baseOf(model_->at(edit.tensor)), edit.value.bytes())) {
            json["patches"].push_back({{"offset", patch.offset}, {"hex", std::move(patch.hex)}});
        }
        return json;
    }

private:
    const Model* model_;
    fs::path folder_;
};

std::string resolvePath(const std::string& workspacePath, const std::string& stored)
{
    return (fs::absolute(workspacePath).parent_path() / stored).lexically_normal().string();
}

/// The library itself would cast a fraction or a huge number into some other index.
template <class T>
T integerOf(const Json& json)
{
    const bool fits = json.is_number_unsigned() ? std::in_range<T>(json.get<uint64_t>())
                                                : json.is_number_integer() && std::in_range<T>(json.get<int64_t>());
    require(fits, "it has {} where a whole number in range belongs", json.is_number() ? json.dump() : json.type_name());
    return json.get<T>();
}

/// Finds what the file names in a model that may have been converted again since.
class Fitter {
public:
    Fitter(const Model& model, std::string path, bool modelChanged)
        : model_(&model), path_(std::move(path)), result_{.modelChanged = modelChanged}
    {}

    FittedWorkspace fit(const Json& json)
    {
        Workspace& workspace = result_.workspace;
        const int entry = integerOf<int>(json.value("entry", Json(0)));
        workspace.entry = entry >= 0 && entry < std::ssize(model_->subgraphs) ? entry : 0;
        workspace.seed = integerOf<uint64_t>(json.value("seed", Json(0)));
        workspace.view = json.value("view", Json::object()).dump();
        const auto flex = std::ranges::find(kFlexNames, json.value("flex", "auto"));
        require(flex != kFlexNames.end(), "its Flex mode is unknown");
        workspace.flex = static_cast<FlexMode>(flex - kFlexNames.begin());
        for (const std::string& plugin : json.value("plugins", std::vector<std::string>())) {
            workspace.plugins.push_back(mapPlugin(plugin, std::bind_front(resolvePath, path_)));
        }
        const auto each = [&](const char* key, void (Fitter::*add)(const Json&)) {
            for (const Json& item : json.value(key, Json::array())) {
                (this->*add)(item);
            }
        };
        each("inputs", &Fitter::addInput);
        each("breakpoints", &Fitter::addBreakpoint);
        each("watches", &Fitter::addWatch);
        each("edits", &Fitter::addEdit);
        return std::move(result_);
    }

private:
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
        result_.dropped.push_back(fmt::format("{} {}", what, quotedName(tensor.value("name", ""))));
    }

    void addInput(const Json& json)
    {
        InputSource source = inputSourceFromFields(json.at("source").get<std::map<std::string, std::string>>());
        source.path = source.path.empty() ? "" : resolvePath(path_, source.path);
        const std::optional<TensorId> id = findTensor(json);
        if (id && std::ranges::count(model_->subgraphs[id->subgraph].inputs, id->tensor) > 0) {
            result_.workspace.inputs[id->subgraph][id->tensor] = std::move(source);
        } else {
            drop("the input", json);
        }
    }

    void addBreakpoint(const Json& json)
    {
        Breakpoint breakpoint{.op = json.value("op", ""),
                              .condition = json.value("condition", ""),
                              .hitCount = std::max<int64_t>(integerOf<int64_t>(json.value("hit_count", Json(1))), 1),
                              .enabled = json.value("enabled", true)};
        if (!breakpoint.condition.empty()) {
            Condition::parse(breakpoint.condition);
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
        std::vector<Patch> patches;
        for (const Json& patch : json.at("patches")) {
            patches.push_back({integerOf<int64_t>(patch.at("offset")), patch.at("hex").get<std::string>()});
        }
        std::vector<int64_t> extents;
        std::ranges::transform(json.at("shape"), std::back_inserter(extents), integerOf<int64_t>);
        const TensorInfo& info = model_->at(*id);
        const std::vector<uint8_t> bytes = applyPatches(baseOf(info), integerOf<int64_t>(json.at("size")), patches);
        result_.workspace.edits.push_back({*id, Tensor::copyOf(info.type, Shape(extents), bytes),
                                           step.is_null() ? std::nullopt : std::optional(integerOf<int64_t>(step))});
    }

    const Model* model_;
    std::string path_;
    FittedWorkspace result_;
};

/// Gives `use` the file's JSON, in the current version, and names the file in whatever goes wrong.
template <class Use>
auto parse(const std::string& text, const std::string& path, Use use)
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

std::string workspaceText(const Workspace& workspace, const Model& model, const std::string& hash,
                          const std::string& folder)
{
    const Writer writer(model, folder);
    Json json{{"format", kFormat},
              {"version", Workspace::kVersion},
              {"model", {{"path", writer.relative(model.path)}, {"member", model.member}, {"hash", hash}}},
              {"entry", workspace.entry},
              {"seed", workspace.seed},
              {"flex", kFlexNames[static_cast<size_t>(workspace.flex)]}};
    for (const char* list : {"plugins", "inputs", "breakpoints", "watches", "edits"}) {
        json[list] = Json::array();
    }
    for (const std::string& plugin : workspace.plugins) {
        json["plugins"].push_back(mapPlugin(plugin, std::bind_front(&Writer::relative, &writer)));
    }
    for (const auto& [subgraph, sources] : workspace.inputs) {
        for (const auto& [tensor, source] : sources) {
            json["inputs"].push_back(writer.input({subgraph, tensor}, source));
        }
    }
    for (const Breakpoint& breakpoint : workspace.breakpoints) {
        json["breakpoints"].push_back(writer.breakpoint(breakpoint));
    }
    for (const TensorId watch : workspace.watches) {
        json["watches"].push_back(writer.tensor(watch));
    }
    for (const Edit& edit : workspace.edits) {
        json["edits"].push_back(writer.edit(edit));
    }
    json["view"] = Json::parse(workspace.view);
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

WorkspaceFile WorkspaceFile::read(const std::string& path)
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

WorkspaceFile::WorkspaceFile(std::string text, std::string path) : text_(std::move(text)), path_(std::move(path))
{
    model_ = parse(text_, path_, [&](const Json& json) {
        const Json& model = json.at("model");
        return WorkspaceModel{resolvePath(path_, model.at("path").get<std::string>()), model.value("member", "")};
    });
}

bool WorkspaceFile::recognises(const std::string& path)
{
    std::error_code error;
    std::string start(128, '\0');
    if (fs::is_regular_file(path, error)) {
        std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
    }
    return path.ends_with(".tensorstep") || start.find(fmt::format("\"{}\"", kFormat)) != std::string::npos;
}

FittedWorkspace WorkspaceFile::fitTo(const Model& model, const std::string& hash) const
{
    return parse(text_, path_, [&](const Json& json) {
        return Fitter(model, path_, json.at("model").value("hash", "") != hash).fit(json);
    });
}

} // namespace tensorstep
