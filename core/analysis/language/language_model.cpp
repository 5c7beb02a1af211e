#include "core/analysis/language/language_model.h"

#include "core/base/list_text.h"
#include "core/base/parsing.h"
#include "core/io/data_file.h"
#include "core/scenario/feeds.h"

namespace tensorstep {
namespace {

constexpr std::string_view kDecodeKey = "decode";
constexpr size_t kMostListedPorts = 8;

/// Keys may share a prefix, as in "text_decode" and "text_prefill_128".
const Signature* decodeSignatureOf(const Model& model)
{
    const Signature* shortest = nullptr;
    for (const Signature& signature : model.signatures) {
        if (signature.key.ends_with(kDecodeKey) &&
            (shortest == nullptr || signature.key.size() < shortest->key.size())) {
            shortest = &signature;
        }
    }
    return shortest;
}

/// Not "prefill_128_pixel" or "prefill_128_lora_r16", which take more than text.
bool isPrefillKey(std::string_view key, std::string_view decodeKey)
{
    const std::string stem = std::string(decodeKey.substr(0, decodeKey.size() - kDecodeKey.size())) + "prefill";
    return key == stem || (key.starts_with(stem + "_") && parseIndex(key.substr(stem.size() + 1)));
}

std::optional<int> portNamed(const std::vector<Signature::Port>& ports, std::initializer_list<std::string_view> names)
{
    const auto port = std::ranges::find_first_of(ports, names, {}, &Signature::Port::name);
    return port != ports.end() ? std::optional(port->tensor) : std::nullopt;
}

std::string portList(const std::vector<Signature::Port>& ports)
{
    return shortListText(ports, kMostListedPorts, [](const Signature::Port& port) { return quotedName(port.name); });
}

/// Without its caches.
LanguageModel::Entry entryOf(const Model& model, const Signature& signature)
{
    const std::string name = "the signature " + quotedName(signature.key);
    const std::optional<int> tokens = portNamed(signature.inputs, {"tokens", "token_ids", "input_ids"});
    const std::optional<int> positions = portNamed(signature.inputs, {"input_pos", "positions", "position_ids"});
    require(tokens || !portNamed(signature.inputs, {"embeddings"}),
            "{} takes embeddings from a separate model instead of token ids, which is not supported", name);
    require(tokens && positions, "{} needs the inputs 'tokens' and 'input_pos', but has {}", name,
            portList(signature.inputs));
    const std::vector<TensorInfo>& tensors = model.subgraphs[signature.subgraph].tensors;
    const Shape& shape = tensors[*tokens].shape;
    const int64_t length = shape.empty() ? 1 : shape.back();
    require(length > 0 && shape.count() == length, "{} takes tokens of shape {}, but only one row is supported", name,
            shape);
    require(tensors[*positions].shape.count() == length, "{} takes tokens of shape {}, but positions of shape {}", name,
            shape, tensors[*positions].shape);
    const std::optional<int> mask = portNamed(signature.inputs, {"mask", "attn_mask", "attention_mask"});
    if (mask) {
        const Shape& rows = tensors[*mask].shape;
        require(rows.rank() >= 2 && rows[rows.rank() - 2] == length,
                "{} takes {}, but its mask of shape {} has no row for each", name, countOf(length, "token"), rows);
    }
    return {signature.key, signature.subgraph, length, *tokens, *positions, mask};
}

/// A random value in any input would make the tokens meaningless.
void requireKnownInputs(const Signature& signature, const LanguageModel::Entry& entry)
{
    for (const auto& [name, tensor] : signature.inputs) {
        require(tensor == entry.tokens || tensor == entry.positions || tensor == entry.mask ||
                    entry.caches.contains(tensor),
                "the input {} of the signature {} is neither tokens, positions, a mask, nor a cache that comes back "
                "as an output",
                quotedName(name), quotedName(signature.key));
    }
}

/// The axis along which decoding writes a slice of the cache, where the graph shows it.
std::optional<int> updatedAxisOf(const Model& model, TensorId cache)
{
    const Shape& whole = model.at(cache).shape;
    const Subgraph& graph = model.subgraphs[cache.subgraph];
    for (NodeId id{cache.subgraph, 0}; model.contains(id); ++id.node) {
        const std::vector<int>& operands = model.at(id).inputs;
        if (operands.size() == 3 && operands[0] == cache.tensor && operands[1] >= 0 &&
            model.codeOf(id).name() == "DYNAMIC_UPDATE_SLICE") {
            const Shape& slice = graph.tensors[operands[1]].shape;
            const auto axis = std::ranges::mismatch(whole, slice).in1;
            if (axis != whole.end() && slice.rank() == whole.rank()) {
                return static_cast<int>(axis - whole.begin());
            }
        }
    }
    return std::nullopt;
}

/// Otherwise the layouts are [batch, position, head, depth] and [batch, head, position, depth]. Values may have the
/// last two axes of the latter swapped, which shows beside the keys' shape.
int positionAxisOf(const Model& model, const LanguageModel::Entry& decode, int tensor)
{
    const std::vector<TensorInfo>& tensors = model.subgraphs[decode.subgraph].tensors;
    const Shape& shape = tensors[tensor].shape;
    if (const std::optional<int> axis = updatedAxisOf(model, {decode.subgraph, tensor})) {
        return *axis;
    }
    if (const int64_t columns = decode.mask ? tensors[*decode.mask].shape.back() : -1;
        std::ranges::count(shape, columns) == 1) {
        return static_cast<int>(std::ranges::find(shape, columns) - shape.begin());
    }
    if (shape.rank() != 4) {
        return static_cast<int>(std::ranges::max_element(shape) - shape.begin());
    }
    std::string keys = decode.caches.at(tensor);
    if (const size_t at = keys.rfind("v_"); at != std::string::npos && shape[2] != shape[3]) {
        keys[at] = 'k';
        const std::optional<int> partner = findOutput(model, decode.subgraph, keys);
        if (partner && tensors[*partner].shape == Shape{shape[0], shape[1], shape[3], shape[2]}) {
            return 3;
        }
    }
    return shape[1] >= shape[2] ? 1 : 2;
}

int logitsOf(const Signature& signature, const std::vector<LikelyFeed>& caches)
{
    std::vector<Signature::Port> others = signature.outputs;
    std::erase_if(others, [&](const Signature::Port& port) {
        return std::ranges::count(caches, port.tensor, &LikelyFeed::output) > 0;
    });
    const std::optional<int> named = portNamed(others, {"logits"});
    require(named || others.size() == 1, "the signature {} needs the output 'logits', but has {}",
            quotedName(signature.key), portList(signature.outputs));
    return named ? *named : others[0].tensor;
}

void readDecode(const Model& model, const Signature& signature, LanguageModel& language)
{
    LanguageModel::Entry& decode = language.decode = entryOf(model, signature);
    require(decode.length == 1, "the signature {} takes {} at once, not one", quotedName(decode.key),
            countOf(decode.length, "token"));
    const std::vector<TensorInfo>& tensors = model.subgraphs[decode.subgraph].tensors;
    const InputSource given{.kind = InputSource::Kind::Zeros};
    std::vector<LikelyFeed> feeds =
        likelyFeeds(model, decode.subgraph,
                    {{decode.tokens, given}, {decode.positions, given}, {decode.mask.value_or(decode.tokens), given}});
    std::erase_if(feeds, [&](const LikelyFeed& feed) { return !feed.byName || tensors[feed.input].shape.empty(); });
    for (const LikelyFeed& feed : feeds) {
        const std::string& key = decode.caches[feed.input] = feedKeyOf(model, {decode.subgraph, feed.output});
        const int axis = positionAxisOf(model, decode, feed.input);
        language.caches.push_back({key, axis, tensors[feed.input].shape[axis]});
    }
    requireKnownInputs(signature, decode);
    std::ranges::sort(language.caches, {}, [](const LanguageModel::Cache& cache) {
        const std::string_view layer = std::string_view(cache.key).substr(cache.key.find_last_not_of("0123456789") + 1);
        return std::pair(parseIndex(layer), cache.key);
    });

    language.logits = {decode.subgraph, logitsOf(signature, feeds)};
    language.vocabulary = model.at(language.logits).shape.empty() ? 0 : model.at(language.logits).shape.back();
    require(language.vocabulary > 1, "its logits have shape {}, which holds no vocabulary",
            model.at(language.logits).shape);
    // Shorter caches are the windows of local attention. A cache in variables shows no length.
    language.capacity = language.caches.empty()
                            ? std::numeric_limits<int32_t>::max()
                            : std::ranges::max(language.caches, {}, &LanguageModel::Cache::length).length;
    if (decode.mask) {
        language.capacity = std::min(language.capacity, tensors[*decode.mask].shape.back());
    }
}

LanguageModel::Entry readPrefill(const Model& model, const Signature& signature, const Signature& decodeSignature,
                                 const LanguageModel::Entry& decode)
{
    LanguageModel::Entry prefill = entryOf(model, signature);
    for (const auto& [name, tensor] : decodeSignature.inputs) {
        const auto cache = decode.caches.find(tensor);
        if (const std::optional<int> own = portNamed(signature.inputs, {name}); own && cache != decode.caches.end()) {
            require(findOutput(model, prefill.subgraph, cache->second).has_value(),
                    "the signature {} takes the cache {}, but has no output {}", quotedName(prefill.key),
                    quotedName(name), quotedName(cache->second));
            prefill.caches[*own] = cache->second;
        }
    }
    requireKnownInputs(signature, prefill);
    return prefill;
}

} // namespace

LanguageModel::LanguageModel(const Model& model)
{
    naming(model.path, [&] {
        const Signature* signature = decodeSignatureOf(model);
        require(signature != nullptr, "it is not a language model: it has no signature 'decode'{}",
                model.signatures.empty()
                    ? ""
                    : ", only " + shortListText(model.signatures, kMostListedPorts,
                                                [](const Signature& other) { return quotedName(other.key); }));
        readDecode(model, *signature, *this);
        for (const Signature& other : model.signatures) {
            if (isPrefillKey(other.key, decode.key)) {
                prefills.push_back(readPrefill(model, other, *signature, decode));
            }
        }
    });
    std::ranges::stable_sort(prefills, {}, &Entry::length);
}

bool LanguageModel::resembles(const Model& model)
{
    return decodeSignatureOf(model) != nullptr;
}

} // namespace tensorstep
