#include "core/scenario/feeds.h"

#include "core/base/parsing.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/io/audio_input.h"
#include "core/io/data_file.h"
#include "core/io/file_kind.h"
#include "core/io/fit_value.h"
#include "core/runtime/real_values.h"

#include <filesystem>
#include <set>

namespace tensorstep {
namespace {

/// The signature's name for a port, else the tensor's.
std::string portNameOf(const Model& model, TensorId id, std::vector<Signature::Port> Signature::* ports)
{
    for (const Signature& signature : model.signatures) {
        const auto port = std::ranges::find(signature.*ports, id.tensor, &Signature::Port::tensor);
        if (signature.subgraph == id.subgraph && port != (signature.*ports).end()) {
            return port->name;
        }
    }
    return model.at(id).name;
}

/// A name without the words that tell the two ends of a feed apart. Empty when nothing but numbers is left.
std::string stemOf(const std::string& name)
{
    static const std::set<std::string, std::less<>> kEnds{
        "in",   "out",     "input",   "output", "inputs", "outputs", "prev",    "previous", "next", "new",  "old",
        "past", "present", "initial", "init",   "final",  "updated", "serving", "default",  "n",    "args", "identity"};
    std::string spaced;
    for (const char letter : name.substr(0, name.rfind(':'))) {
        const auto kind = [](char c) {
            return c >= '0' && c <= '9' ? 1 : lowerCase(c) != c ? 2 : c >= 'a' && c <= 'z' ? 3 : 0;
        };
        const int before = spaced.empty() ? 0 : kind(spaced.back());
        const bool startsWord = kind(letter) != before && !(before == 2 && kind(letter) == 3);
        spaced.append(startsWord ? " " : "").push_back(kind(letter) == 0 ? ' ' : letter);
    }
    std::string stem;
    for (size_t at = 0; (at = spaced.find_first_not_of(' ', at)) != std::string::npos;) {
        const std::string word = lowerCase(spaced.substr(at, spaced.find(' ', at) - at));
        stem += kEnds.contains(word) ? "" : word + ' ';
        at += word.size();
    }
    return stem.find_first_not_of("0123456789 ") == std::string::npos ? std::string() : stem;
}

struct FeedPort {
    int tensor = 0;
    std::string name;
};

/// By type and shape, and within those by name, which is how converters number them.
using PortGroups = std::map<std::pair<DataType, std::vector<int64_t>>, std::vector<FeedPort>>;

PortGroups groupPorts(const Model& model, int subgraph, const std::vector<int>& tensors,
                      std::vector<Signature::Port> Signature::* ports)
{
    // As `portNameOf`, without a search for each of thousands of ports.
    std::map<int, std::string> names;
    for (const Signature& signature : model.signatures) {
        for (size_t i = 0; signature.subgraph == subgraph && i < (signature.*ports).size(); ++i) {
            names.emplace((signature.*ports)[i].tensor, (signature.*ports)[i].name);
        }
    }
    PortGroups groups;
    for (const int tensor : tensors) {
        const TensorInfo& info = model.at(TensorId{subgraph, tensor});
        groups[{info.type, info.shape}].push_back({tensor, names.emplace(tensor, info.name).first->second});
    }
    for (auto& [kind, group] : groups) {
        std::ranges::stable_sort(group, {},
                                 [](const FeedPort& port) { return std::pair(port.name.size(), port.name); });
    }
    return groups;
}

/// Takes the pairs whose names match out of both lists.
void pairByName(std::vector<FeedPort>& inputs, std::vector<FeedPort>& outputs, std::vector<LikelyFeed>& feeds)
{
    std::map<std::string, int> outputByStem;
    for (const FeedPort& output : outputs) {
        outputByStem.emplace(stemOf(output.name), output.tensor);
    }
    outputByStem.erase("");
    std::set<int> taken;
    std::erase_if(inputs, [&](const FeedPort& input) {
        const auto match = outputByStem.extract(stemOf(input.name));
        if (match) {
            feeds.push_back({input.tensor, match.mapped(), true});
            taken.insert(match.mapped());
        }
        return !match.empty();
    });
    std::erase_if(outputs, [&](const FeedPort& output) { return taken.contains(output.tensor); });
}

} // namespace

std::string feedKeyOf(const Model& model, TensorId output)
{
    const std::string name = portNameOf(model, output, &Signature::outputs);
    return findOutput(model, output.subgraph, name) == output.tensor && !name.empty()
               ? name
               : fmt::format("t{}", output.tensor);
}

std::vector<LikelyFeed> likelyFeeds(const Model& model, int subgraph, const InputSources& given)
{
    const Subgraph& graph = model.subgraphs[subgraph];
    std::vector<int> open = graph.inputs;
    std::erase_if(
        open, [&](int tensor) { return given.contains(tensor) && given.at(tensor).kind != InputSource::Kind::Random; });
    // A model with one input has no room for both data and state.
    if (graph.inputs.size() < 2) {
        return {};
    }
    std::vector<LikelyFeed> feeds;
    PortGroups outputGroups = groupPorts(model, subgraph, graph.outputs, &Signature::outputs);
    for (auto& [kind, inputs] : groupPorts(model, subgraph, open, &Signature::inputs)) {
        std::vector<FeedPort>& outputs = outputGroups[kind];
        pairByName(inputs, outputs, feeds);
        for (size_t i = 0; graph.outputs.size() > 1 && inputs.size() == outputs.size() && i < inputs.size(); ++i) {
            feeds.push_back({inputs[i].tensor, outputs[i].tensor});
        }
    }
    // If that leaves no input for the data, shapes alone cannot tell which one it is.
    if (feeds.size() == graph.inputs.size()) {
        std::erase_if(feeds, [](const LikelyFeed& feed) { return !feed.byName; });
    }
    std::ranges::sort(feeds, {}, &LikelyFeed::input);
    return feeds;
}

InputSources withLikelyFeeds(const Model& model, int subgraph, InputSources given)
{
    for (const LikelyFeed& feed : likelyFeeds(model, subgraph, given)) {
        given[feed.input].kind = InputSource::Kind::Feed;
        given[feed.input].key = feedKeyOf(model, {subgraph, feed.output});
    }
    return given;
}

std::vector<std::string> feedKeysFor(const Model& model, TensorId input)
{
    std::set<int> subgraphs{input.subgraph};
    std::ranges::transform(model.signatures, std::inserter(subgraphs, subgraphs.end()), &Signature::subgraph);
    const std::string stem = stemOf(portNameOf(model, input, &Signature::inputs));
    std::multimap<std::tuple<bool, bool, bool>, std::string> byUnlikeliness;
    std::set<std::string> seen;
    for (const int subgraph : subgraphs) {
        for (const int tensor : model.subgraphs[subgraph].outputs) {
            const TensorInfo& info = model.at(TensorId{subgraph, tensor});
            if (std::string key = feedKeyOf(model, {subgraph, tensor}); seen.insert(key).second) {
                byUnlikeliness.emplace(std::tuple(info.type != model.at(input).type,
                                                  info.shape != model.at(input).shape, stemOf(key) != stem),
                                       key);
            }
        }
    }
    std::vector<std::string> keys;
    for (auto& [unlikeliness, key] : byUnlikeliness) {
        keys.push_back(std::move(key));
    }
    return keys;
}

int streamedInputFor(const Model& model, int subgraph, const Path& path, const InputSources& given)
{
    const Subgraph& graph = model.subgraphs[subgraph];
    std::error_code ignored;
    const bool isSound = !std::filesystem::is_directory(path, ignored) &&
                         naming(path, [&] { return fileKindOf(path); }) == FileKind::Sound;
    const InputSources fed = withLikelyFeeds(model, subgraph, given);
    const auto fitness = [&](int tensor) {
        const TensorInfo& info = graph.tensors[tensor];
        const bool namedState =
            lowerCase(portNameOf(model, {subgraph, tensor}, &Signature::inputs)).find("state") != std::string::npos;
        return std::tuple(!given.contains(tensor), !fed.contains(tensor), !namedState,
                          !isSound || takesAudio(info, info.shape), info.shape.count());
    };
    const auto best = std::ranges::max_element(graph.inputs, {}, fitness);
    require(best != graph.inputs.end() && !given.contains(*best), "{}: no input is left to stream it into", path);
    return *best;
}

void requireFeedFits(const Model& model, TensorId output, const Shape& shape, TensorId input, const Shape& inputShape)
{
    const TensorInfo& to = model.at(input);
    const auto allows = [](int64_t declared, int64_t extent) { return declared < 0 || declared == extent; };
    const auto longAxes = [](Shape extents) {
        std::erase(extents, 1);
        return extents;
    };
    if (model.at(output).type == to.type &&
        (shape == inputShape || longAxes(shape) == longAxes(inputShape) ||
         (!shape.empty() && std::ranges::equal(to.shapeSignature, shape, allows)))) {
        return;
    }
    const auto end = [&](TensorId id, auto ports, const Shape& extents) {
        return fmt::format("{} (t{}, {} {})", quotedName(portNameOf(model, id, ports)), id.tensor, model.at(id).type,
                           extents);
    };
    fail("the output {} cannot be fed to the input {}: their {} differ", end(output, &Signature::outputs, shape),
         end(input, &Signature::inputs, inputShape), model.at(output).type == to.type ? "shapes" : "types");
}

PreparedInput fedInput(const Model& model, const FedValue& fed, TensorId input, const Shape& inputShape)
{
    const Shape& shape = fed.value.shape();
    requireFeedFits(model, fed.output, shape, input, inputShape);
    const Tensor value =
        shape != inputShape && shape.count() == inputShape.count() ? fed.value.reshaped(inputShape) : fed.value;
    const Quantization& from = model.at(fed.output).quantization;
    const Quantization& to = model.at(input).quantization;
    const Tensor real = RealMapping(model, fed.output, value.shape()).dequantize(value);
    if (from.scales == to.scales && from.zeroPoints == to.zeroPoints) {
        return {value, real};
    }
    return roundToType(model, input, real);
}

} // namespace tensorstep
