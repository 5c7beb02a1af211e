#include "core/base/list_text.h"
#include "core/base/path.h"
#include "core/io/audio_input.h"
#include "core/io/data_file.h"
#include "core/io/file_kind.h"
#include "core/io/image_input.h"
#include "core/io/input_source.h"
#include "core/io/npy.h"
#include "core/io/npz.h"
#include "core/io/text_input.h"
#include "core/platform/standard_streams.h"

#include <filesystem>
#include <functional>

namespace tensorstep {
namespace {

std::string listInputs(const Subgraph& subgraph)
{
    constexpr size_t kMostListed = 6;
    const std::string list = shortListText(subgraph.inputs, kMostListed, [&](int tensor) {
        const TensorInfo& info = subgraph.tensors[tensor];
        return fmt::format("t{} {} ({} {})", tensor, quotedName(info.name), info.type, info.shape);
    });
    return list.empty() ? "there are no inputs" : "the inputs are " + list;
}

/// Keys that name other tensors are passed over, so that what `--save-all` wrote can be fed back.
std::map<int, InputSource> assignArchive(const Model& model, int subgraph, const Path& path)
{
    const NpzReader reader(path);
    const Subgraph& graph = model.subgraphs[subgraph];
    std::map<std::string, int, std::less<>> tensors;
    for (int tensor = 0; tensor < std::ssize(graph.tensors); ++tensor) {
        tensors.emplace(fmt::format("t{}", tensor), tensor);
    }
    std::map<int, InputSource> sources;
    for (size_t position = 0; position < reader.names().size(); ++position) {
        const std::string& key = reader.names()[position];
        std::optional<int> input = findInput(model, subgraph, key);
        // numpy.savez names its positional arguments so.
        const bool positional = key == fmt::format("arr_{}", position) && position < graph.inputs.size();
        if (!input && (positional || (reader.names().size() == 1 && graph.inputs.size() == 1))) {
            input = graph.inputs[position];
        }
        if (!input) {
            require(tensors.contains(key), "array {} is named after no input; {}", quotedName(key), listInputs(graph));
            continue;
        }
        const auto [entry, added] =
            sources.emplace(*input, InputSource{.kind = InputSource::Kind::File, .path = path, .key = key});
        require(added, "arrays {} and {} are both for {}", quotedName(entry->second.key), quotedName(key),
                describe(*input, graph.tensors[*input]));
    }
    require(!sources.empty() || graph.inputs.empty(), "no array is named after an input; {}", listInputs(graph));
    return sources;
}

/// Higher is better; 0 does not fit at all.
std::function<int64_t(const TensorInfo&)> fitnessFor(FileKind kind, const Path& path)
{
    if (kind == FileKind::Image) {
        return [](const TensorInfo& info) {
            return takesImages(info, info.shape) ? 2 : imageAxesOf(info.shape) || info.type == DataType::String ? 1 : 0;
        };
    }
    if (kind == FileKind::Sound) {
        return [](const TensorInfo& info) {
            return takesAudio(info, info.shape) ? 1 + info.shape.count() / 2 + (isFloat(info.type) ? 1 : 0) : 0;
        };
    }
    if (kind == FileKind::Npy) {
        return [array = readNpy(path)](const TensorInfo& info) {
            return 1 + (info.shape == array.shape() ? 4 : 0) + (info.shape.count() == array.count() ? 2 : 0) +
                   (info.type == array.type() ? 1 : 0);
        };
    }
    std::error_code noSize;
    const auto size = static_cast<int64_t>(std::filesystem::file_size(rereadable(path), noSize));
    return [=](const TensorInfo& info) {
        return kind == FileKind::Raw && byteSizeOf(info.type, info.shape.count()) == size ? 2 : 1;
    };
}

int bestInputFor(const Subgraph& graph, FileKind kind, const Path& path, const std::vector<int>& taken)
{
    const auto fitness = fitnessFor(kind, path);
    int best = -1;
    int64_t bestFitness = 0;
    bool anyFree = graph.inputs.empty();
    for (const int tensor : graph.inputs) {
        if (std::ranges::count(taken, tensor) > 0) {
            continue;
        }
        anyFree = true;
        if (const int64_t fits = fitness(graph.tensors[tensor]); fits > bestFitness) {
            best = tensor;
            bestFitness = fits;
        }
    }
    require(anyFree, "every input already has a value");
    const std::string_view what = kind == FileKind::Image   ? "an image"
                                  : kind == FileKind::Sound ? "a waveform (the model may expect a spectrogram)"
                                                            : "it";
    require(best >= 0, "no input takes {}; {}", what, listInputs(graph));
    return best;
}

std::optional<int> findPort(const Model& model, int subgraph, std::string_view name,
                            std::vector<int> Subgraph::* tensors, std::vector<Signature::Port> Signature::* ports)
{
    const Subgraph& graph = model.subgraphs[subgraph];
    for (const int tensor : graph.*tensors) {
        if (name.starts_with('t') && name.substr(1) == std::to_string(tensor)) {
            return tensor;
        }
    }
    for (const int tensor : graph.*tensors) {
        if (graph.tensors[tensor].name == name) {
            return tensor;
        }
    }
    for (const Signature& signature : model.signatures) {
        const auto port = std::ranges::find(signature.*ports, name, &Signature::Port::name);
        if (signature.subgraph == subgraph && port != (signature.*ports).end()) {
            return port->tensor;
        }
    }
    return std::nullopt;
}

} // namespace

std::optional<int> findInput(const Model& model, int subgraph, std::string_view name)
{
    return findPort(model, subgraph, name, &Subgraph::inputs, &Signature::inputs);
}

std::optional<int> findOutput(const Model& model, int subgraph, std::string_view name)
{
    return findPort(model, subgraph, name, &Subgraph::outputs, &Signature::outputs);
}

std::map<int, InputSource> assignFile(const Model& model, int subgraph, const Path& path, const std::vector<int>& taken)
{
    return naming(path, [&]() -> std::map<int, InputSource> {
        const FileKind kind = fileKindOf(path);
        if (kind == FileKind::Npz) {
            return assignArchive(model, subgraph, path);
        }
        const std::optional<TextInputs> text = textInputsOf(model, subgraph);
        const bool isForIds =
            text && (kind == FileKind::Text || kind == FileKind::Raw) && std::ranges::count(taken, text->ids) == 0;
        return {{isForIds ? text->ids : bestInputFor(model.subgraphs[subgraph], kind, path, taken),
                 {.kind = InputSource::Kind::File, .path = path}}};
    });
}

} // namespace tensorstep
