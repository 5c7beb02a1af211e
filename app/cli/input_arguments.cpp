#include "app/cli/input_arguments.h"

#include "app/cli/command.h"
#include "core/analysis/results/predictions.h"
#include "core/base/list_text.h"
#include "core/base/text.h"
#include "core/io/labels.h"
#include "ui/framework/media/image_decoder.h"

#include <filesystem>

namespace tensorstep::app {
namespace {

std::vector<std::string> asChoices(std::span<const std::string_view> names)
{
    return {names.begin(), names.end()};
}

/// Gathers the sources that the arguments give to one subgraph's inputs.
class Assigner {
public:
    Assigner(const Model& model, int subgraph) : model_(model), subgraph_(subgraph) {}

    struct Argument {
        std::optional<int> tensor;
        std::string value;
    };

    /// Splits `[NAME=]VALUE`. Names and values may hold `=` themselves.
    Argument split(const std::string& argument) const
    {
        for (size_t at = 0; (at = argument.find('=', at)) != std::string::npos; ++at) {
            if (const std::optional<int> tensor = findInput(model_, subgraph_, argument.substr(0, at))) {
                return {tensor, argument.substr(at + 1)};
            }
        }
        return {std::nullopt, argument};
    }

    [[noreturn]] void failOnName(const std::string& argument) const
    {
        const std::string known = listText(
            inputs(), [&](int tensor) { return fmt::format("t{} {}", tensor, quotedName(info(tensor).name)); });
        throw UsageError(fmt::format("{} names no input; write NAME= before the value, where NAME is one of: {}",
                                     quotedName(argument), known.empty() ? "(none)" : known));
    }

    /// Like `split`, for an option whose name may be left out only when there is one input.
    Argument splitNamed(const std::string& argument, bool valueMayHoldEquals = false) const
    {
        const Argument parts = split(argument);
        const bool misnamed = !valueMayHoldEquals && argument.find('=') != std::string::npos;
        if (!parts.tensor && (inputs().size() != 1 || misnamed)) {
            failOnName(argument);
        }
        return {parts.tensor.value_or(inputs().front()), parts.value};
    }

    void addFiles(const std::vector<std::string>& arguments)
    {
        // Named files go first, so that the others choose among the inputs that are left.
        std::vector<std::string> unnamed;
        for (const std::string& argument : arguments) {
            std::error_code ignored;
            const Argument parts = split(argument);
            if (parts.tensor) {
                sources[*parts.tensor] = {.kind = InputSource::Kind::File, .path = parts.value};
            } else if (argument.find('=') != std::string::npos && !std::filesystem::exists(argument, ignored)) {
                failOnName(argument);
            } else {
                unnamed.push_back(argument);
            }
        }
        for (const std::string& path : unnamed) {
            std::vector<int> taken;
            taken.reserve(sources.size());
            for (const auto& entry : sources) {
                taken.push_back(entry.first);
            }
            sources.merge(assignFile(model_, subgraph_, path, taken));
        }
    }

    const std::vector<int>& inputs() const { return model_.subgraphs[subgraph_].inputs; }
    const TensorInfo& info(int tensor) const { return model_.at(TensorId{subgraph_, tensor}); }

    std::map<int, InputSource> sources;

private:
    const Model& model_;
    int subgraph_;
};

template <class Action>
auto asUsage(const Action& action)
{
    try {
        return action();
    } catch (const Error& error) {
        throw UsageError(error.what());
    }
}

} // namespace

void InputArguments::declare(Parser& parser)
{
    parser.option("--inputs", "FILE.npz", archive, "Input arrays, keyed t<index>, by tensor name or by signature name");
    parser.repeated("--input", "[NAME=]FILE", files, "An input from .npy, an image, WAV, CSV or raw bytes");
    parser.repeated("--input-text", "[NAME=]TEXT", texts, "An input from typed numbers or text; one number fills it");
    parser.repeated("--input-fill", "[NAME=]KIND", fills, "Fill an input with zeros, ones or random values");
    parser.repeated("--input-shape", "[NAME=]SHAPE", shapes, "Resize an input, as in 1x320x320x3");
    parser.choice("--resize", resize, asChoices(kImageResizeNames),
                  "How an image gets the input's size; original resizes the input instead");
    parser.choice("--layout", layout, asChoices(kImageLayoutNames), "Where an image input has its channels");
    parser.choice("--colors", colors, asChoices(kImageColorsNames), "The channels of an image input");
    parser.choice("--normalize", normalization, asChoices(kImageNormalizationNames), "The real values of pixels");
    parser.flag("--no-exif", ignoreExif, "Do not turn an image as its EXIF data says");
    parser.flag("--stored-numbers", storedNumbers, "CSV and typed numbers are stored integers, not real values");
}

ImageOptions InputArguments::imageOptions() const
{
    ImageOptions image =
        inputSourceFromFields(
            {{"resize", resize}, {"layout", layout}, {"colors", colors}, {"normalization", normalization}})
            .image;
    image.exifRotation = !ignoreExif;
    return image;
}

std::map<int, InputSource> InputArguments::sources(const Model& model, int subgraph) const
{
    Assigner assigner(model, subgraph);
    for (const std::string& argument : texts) {
        const auto [tensor, text] = assigner.splitNamed(argument, true);
        assigner.sources[*tensor] = {.kind = InputSource::Kind::Text, .text = text};
    }
    for (const std::string& argument : fills) {
        const auto [tensor, kind] = assigner.splitNamed(argument);
        if (kind != "zeros" && kind != "ones" && kind != "random") {
            throw UsageError(fmt::format("--input-fill takes zeros, ones or random, not {}", quotedName(kind)));
        }
        assigner.sources[*tensor] = inputSourceFromFields({{"kind", kind}});
    }
    assigner.addFiles(files);
    if (!archive.empty()) {
        assigner.sources.merge(assignFile(model, subgraph, archive));
    }
    for (const std::string& argument : shapes) {
        const Assigner::Argument parts = assigner.splitNamed(argument);
        assigner.sources[*parts.tensor].shape = asUsage([&] { return parseShape(parts.value); });
    }
    const ImageOptions image = imageOptions();
    for (auto& [tensor, source] : assigner.sources) {
        source.image = image;
        source.storedNumbers = storedNumbers;
    }
    return assigner.sources;
}

PreparedInputs InputArguments::prepare(const Model& model, int subgraph, uint64_t seed) const
{
    PreparedInputs prepared = prepareInputs(model, subgraph, sources(model, subgraph), seed, ui::imageDecoder());
    for (const std::string& notice : prepared.notices) {
        printNotice("note: " + notice);
    }
    return prepared;
}

std::vector<Tensor> InputArguments::load(const Model& model, int subgraph, uint64_t seed) const
{
    return prepare(model, subgraph, seed).values;
}

void LabelArguments::declare(Parser& parser)
{
    parser.option("--labels", "FILE", path, "Class names, one a line or as 'index label', instead of the model's own");
}

std::vector<std::string> LabelArguments::labels(const Model& model, TensorId output) const
{
    if (path.empty()) {
        return labelsFor(model, output);
    }
    std::vector<std::string> names = readLabels(path);
    const std::string notice = alignLabels(names, classCountOf(model.at(output).shape));
    if (!notice.empty()) {
        printNotice(fmt::format("note: {}: for {}, {}", path, describe(output.tensor, model.at(output)), notice));
    }
    return names;
}

} // namespace tensorstep::app
