#include "core/model/open_model.h"

#include "core/base/list_text.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/model/containers/container.h"
#include "core/model/containers/inflate.h"
#include "core/model/containers/model_json.h"
#include "core/model/containers/recognize.h"
#include "core/model/containers/text_conversion.h"
#include "core/model/external_weights.h"
#include "core/model/flat/table.h"
#include "core/model/metadata.h"
#include "core/model/model_source.h"
#include "core/model/read_model.h"

#include <algorithm>
#include <filesystem>

namespace tensorstep {
namespace {

/// Everything that a model's spans point into.
struct Source {
    ExternalWeightFiles externalWeights;
    std::unique_ptr<ProtectedFile> opened;
    DecodedBytes decoded;
    std::vector<std::string> wrappers;
    std::vector<std::string> members;
    std::vector<Member> otherFiles;
    /// Of a changed copy.
    ModelPtr original;
};

/// Model::storage has no type, and may be anything in a model made by hand. Its deleter tells which are ours.
struct SourceDeleter {
    void operator()(const Source* source) const { delete source; }
};

const Source* ownSourceOf(const Model& model)
{
    const bool isOurs = std::get_deleter<SourceDeleter>(model.storage) != nullptr;
    return isOurs ? static_cast<const Source*>(model.storage.get()) : nullptr;
}

const Source* sourceOf(const Model& model)
{
    const Source* own = ownSourceOf(model);
    return own != nullptr && own->original ? ownSourceOf(*own->original) : own;
}

std::shared_ptr<Source> makeSource(const Path& path, const OpenOptions& options)
{
    return {new Source{.externalWeights{path, options.allowOutsideWeights}}, SourceDeleter()};
}

/// Where running out of bytes means that `bytes` itself is cut short.
template <class Read>
auto reportingTruncation(ByteSpan bytes, Read read)
{
    try {
        return read();
    } catch (const flat::PastTheEnd& error) {
        fail("{}", explainTruncation(std::ssize(bytes), error.neededSize));
    }
}

Container readContainer(ByteSpan bytes, DecodedBytes& decoded)
{
    std::optional<Container> container = readLitertlmContainer(bytes);
    container = container ? std::move(container) : readTarContainer(bytes);
    container = container ? std::move(container) : readZipContainer(bytes, decoded);
    container = container ? std::move(container) : readCArrays(bytes, decoded);
    if (!container) {
        fail("{}", explainWrongFile(bytes));
    }
    std::map<std::string, int> uses;
    for (Member& member : container->members) {
        if (const int use = ++uses[member.name]; use > 1) {
            member.name += fmt::format("#{}", use);
        }
    }
    return std::move(*container);
}

size_t chooseMember(const std::vector<std::string>& names, const std::string& wanted, const Path& path)
{
    constexpr size_t kMostListed = 20;
    const auto found = wanted.empty() && names.size() == 1 ? names.begin() : std::ranges::find(names, wanted);
    if (found != names.end()) {
        return found - names.begin();
    }
    const std::string problem = wanted.empty() ? fmt::format("holds {} models", names.size())
                                               : fmt::format("has no model named {}", quotedName(wanted));
    throw MemberRequired(fmt::format("{} {}; choose one with --member: {}", path, problem,
                                     shortListText(names, kMostListed, quotedName)),
                         names);
}

/// Unwraps `bytes` down to one model, and sets the model's `bytes` and `member`. Returns the weights held beside it.
ByteSpan locateModel(ByteSpan bytes, const std::string& wanted, Source& source, Model& model)
{
    // A browser may compress what was compressed already.
    constexpr size_t kMaxGzipLayers = 2;
    while (isGzip(bytes) && !hasModelIdentifier(bytes) && source.wrappers.size() < kMaxGzipLayers) {
        bytes = source.decoded.emplace_back(gunzip(bytes));
        source.wrappers.emplace_back("gzip file");
    }
    if (std::optional<std::vector<uint8_t>> built = modelFromJson(bytes, model.warnings)) {
        model.bytes = source.decoded.emplace_back(std::move(*built));
        source.wrappers.emplace_back("JSON text");
        return {};
    }
    if (looksLikeModel(bytes)) {
        model.bytes = bytes;
        return {};
    }
    const Container container = reportingTruncation(bytes, [&] { return readContainer(bytes, source.decoded); });
    source.wrappers.push_back(container.kind);
    source.otherFiles = container.otherFiles;
    for (const Member& member : container.members) {
        source.members.push_back(member.name);
    }
    const Member& member = container.members[chooseMember(source.members, wanted, model.path)];
    model.member = member.name;
    model.bytes = member.decode ? ByteSpan(source.decoded.emplace_back(member.decode())) : member.bytes;
    if (!looksLikeModel(model.bytes)) {
        fail("{}", explainWrongFile(model.bytes));
    }
    return member.weights;
}

/// `load` gives the file's bytes, which `source` keeps alive.
template <class Load>
std::shared_ptr<Model> open(const Path& path, const OpenOptions& options, const std::shared_ptr<Source>& source,
                            Load load)
{
    auto model = std::make_shared<Model>(Model{.path = path, .storage = source});
    ByteSpan file;
    try {
        file = load();
        const ByteSpan weights = locateModel(file, options.member, *source, *model);
        if (!hasModelIdentifier(model->bytes)) {
            model->warnings.emplace_back("the file lacks the identifier TFL3, which current runtimes require");
        }
        const auto weightsNamed = [&](const std::string& name) {
            return weights.empty() ? source->externalWeights.bytesOf(name) : weights;
        };
        reportingTruncation(model->bytes, [&] { readModel(*model, weightsNamed, source->decoded); });
        attachMetadata(*model);
        return model;
    } catch (const MemberRequired&) {
        throw;
    } catch (const Error& error) {
        fail("{}{}: {}", path, model->member.empty() ? "" : ", " + quotedName(model->member),
             explainTextConversion(model->bytes.empty() ? file : model->bytes).value_or(error.what()));
    } catch (const std::bad_alloc&) {
        model.reset();
        fail("{}: there is not enough memory to open it", path);
    }
}

} // namespace

ModelPtr openModel(const Path& path, const OpenOptions& options)
{
    const std::shared_ptr<Source> source = makeSource(path, options);
    return open(path, options, source, [&] {
        if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
            fail("{}", explainDirectory(path));
        }
        source->opened = std::make_unique<ProtectedFile>(path);
        return source->opened->file.bytes();
    });
}

ModelPtr openModelFromMemory(std::vector<uint8_t> bytes, const Path& name, const OpenOptions& options)
{
    const std::shared_ptr<Source> source = makeSource({}, options);
    return open(name, options, source, [&] { return ByteSpan(source->decoded.emplace_back(std::move(bytes))); });
}

ModelPtr openChangedModel(std::vector<uint8_t> bytes, const ModelPtr& original)
{
    const std::shared_ptr<Source> source = makeSource({}, {});
    source->original = originalOf(original);
    auto model =
        open(original->path, {}, source, [&] { return ByteSpan(source->decoded.emplace_back(std::move(bytes))); });
    model->member = original->member;
    return model;
}

ModelPtr originalOf(const ModelPtr& model)
{
    const Source* own = model ? ownSourceOf(*model) : nullptr;
    return own != nullptr && own->original ? own->original : model;
}

bool fileHasChanged(const Model& model)
{
    const Source* source = sourceOf(model);
    return source != nullptr && source->opened &&
           (source->opened->file.hasChanged() || source->externalWeights.hasChanged());
}

std::vector<std::string> membersOf(const Model& model)
{
    const Source* source = sourceOf(model);
    return source != nullptr ? source->members : std::vector<std::string>();
}

std::optional<std::string> bundledFile(const Model& model, std::string_view name)
{
    const Source* source = sourceOf(model);
    if (source == nullptr) {
        return std::nullopt;
    }
    const auto file = std::ranges::find(source->otherFiles, name, &Member::name);
    if (file == source->otherFiles.end()) {
        return std::nullopt;
    }
    return file->decode ? std::string(asText(file->decode())) : std::string(asText(file->bytes));
}

std::vector<std::string> wrappersOf(const Model& model)
{
    const Source* source = sourceOf(model);
    return source != nullptr ? source->wrappers : std::vector<std::string>();
}

} // namespace tensorstep
