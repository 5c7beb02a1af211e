#include "app/cli/input_arguments.h"

#include "app/cli/command.h"
#include "app/cli/usage.h"
#include "core/analysis/results/predictions.h"
#include "core/base/list_text.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/io/labels.h"
#include "core/io/text_input.h"
#include "core/scenario/feeds.h"

#include <filesystem>

namespace tensorstep::app {
namespace {

constexpr std::string_view kPcm16 = "pcm16";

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
        throw UsageError(fmt::format("{} names no input; write NAME= before the value, where NAME is one of: {}",
                                     quotedName(argument), inputList()));
    }

    /// Like `split`, for an option whose name may be left out only when there is one input, or one for text.
    Argument splitNamed(const std::string& argument, bool isText = false) const
    {
        Argument parts = split(argument);
        if (const std::optional<TextInputs> text = textInputsOf(model_, subgraph_); text && isText && !parts.tensor) {
            parts.tensor = text->ids;
        }
        const bool misnamed = !isText && argument.find('=') != std::string::npos;
        if (!parts.tensor && (inputs().size() != 1 || misnamed)) {
            failOnName(argument);
        }
        return {parts.tensor.value_or(inputs().front()), parts.value};
    }

    void addFiles(const std::vector<std::string>& arguments)
    {
        // Named files go first, so that the others choose among the inputs that are left.
        std::vector<Path> unnamed;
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
        for (const Path& path : unnamed) {
            std::vector<int> taken;
            taken.reserve(sources.size());
            for (const auto& entry : sources) {
                taken.push_back(entry.first);
            }
            sources.merge(assignFile(model_, subgraph_, path, taken));
        }
    }

    void addStreams(const std::vector<std::string>& arguments)
    {
        for (const bool named : {true, false}) {
            for (const std::string& argument : arguments) {
                std::error_code ignored;
                const Argument parts = split(argument);
                if (!parts.tensor && argument.find('=') != std::string::npos &&
                    !std::filesystem::exists(argument, ignored)) {
                    failOnName(argument);
                }
                if (parts.tensor.has_value() == named) {
                    const int tensor = named ? *parts.tensor : streamedInputFor(model_, subgraph_, argument, sources);
                    sources[tensor] = {.kind = InputSource::Kind::Stream, .path = parts.value};
                }
            }
        }
    }

    /// OUTPUT=INPUT
    void addFeed(const std::string& argument)
    {
        for (size_t at = 0; (at = argument.find('=', at)) != std::string::npos; ++at) {
            if (const std::optional<int> tensor = findInput(model_, subgraph_, argument.substr(at + 1))) {
                sources[*tensor] = {.kind = InputSource::Kind::Feed, .key = argument.substr(0, at)};
                return;
            }
        }
        throw UsageError(fmt::format("--feed takes auto or OUTPUT=INPUT, and {} names no input; the inputs are: {}",
                                     quotedName(argument), inputList()));
    }

    std::string inputList() const
    {
        const std::string known = listText(
            inputs(), [&](int tensor) { return fmt::format("t{} {}", tensor, quotedName(info(tensor).name)); });
        return known.empty() ? "(none)" : known;
    }

    const std::vector<int>& inputs() const { return model_.subgraphs[subgraph_].inputs; }
    const TensorInfo& info(int tensor) const { return model_.at(TensorId{subgraph_, tensor}); }

    std::map<int, InputSource> sources;

private:
    const Model& model_;
    int subgraph_;
};

} // namespace

void InputArguments::declare(Parser& parser)
{
    parser.option("--inputs", "FILE.npz", archive, "Input arrays, keyed t<index>, by tensor name or by signature name");
    parser.repeated("--input", "[NAME=]FILE", files,
                    "An input from .npy, an image, WAV, CSV, text or raw bytes; - is standard input");
    parser.repeated("--input-text", "[NAME=]TEXT", texts, "An input from typed numbers or text; one number fills it");
    parser.repeated("--input-fill", "[NAME=]KIND", fills, "Fill an input with zeros, ones or random values");
    parser.repeated("--input-shape", "[NAME=]SHAPE", shapes, "Resize an input, as in 1x320x320x3");
    parser.repeated("--stream", "[NAME=]FILE", streams,
                    "One invocation for each frame of a sound, CSV log, array or folder");
    parser.integer("--hop", hop, 1, std::numeric_limits<int>::max(),
                   "Samples or rows from one frame to the next; a frame's length if absent");
    parser.option("--front-end", "MODEL", frontEnd,
                  "Stream the file through this model first, and take its outputs as the rows");
    parser.integer("--front-end-hop", frontEndHop, 1, std::numeric_limits<int>::max(), "The hop for that model");
    parser.repeated("--feed", "OUTPUT=INPUT|auto", feeds,
                    "Give an input that output of the invocation before, and zeros at first");
    std::vector<std::string> ranges = asChoices(kImageNormalizationNames);
    ranges.emplace_back(kPcm16);
    parser.choice("--resize", resize, asChoices(kImageResizeNames),
                  "How an image gets the input's size; original resizes the input instead");
    parser.choice("--resize-filter", filter, asChoices(kImageFilterNames),
                  "How pixels are blended: antialiased as in PIL, bilinear as in tf.image.resize and OpenCV");
    parser.choice("--layout", layout, asChoices(kImageLayoutNames), "Where an image input has its channels");
    parser.choice("--colors", colors, asChoices(kImageColorsNames), "The channels of an image input");
    parser.choice("--normalize", normalization, ranges,
                  "The real values of pixels; pcm16 spreads sound over -32768..32767");
    parser.integer("--sample-rate", sampleRate, 1, std::numeric_limits<int>::max(),
                   "Resample sound to this many Hz; the rate in the model's metadata if absent");
    parser.flag("--no-exif", ignoreExif, "Do not turn an image as its EXIF data says");
    parser.flag("--stored-numbers", storedNumbers, "CSV and typed numbers are stored integers, not real values");
}

ImageOptions InputArguments::imageOptions() const
{
    ImageOptions image = inputSourceFromFields({{"resize", resize},
                                                {"filter", filter},
                                                {"layout", layout},
                                                {"colors", colors},
                                                {"normalization", normalization == kPcm16 ? "auto" : normalization}})
                             .image;
    image.exifRotation = !ignoreExif;
    return image;
}

InputSources InputArguments::sources(const Model& model, int subgraph, InputSources earlier) const
{
    const auto isStream = [](const auto& entry) { return entry.second.kind == InputSource::Kind::Stream; };
    if ((hop || !frontEnd.empty() || frontEndHop) && streams.empty() && std::ranges::none_of(earlier, isStream)) {
        throw UsageError("--hop and --front-end go with --stream");
    }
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
    for (const std::string& argument : feeds) {
        if (argument != "auto") {
            assigner.addFeed(argument);
        }
    }
    assigner.addStreams(streams);
    assigner.addFiles(files);
    if (!archive.empty()) {
        assigner.sources.merge(assignFile(model, subgraph, archive));
    }
    assigner.sources.merge(earlier);
    for (const std::string& argument : shapes) {
        const Assigner::Argument parts = assigner.splitNamed(argument);
        assigner.sources[*parts.tensor].shape = asUsage([&] { return parseShape(parts.value); });
    }
    const ImageOptions image = imageOptions();
    for (auto& [tensor, source] : assigner.sources) {
        source.image = image != ImageOptions() ? image : source.image;
        source.storedNumbers = storedNumbers || source.storedNumbers;
        source.pcm16 = normalization == kPcm16 || source.pcm16;
        source.sampleRate = sampleRate.value_or(source.sampleRate);
        if (source.kind == InputSource::Kind::Stream) {
            source.hop = hop.value_or(source.hop);
            source.frontEnd = frontEnd.empty() ? source.frontEnd : frontEnd;
            source.frontEndHop = frontEndHop.value_or(source.frontEndHop);
        }
    }
    if (std::ranges::count(feeds, "auto") == 0) {
        return assigner.sources;
    }
    const std::vector<LikelyFeed> likely = likelyFeeds(model, subgraph, assigner.sources);
    if (std::ranges::count(likely, false, &LikelyFeed::byName) > 0) {
        printNotice("note: --feed auto has paired some outputs with inputs by their shapes alone");
    }
    if (likely.empty()) {
        printNotice("note: --feed auto found no output that looks like the next value of an input");
    }
    return withLikelyFeeds(model, subgraph, assigner.sources);
}

void LabelArguments::declare(Parser& parser)
{
    parser.option("--labels", "FILE", path, "Class names as lines, a table, JSON or YAML, instead of the model's own");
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
