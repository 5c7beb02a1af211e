#include "app/cli/arguments.h"
#include "app/cli/json_output.h"
#include "app/commands/commands.h"
#include "app/commands/info_text.h"
#include "core/model/metadata.h"
#include "core/model/model_source.h"
#include "core/model/write_model.h"

namespace tensorstep::app {
namespace {

template <class Items, class Convert>
Json jsonList(const Items& items, Convert convert)
{
    Json list = Json::array();
    for (const auto& item : items) {
        list.push_back(convert(item));
    }
    return list;
}

Json membersJson(const std::vector<std::string>& names)
{
    return jsonList(names, [](const std::string& name) { return Json{{"name", name}}; });
}

Json floatsJson(const std::vector<float>& numbers)
{
    return jsonList(numbers, [](float number) { return jsonNumber(number); });
}

Json subgraphJson(const Subgraph& subgraph)
{
    const auto details = [&](int tensor) {
        const TensorInfo& info = subgraph.tensors[tensor];
        return Json{{"tensor", tensor},
                    {"name", info.name},
                    {"type", toString(info.type)},
                    {"shape", std::vector<int64_t>(info.shape)},
                    {"shape_signature", std::vector<int64_t>(info.shapeSignature)},
                    {"scale", floatsJson(info.quantization.scales)},
                    {"zero_point", info.quantization.zeroPoints}};
    };
    // Each tensor once, so that a list that repeats one with a long name stays small.
    std::vector<int> ports = subgraph.inputs;
    ports.insert(ports.end(), subgraph.outputs.begin(), subgraph.outputs.end());
    std::ranges::sort(ports);
    ports.erase(std::unique(ports.begin(), ports.end()), ports.end());
    return {{"name", subgraph.name},
            {"operators", subgraph.operators.size()},
            {"tensors", subgraph.tensors.size()},
            {"inputs", subgraph.inputs},
            {"outputs", subgraph.outputs},
            {"ports", jsonList(ports, details)}};
}

Json signatureJson(const Signature& signature)
{
    const auto port = [](const Signature::Port& named) { return Json{{"name", named.name}, {"tensor", named.tensor}}; };
    return {{"key", signature.key},
            {"subgraph", signature.subgraph},
            {"inputs", jsonList(signature.inputs, port)},
            {"outputs", jsonList(signature.outputs, port)}};
}

Json tensorMetadataJson(const TensorMetadata& tensor)
{
    Json json{{"name", tensor.name},
              {"description", tensor.description},
              {"files", jsonList(tensor.files, [](const AssociatedFile& file) { return file.name; })}};
    if (tensor.normalization) {
        json["mean"] = floatsJson(tensor.normalization->mean);
        json["std"] = floatsJson(tensor.normalization->deviation);
    }
    if (tensor.sampleRate != 0) {
        json["sample_rate"] = tensor.sampleRate;
    }
    return json;
}

Json metadataJson(const ModelMetadata& metadata)
{
    return {{"name", metadata.name},
            {"description", metadata.description},
            {"version", metadata.version},
            {"author", metadata.author},
            {"license", metadata.license},
            {"inputs", jsonList(metadata.inputs, tensorMetadataJson)},
            {"outputs", jsonList(metadata.outputs, tensorMetadataJson)}};
}

Json conversionJson(const ConversionMetadata& conversion)
{
    return {{"tensorflow_version", conversion.tensorflowVersion},
            {"model_type", conversion.sourceKind},
            {"optimizations", conversion.optimizations},
            {"allow_custom_ops", conversion.allowsCustomOps},
            {"enable_select_tf_ops", conversion.allowsFlexOps}};
}

Json infoJson(const Model& model, const ByteMap& bytes)
{
    const std::optional<ConversionMetadata> conversion = conversionMetadata(model);
    const auto entry = [&](const MetadataEntry& named) {
        return Json{{"name", named.name}, {"buffer", named.buffer}, {"size", model.buffers[named.buffer].data.size()}};
    };
    const auto file = [](const AppendedFile& appended) {
        return Json{{"name", appended.name}, {"size", appended.size}};
    };
    const auto count = [](const auto& counted) { return Json{{"op", counted.first}, {"count", counted.second}}; };
    Json json{{"file", model.path},
              {"size", model.bytes.size()},
              {"description", model.description},
              {"subgraphs", jsonList(model.subgraphs, subgraphJson)},
              {"signatures", jsonList(model.signatures, signatureJson)},
              {"operator_counts", jsonList(operatorCounts(model), count)},
              {"buffers", model.buffers.size()},
              {"min_runtime_version", minimumRuntimeVersion(model)},
              {"conversion", conversion ? conversionJson(*conversion) : Json()},
              {"metadata", model.metadata ? metadataJson(*model.metadata) : Json()},
              {"metadata_entries", jsonList(model.metadataEntries, entry)},
              {"appended_files", jsonList(appendedFiles(model), file)},
              {"warnings", model.warnings}};
    for (int category = 0; category < kByteCategoryCount; ++category) {
        std::string key(nameOf(static_cast<ByteCategory>(category)));
        std::ranges::replace(key, ' ', '_');
        json["bytes"][key] = bytes.totals()[category];
    }
    if (const std::vector<std::string> members = membersOf(model); !members.empty()) {
        json["member"] = model.member;
        json["members"] = membersJson(members);
    }
    return json;
}

class InfoCommand : public Command {
public:
    CommandHelp help() const override
    {
        return {"info",
                "Summarize a model: inputs, outputs, operators, metadata and sizes",
                {"tensorstep info model.tflite", "tensorstep info bundle.task --member detector.tflite --json",
                 "tensorstep info model_data.cc --save model.tflite"}};
    }

    void declare(Parser& parser) override
    {
        model_.declare(parser);
        parser.option("--save", "FILE", save_, "Save the model as a plain .tflite, out of its C array or container");
        parser.flag("--json", json_, "Print JSON");
    }

    ExitCode run() override
    {
        try {
            report(model_.open());
        } catch (const MemberRequired& container) {
            if (!model_.options.member.empty() || !save_.empty()) {
                throw;
            }
            if (json_) {
                printJson(
                    {{"file", model_.path}, {"subgraphs", Json::array()}, {"members", membersJson(container.members)}});
            } else {
                printMembers(container.members);
            }
        }
        return ExitCode::Done;
    }

private:
    void report(const ModelPtr& model) const
    {
        if (!save_.empty()) {
            saveModel(*model, save_);
            printNotice("saved " + save_.string());
        }
        const ByteMap bytes(model);
        if (json_) {
            printJson(infoJson(*model, bytes));
        } else {
            printInfoText(*model, bytes);
        }
    }

    ModelArguments model_;
    Path save_;
    bool json_ = false;
};

} // namespace

std::unique_ptr<Command> makeInfoCommand()
{
    return std::make_unique<InfoCommand>();
}

} // namespace tensorstep::app
