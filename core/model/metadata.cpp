#include "core/model/metadata.h"

#include "core/base/text.h"
#include "core/model/containers/zip.h"
#include "core/model/flat/verify.h"

#include <algorithm>

namespace tensorstep {
namespace {

constexpr std::string_view kModelMetadata = "TFLITE_METADATA";
constexpr std::string_view kConversionMetadata = "CONVERSION_METADATA";

AssociatedFile readAssociatedFile(const flat::Table& table)
{
    return {.name = table.text("name"),
            .description = table.text("description"),
            .kind = static_cast<AssociatedFile::Kind>(table.integer("type")),
            .locale = table.text("locale")};
}

void readContent(const flat::Table& properties, TensorMetadata& tensor)
{
    const std::string_view kind = properties.type().name;
    if (kind == "FeatureProperties") {
        tensor.content = TensorMetadata::Content::Feature;
    } else if (kind == "ImageProperties") {
        tensor.content = TensorMetadata::Content::Image;
        tensor.colorSpace = static_cast<TensorMetadata::ColorSpace>(properties.integer("color_space"));
    } else if (kind == "BoundingBoxProperties") {
        tensor.content = TensorMetadata::Content::BoundingBox;
        tensor.boxes = {.kind = static_cast<BoundingBoxLayout::Kind>(properties.integer("type")),
                        .order = properties.vector("index").numbers<int>(),
                        .inPixels = properties.enumName("coordinate_type") == "PIXEL"};
        if (!std::ranges::is_permutation(tensor.boxes.order, std::vector{0, 1, 2, 3})) {
            tensor.boxes.order.clear();
        }
    } else if (kind == "AudioProperties") {
        tensor.content = TensorMetadata::Content::Audio;
        tensor.sampleRate = properties.integer("sample_rate");
        tensor.channels = properties.integer("channels");
    }
}

std::optional<TokenizerMetadata> readTokenizer(const flat::Vector& units)
{
    using Kind = TokenizerMetadata::Kind;
    for (int64_t i = 0; i < units.size(); ++i) {
        const flat::Table options = units.table(i).table("options");
        const auto fileIn = [&](std::string_view field) {
            return options.vector(field).size() > 0 ? options.vector(field).table(0).text("name") : "";
        };
        if (options.type().name == "RegexTokenizerOptions") {
            return TokenizerMetadata{Kind::Regex, fileIn("vocab_file"), options.text("delim_regex_pattern")};
        }
        if (options.type().name == "BertTokenizerOptions") {
            return TokenizerMetadata{Kind::WordPiece, fileIn("vocab_file"), {}};
        }
        if (options.type().name == "SentencePieceTokenizerOptions") {
            return TokenizerMetadata{Kind::SentencePiece, fileIn("sentencePiece_model"), {}};
        }
    }
    return std::nullopt;
}

TensorMetadata readTensorMetadata(const flat::Table& table)
{
    TensorMetadata tensor{.name = table.text("name"),
                          .description = table.text("description"),
                          .files = table.vector("associated_files").map(readAssociatedFile)};
    readContent(table.table("content").table("content_properties"), tensor);
    const flat::Vector units = table.vector("process_units");
    tensor.tokenizer = readTokenizer(units);
    for (int64_t i = 0; i < units.size(); ++i) {
        const flat::Table options = units.table(i).table("options");
        if (options.type().name == "NormalizationOptions") {
            Normalization normalization{options.vector("mean").numbers<float>(),
                                        options.vector("std").numbers<float>()};
            if (!normalization.mean.empty() && !normalization.deviation.empty()) {
                tensor.normalization = std::move(normalization);
            }
        } else if (options.type().name == "ScoreCalibrationOptions") {
            tensor.calibration = {
                static_cast<CalibrationOptions::Transformation>(options.integer("score_transformation")),
                options.real(options.type().field("default_score"))};
        }
    }
    return tensor;
}

ModelMetadata readModelMetadata(ByteSpan bytes)
{
    require(bytes.size() >= 8 && asText(bytes).substr(4, 4) == "M001", "it lacks the identifier M001");
    const flat::Table root = flat::verifiedRoot(bytes, flat::modelMetadataType());
    ModelMetadata metadata{.name = root.text("name"),
                           .description = root.text("description"),
                           .version = root.text("version"),
                           .author = root.text("author"),
                           .license = root.text("license"),
                           .files = root.vector("associated_files").map(readAssociatedFile)};
    if (const flat::Vector subgraphs = root.vector("subgraph_metadata"); subgraphs.size() > 0) {
        const flat::Table subgraph = subgraphs.table(0);
        metadata.inputs = subgraph.vector("input_tensor_metadata").map(readTensorMetadata);
        metadata.outputs = subgraph.vector("output_tensor_metadata").map(readTensorMetadata);
        metadata.tokenizer = readTokenizer(subgraph.vector("input_process_units"));
        std::ranges::move(subgraph.vector("associated_files").map(readAssociatedFile),
                          std::back_inserter(metadata.files));
    }
    return metadata;
}

ConversionMetadata readConversionMetadata(ByteSpan bytes)
{
    const flat::Table root = flat::verifiedRoot(bytes, flat::conversionMetadataType());
    const flat::Table environment = root.table("environment");
    const flat::Table options = root.table("options");
    ConversionMetadata conversion{.tensorflowVersion = environment.text("tensorflow_version"),
                                  .sourceKind = environment.enumName("model_type"),
                                  .allowsCustomOps = options.integer("allow_custom_ops") != 0,
                                  .allowsFlexOps = options.integer("enable_select_tf_ops") != 0};
    const flat::Vector modes = options.vector("model_optimization_modes");
    for (int64_t i = 0; i < modes.size(); ++i) {
        conversion.optimizations.push_back(modes.enumName(i));
    }
    return conversion;
}

std::vector<ZipEntry> appendedEntries(const Model& model)
{
    try {
        return findZip(model.bytes).value_or(ZipArchive()).entries;
    } catch (const Error&) {
        // Opening has warned about it.
        return {};
    }
}

bool namesFiles(const ModelMetadata& metadata)
{
    const auto hasFiles = [](const TensorMetadata& tensor) { return !tensor.files.empty(); };
    return std::ranges::any_of(metadata.inputs, hasFiles) || std::ranges::any_of(metadata.outputs, hasFiles);
}

template <class Read>
void warnOnFailure(Model& model, std::string_view what, Read read)
{
    try {
        read();
    } catch (const Error& error) {
        model.warnings.push_back(fmt::format("{} is damaged and is ignored: {}", what, error.what()));
    }
}

} // namespace

const TensorMetadata* metadataOf(const Model& model, TensorId id)
{
    if (!model.metadata || id.subgraph != 0) {
        return nullptr;
    }
    const auto among = [&](const std::vector<int>& tensors, const std::vector<TensorMetadata>& described) {
        const int64_t port = std::ranges::find(tensors, id.tensor) - tensors.begin();
        return port < std::ssize(tensors) && port < std::ssize(described) ? &described[port] : nullptr;
    };
    const TensorMetadata* input = among(model.subgraphs[0].inputs, model.metadata->inputs);
    return input != nullptr ? input : among(model.subgraphs[0].outputs, model.metadata->outputs);
}

std::vector<AppendedFile> appendedFiles(const Model& model)
{
    std::vector<AppendedFile> files;
    for (const ZipEntry& entry : appendedEntries(model)) {
        files.push_back({entry.name, entry.size});
    }
    return files;
}

std::optional<std::string> readAppendedFile(const Model& model, std::string_view name)
{
    const std::vector<ZipEntry> entries = appendedEntries(model);
    const auto found = std::ranges::find(entries, name, &ZipEntry::name);
    if (found == entries.end()) {
        return std::nullopt;
    }
    try {
        return std::string(asText(found->extract()));
    } catch (const Error& error) {
        fail("{}: the appended file {} cannot be read: {}", model.path, quotedName(name), error.what());
    }
}

std::optional<ByteSpan> metadataBytes(const Model& model, std::string_view name)
{
    const auto found = std::ranges::find(model.metadataEntries, name, &MetadataEntry::name);
    return found != model.metadataEntries.end() ? std::optional(model.buffers[found->buffer].data) : std::nullopt;
}

std::optional<ConversionMetadata> conversionMetadata(const Model& model)
{
    const std::optional<ByteSpan> bytes = metadataBytes(model, kConversionMetadata);
    try {
        return bytes ? std::optional(readConversionMetadata(*bytes)) : std::nullopt;
    } catch (const Error&) {
        return std::nullopt;
    }
}

std::string minimumRuntimeVersion(const Model& model)
{
    constexpr size_t kLongestVersion = 64;
    const std::string_view text = asText(metadataBytes(model, "min_runtime_version").value_or(ByteSpan()));
    return std::string(text.substr(0, std::min(text.find('\0'), kLongestVersion)));
}

void attachMetadata(Model& model)
{
    // Tools that strip a model leave its entries empty.
    if (const std::optional<ByteSpan> bytes = metadataBytes(model, kModelMetadata); bytes && !bytes->empty()) {
        warnOnFailure(model, kModelMetadata,
                      [&] { model.metadata = std::make_shared<ModelMetadata>(readModelMetadata(*bytes)); });
    }
    if (const std::optional<ByteSpan> bytes = metadataBytes(model, kConversionMetadata); bytes && !bytes->empty()) {
        warnOnFailure(model, kConversionMetadata, [&] { readConversionMetadata(*bytes); });
    }
    warnOnFailure(model, "the appended archive", [&] {
        if (!findZip(model.bytes) && model.metadata && namesFiles(*model.metadata)) {
            model.warnings.emplace_back("the files that its metadata names, such as labels, are not appended to it");
        }
    });
}

} // namespace tensorstep
