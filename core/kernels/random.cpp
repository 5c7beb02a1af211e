// Counter-based generators (Salmon et al., "Parallel random numbers: as easy as 1, 2, 3"). A stream's whole state is
// its position, so going back a step replays the same numbers.

#include "core/kernels/support/moving.h"

#include <array>
#include <bit>
#include <cmath>
#include <numbers>

namespace tensorstep::kernels {
namespace {

using Block = std::array<uint32_t, 4>;
constexpr int64_t kBlockWords = 4;

constexpr uint32_t lowWord(uint64_t value)
{
    return static_cast<uint32_t>(value);
}

constexpr uint32_t highWord(uint64_t value)
{
    return static_cast<uint32_t>(value >> 32);
}

/// Philox-4x32-10 of the counter (position, lane).
Block philox(uint64_t key, uint64_t position, uint64_t lane)
{
    Block words{lowWord(position), highWord(position), lowWord(lane), highWord(lane)};
    for (uint32_t round = 0; round < 10; ++round) {
        const uint64_t first = uint64_t{0xD2511F53} * words[0];
        const uint64_t second = uint64_t{0xCD9E8D57} * words[2];
        words = {highWord(second) ^ words[1] ^ (lowWord(key) + round * 0x9E3779B9), lowWord(second),
                 highWord(first) ^ words[3] ^ (highWord(key) + round * 0xBB67AE85), lowWord(first)};
    }
    return words;
}

/// Threefry-2x32-20, in the first two words.
Block threefry(uint64_t key, uint64_t position)
{
    constexpr std::array kRotations{13, 15, 26, 6, 17, 29, 16, 24};
    const std::array<uint32_t, 3> schedule{lowWord(key), highWord(key), lowWord(key) ^ highWord(key) ^ 0x1BD11BDA};
    uint32_t left = lowWord(position) + schedule[0];
    uint32_t right = highWord(position) + schedule[1];
    for (uint32_t round = 1; round <= 20; ++round) {
        left += right;
        right = std::rotl(right, kRotations[(round - 1) % kRotations.size()]) ^ left;
        if (round % 4 == 0) {
            const uint32_t injection = round / 4;
            left += schedule[injection % 3];
            right += schedule[(injection + 1) % 3] + injection;
        }
    }
    return {left, right};
}

/// The stock runtime keeps 32 of a seed's 64 bits.
uint64_t seedOption(const Node& node, std::string_view name)
{
    return static_cast<int64_t>(static_cast<int32_t>(node.options().integer(name)));
}

/// A node's own random words, continuing where its last run stopped.
class Stream {
public:
    explicit Stream(Node& node)
        : node_(node),
          stateKey_{StateKind::RandomStream, int64_t{node.id().subgraph} << 32 | node.id().node},
          key_(seedOption(node, "seed")),
          lane_(seedOption(node, "seed2"))
    {
        if (key_ == 0 && lane_ == 0) {
            key_ = node.seed();
            lane_ = stateKey_.id;
        }
        if (const StateEntry* saved = node.state(stateKey_)) {
            start_ = saved->tensors.at(0).values<uint64_t>()[0];
        }
    }

    /// In [0, 1), from a word's low 23 bits.
    float nextFloat() { return std::ldexp(static_cast<float>(nextWord() & 0x7FFFFF), -23); }

    /// In [0, 1), from the low 52 bits of two words.
    double nextDouble()
    {
        const uint64_t high = nextWord() & 0xFFFFF;
        return std::ldexp(static_cast<double>(high << 32 | nextWord()), -52);
    }

    uint64_t blocksUsed() const { return (used_ + kBlockWords - 1) / kBlockWords; }

    /// The next run starts this many blocks after this one did.
    void advance(uint64_t blocks)
    {
        node_.setState(stateKey_, {describe(node_.id(), node_.code()), {Tensor::scalar<uint64_t>(start_ + blocks)}});
    }

private:
    uint32_t nextWord()
    {
        if (used_ % kBlockWords == 0) {
            node_.pollCancel();
            block_ = philox(key_, start_ + used_ / kBlockWords, lane_);
        }
        return block_[used_++ % kBlockWords];
    }

    Node& node_;
    StateKey stateKey_;
    uint64_t key_;
    uint64_t lane_;
    uint64_t start_ = 0;
    uint64_t used_ = 0;
    Block block_{};
};

void randomUniform(Node& node)
{
    Stream stream(node);
    std::ranges::generate(node.out<float>(0, shapeOperand(node, 0)), [&] { return stream.nextFloat(); });
    stream.advance(stream.blocksUsed());
}

/// The Box-Muller transform.
void randomStandardNormal(Node& node)
{
    constexpr float kSmallestUniform = 1e-7F;
    Stream stream(node);
    const std::span<float> out = node.out<float>(0, shapeOperand(node, 0));
    for (size_t i = 0; i < out.size(); i += 2) {
        const float radius = std::sqrt(-2 * std::log(std::max(stream.nextFloat(), kSmallestUniform)));
        const auto angle = static_cast<float>(2 * std::numbers::pi * stream.nextFloat());
        out[i] = radius * std::sin(angle);
        if (i + 1 < out.size()) {
            out[i + 1] = radius * std::cos(angle);
        }
    }
    stream.advance(stream.blocksUsed());
}

/// Running totals of unnormalized probabilities. A logit that is not finite has none.
std::vector<double> cumulativeOdds(std::span<const float> logits)
{
    double largest = std::numeric_limits<float>::lowest();
    for (const float logit : logits) {
        largest = std::isfinite(logit) ? std::max<double>(largest, logit) : largest;
    }
    std::vector<double> totals;
    totals.reserve(logits.size());
    double total = 0;
    for (const float logit : logits) {
        total += std::isfinite(logit) ? std::exp(logit - largest) : 0;
        totals.push_back(total);
    }
    return totals;
}

void multinomial(Node& node)
{
    node.requireRank(0, 2);
    node.requireRank(1, 0);
    const int64_t batches = node.input(0).shape()[0];
    const int64_t classes = node.input(0).shape()[1];
    const int64_t samples = node.in<int32_t>(1)[0];
    node.requireInput(classes > 0, 0, "has no classes");
    node.requireElement(samples >= 0, 1, 0, "is {}, expected 0 or more samples", samples);
    Tensor& out = node.allocateOutput(0, {batches, samples});
    Stream stream(node);
    for (int64_t batch = 0; batch < batches; ++batch) {
        const std::vector<double> totals = cumulativeOdds(node.in<float>(0).subspan(batch * classes, classes));
        for (int64_t sample = 0; sample < samples; ++sample) {
            const auto chosen = std::ranges::upper_bound(totals, stream.nextDouble() * totals.back());
            setInteger(out, batch * samples + sample, chosen - totals.begin());
        }
    }
    // The stock runtime sets aside far more of the stream than it uses.
    constexpr uint64_t kBlocksPerSample = 512;
    stream.advance(kBlocksPerSample * batches * ((samples + 3) / 4 * 4));
}

/// The state is a key, a position and, for Philox, optionally a lane.
void rngBitGenerator(Node& node)
{
    constexpr int64_t kThreefry = 2;
    const int64_t algorithm = node.options().integer("algorithm");
    require(algorithm >= 0 && algorithm <= kThreefry, "its algorithm {} is unknown", algorithm);
    node.requireRank(0, 1);
    const std::span<const uint64_t> state = node.in<uint64_t>(0);
    node.requireInput(state.size() == 2 || (state.size() == 3 && algorithm != kThreefry), 0,
                      "has {} elements, expected 2, or 3 for Philox", state.size());
    const DataType type = node.outputInfo(1).type;
    node.requireOutput((I32 | I64 | U32 | U64).contains(type), 1, "is {}, expected integers of 32 or 64 bits", type);

    const std::span<uint8_t> bytes = node.allocateOutput(1, node.outputInfo(1).shape).mutableBytes();
    const int64_t blockBytes = algorithm == kThreefry ? 8 : 16;
    const uint64_t lane = state.size() == 3 ? state[2] : state[0];
    uint64_t position = state[1];
    for (int64_t done = 0; done < std::ssize(bytes); done += blockBytes, ++position) {
        node.pollCancel();
        const Block block = algorithm == kThreefry ? threefry(state[0], position) : philox(state[0], position, lane);
        copyBytes(&bytes[done], block.data(), std::min(blockBytes, std::ssize(bytes) - done));
    }
    Tensor next = node.input(0).clone();
    next.mutableValues<uint64_t>()[1] = position;
    node.setOutput(0, std::move(next));
}

} // namespace

void addRandom(Registry& registry)
{
    registry.add(Op::RandomUniform, {1, 1}, {{{I32}, F32, randomUniform}});
    registry.add(Op::RandomStandardNormal, {1, 1}, {{{I32}, F32, randomStandardNormal}});
    registry.add(Op::Multinomial, {2, 1}, {{{F32, I32}, I32 | I64, multinomial}});
    registry.add(Op::StablehloRngBitGenerator, {1, 2}, {{{U64}, U64, rngBitGenerator}});
}

} // namespace tensorstep::kernels
