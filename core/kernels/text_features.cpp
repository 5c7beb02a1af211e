#include "core/base/text.h"
#include "core/kernels/support/kernel.h"

#include <farmhash.h>

namespace tensorstep::kernels {
namespace {

/// A few words can have astronomically many skip-grams.
constexpr int64_t kMostSkipGramBytes = 64 << 20;

/// Whether the weighted hashes of input 1's rows, each prefixed with the seed, add up to a positive number.
bool hashSign(const Node& node, float seed)
{
    const int64_t rows = node.input(1).shape()[0];
    const std::string_view bytes = asText(node.input(1).bytes());
    const size_t rowBytes = bytes.size() / rows;
    std::string key(reinterpret_cast<const char*>(&seed), sizeof seed);
    double sum = 0;
    for (int64_t row = 0; row < rows; ++row) {
        node.pollCancel();
        key.resize(sizeof seed);
        key += bytes.substr(row * rowBytes, rowBytes);
        const auto hash = static_cast<double>(static_cast<int64_t>(util::Fingerprint64(key.data(), key.size())));
        sum += node.hasInput(2) ? node.in<float>(2)[row] * hash : hash;
    }
    return sum > 0;
}

void lshProjection(Node& node)
{
    constexpr int64_t kSparse = 1;
    constexpr int64_t kDense = 2;
    constexpr int64_t kMostBits = 32;
    const int64_t type = node.options().integer("type");
    require(type == kSparse || type == kDense, "its type is {}, expected SPARSE or DENSE", type);
    node.requireRank(0, 2);
    const int64_t functions = node.input(0).shape()[0];
    const int64_t bits = node.input(0).shape()[1];
    node.requireInput(bits <= kMostBits, 0, "has {} seeds for each hash, expected at most {}", bits, kMostBits);
    const Shape& shape = node.input(1).shape();
    node.requireInput(!shape.empty() && shape[0] > 0, 1, "has shape {}, expected at least one row", shape);
    if (node.hasInput(2)) {
        node.requireShape(2, {shape[0]});
    }

    const std::span<const float> seeds = node.in<float>(0);
    if (type == kDense) {
        std::ranges::transform(seeds, node.out<int32_t>(0, {functions * bits}).begin(),
                               [&](float seed) { return hashSign(node, seed) ? 1 : 0; });
        return;
    }
    const std::span<int32_t> out = node.out<int32_t>(0, {functions});
    for (int64_t function = 0; function < functions; ++function) {
        int64_t bucket = 0;
        for (const float seed : seeds.subspan(function * bits, bits)) {
            bucket = 2 * bucket + (hashSign(node, seed) ? 1 : 0);
        }
        // Each function has its own range of buckets. On x86-64 the stock runtime's shift by 32 is one by 0.
        out[function] = static_cast<int32_t>(bucket + (function << bits % kMostBits));
    }
}

/// The stock runtime takes a leading space as part of the first word, which it then drops unless it ends the text.
std::vector<std::string_view> wordsOf(std::string_view text)
{
    constexpr std::string_view kSpaces = " \t\n\v\f\r";
    std::vector<std::string_view> words;
    for (size_t start = 0; start < text.size();) {
        const size_t end = std::min(text.find_first_of(kSpaces, std::max<size_t>(start, 1)), text.size());
        if (end == text.size() || kSpaces.find(text[start]) == std::string_view::npos) {
            words.push_back(text.substr(start, end - start));
        }
        start = end + 1;
    }
    return words;
}

/// A depth-first walk over ascending word positions, in which a gram follows all of its extensions.
void skipGram(Node& node)
{
    node.requireInput(node.input(0).count() > 0, 0, "is empty, expected a sentence");
    const std::vector<std::string_view> words = wordsOf(node.input(0).stringAt(0));
    const int64_t count = std::ssize(words);
    const int64_t longest = node.options().integer("ngram_size");
    const int64_t shortest = node.options().flag("include_all_ngrams") ? 1 : longest;
    const int64_t mostSkipped = node.options().integer("max_skip_size");

    std::vector<std::string> grams;
    int64_t bytes = 0;
    std::vector<int64_t> path;
    for (int64_t next = 0; longest <= count; ++next) {
        node.pollCancel();
        const int64_t length = std::ssize(path);
        const bool inReach = path.empty() || next - path.back() - 1 <= mostSkipped;
        if (length < longest && inReach && next + std::max<int64_t>(shortest - length, 1) <= count) {
            path.push_back(next);
            continue;
        }
        if (path.empty()) {
            break;
        }
        if (length >= shortest) {
            std::string& gram = grams.emplace_back();
            for (const int64_t word : path) {
                gram.append(gram.empty() ? "" : " ").append(words[word]);
            }
            bytes += std::ssize(gram) + int64_t{sizeof(int32_t)};
            node.requireInput(bytes <= kMostSkipGramBytes, 0, "has more than {} of skip-grams",
                              formatBytes(kMostSkipGramBytes));
        }
        next = path.back();
        path.pop_back();
    }
    node.setOutput(0, Tensor::ofStrings({std::ssize(grams)}, grams));
}

} // namespace

void addTextFeatures(Registry& registry)
{
    registry.add(Op::LshProjection, {{2, 3}, 1}, {{{F32, Any, F32}, I32, lshProjection}});
    registry.add(Op::SkipGram, {1, 1}, {{{String}, String, skipGram}});
}

} // namespace tensorstep::kernels
