#include "core/analysis/results/scene.h"

#include "core/io/file_kind.h"
#include "core/io/image_input.h"
#include "core/model/metadata.h"
#include "core/runtime/real_values.h"

#include <filesystem>

namespace tensorstep {
namespace {

struct PictureInput {
    TensorId id;
    Tensor value;
    InputSource source;
    bool isFromImageFile = false;
};

/// With the file of this invocation in the place of a streamed folder.
InputSource sourceOfPort(const LoadedScenario& scenario, int64_t invocation, size_t position, int tensor)
{
    const InputSources& sources = scenario.at(invocation).inputs;
    InputSource source = sources.contains(tensor) ? sources.at(tensor) : InputSource();
    const size_t item = scenario.itemOf(invocation);
    const std::map<size_t, Stream>& streams = scenario.loadedItem(item).streams();
    if (const auto found = streams.find(position); found != streams.end() && !found->second.files().empty()) {
        const Stream& stream = found->second;
        source.kind = InputSource::Kind::File;
        source.path = stream.files()[(invocation - scenario.firstOf(item)) % stream.frameCount() * stream.hop()];
    }
    return source;
}

bool namesImageFile(const InputSource& source)
{
    try {
        // A pipe cannot be read twice.
        std::error_code unreadable;
        return source.kind == InputSource::Kind::File && std::filesystem::is_regular_file(source.path, unreadable) &&
               fileKindOf(source.path) == FileKind::Image;
    } catch (const Error&) {
        return false;
    }
}

/// Nothing when the file no longer gives the value that the model took.
std::optional<Picture> rereadPicture(const LoadedScenario& scenario, const PictureInput& input)
{
    Picture picture;
    const auto keep = [&](ByteSpan contents, bool exifRotation) {
        return picture = scenario.decoder()(contents, exifRotation);
    };
    try {
        const bool same = prepareInput(*scenario.model(), input.id, input.source, 0, keep).value == input.value;
        return same ? std::optional(std::move(picture)) : std::nullopt;
    } catch (const Error&) {
        return std::nullopt;
    }
}

Area inputAreaOn(const Picture& picture, ImageSize input, ImageResize resize)
{
    const double stepX = picture.width / static_cast<double>(input.width);
    const double stepY = picture.height / static_cast<double>(input.height);
    const double step = resize == ImageResize::Crop ? std::min(stepX, stepY) : std::max(stepX, stepY);
    const double halfWidth = step / stepX / 2;
    const double halfHeight = step / stepY / 2;
    return {0.5 - halfWidth, 0.5 - halfHeight, 0.5 + halfWidth, 0.5 + halfHeight};
}

std::optional<PictureInput> findPictureInput(const LoadedScenario& scenario, int64_t invocation,
                                             const PreparedInputs& inputs)
{
    const int subgraph = scenario.at(invocation).subgraph;
    const std::vector<int>& ports = scenario.model()->subgraphs[subgraph].inputs;
    std::optional<PictureInput> first;
    for (size_t position = 0; position < ports.size(); ++position) {
        PictureInput input{{subgraph, ports[position]}, inputs.values[position], {}};
        if (!input.value || !takesImages(scenario.model()->at(input.id), input.value.shape())) {
            continue;
        }
        input.source = sourceOfPort(scenario, invocation, position, input.id.tensor);
        input.isFromImageFile = namesImageFile(input.source);
        if (input.isFromImageFile) {
            return input;
        }
        // Options left from an earlier image need not suit an array.
        input.source.image = {};
        if (!first) {
            first = input;
        }
    }
    return first;
}

} // namespace

std::optional<Scene> sceneOf(const LoadedScenario& scenario, int64_t invocation, const PreparedInputs& inputs,
                             WithPicture withPicture)
{
    const std::optional<PictureInput> input = findPictureInput(scenario, invocation, inputs);
    const std::optional<ImageAxes> axes =
        input ? imageAxesOf(input->value.shape(), input->source.image.layout) : std::nullopt;
    if (!input || !axes) {
        return std::nullopt;
    }
    const Model& model = *scenario.model();
    const Shape& shape = input->value.shape();
    const TensorMetadata* metadata = metadataOf(model, input->id);
    Scene scene{{shape[axes->width], shape[axes->height]}};
    scene.isSurelyPicture = input->isFromImageFile ||
                            (metadata != nullptr && metadata->content == TensorMetadata::Content::Image) ||
                            (inputs.values.size() == 1 && axes->channel >= 0 && shape[axes->channel] == 3);
    if (input->source.kind == InputSource::Kind::Random) {
        scene.note = "the picture is random noise";
        scene.isNoise = true;
    }
    if (input->isFromImageFile) {
        const PixelMapping mapping = pixelMappingFor(model, input->id, input->source.image.normalization);
        scene.guessedRange = mapping.isGuess ? mapping.description : "";
    }
    const ImageResize resize = input->source.image.resize;
    const bool keepsProportions = resize == ImageResize::Crop || resize == ImageResize::Pad;
    if (input->isFromImageFile && (keepsProportions || withPicture == WithPicture::Yes)) {
        if (std::optional<Picture> picture = rereadPicture(scenario, *input)) {
            scene.inputArea = keepsProportions ? inputAreaOn(*picture, scene.input, resize) : Area();
            scene.picture = withPicture == WithPicture::Yes ? std::move(*picture) : Picture();
            return scene;
        }
        scene.note = fmt::format("{} has changed since it was read, so places refer to the input as the model saw it",
                                 input->source.path);
    }
    if (withPicture == WithPicture::Yes) {
        const Tensor real = RealMapping(model, input->id, shape).dequantize(input->value);
        scene.picture = pictureOf(model, input->id, real, input->source.image);
    }
    return scene;
}

} // namespace tensorstep
