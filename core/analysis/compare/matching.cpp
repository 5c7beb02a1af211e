// Matching goes from strong evidence to weak: the inputs, equal names, and then structure. Structure spreads from
// what is matched, forwards to the nodes that read it and backwards to those that feed it. Where that stalls, as
// behind an added node, equal weights and at last equal operators in equal order give it new places to start from.
// All of this looks through conversions, which are paired at the end where both sides have them.

#include "core/analysis/compare/matching.h"

#include <cmath>
#include <map>

namespace tensorstep {
namespace {

/// Keeps matching near linear where thousands of nodes look alike.
constexpr size_t kMostCandidates = 64;
constexpr int kMostMatchingRounds = 8;
constexpr double kSameWeightsCosine = 0.9;

/// A few values of a node's first learnt weight, with length 1; empty when it has none.
std::vector<double> fingerprintOf(const Dataflow& flow, int node)
{
    constexpr int64_t kSamples = 64;
    for (const int tensor : flow.op(node).inputs) {
        const RealNumbers weight = flow.isWeight(tensor) ? flow.weight(tensor) : RealNumbers();
        if (!weight.value() || !(isFloat(weight.value().type()) || weight.mapping().isQuantized())) {
            continue;
        }
        std::vector<double> samples(std::min(kSamples, weight.value().count()));
        double energy = 0;
        for (int64_t i = 0; i < std::ssize(samples); ++i) {
            samples[i] = weight.at(i * weight.value().count() / std::ssize(samples));
            energy += samples[i] * samples[i];
        }
        if (energy > 0 && std::isfinite(energy)) {
            std::ranges::for_each(samples, [&](double& sample) { sample /= std::sqrt(energy); });
            return samples;
        }
    }
    return {};
}

/// By name, the one computed tensor that has it, or -1 when several do.
std::map<std::string_view, int> computedByName(const Dataflow& flow)
{
    std::map<std::string_view, int> tensors;
    for (int tensor = 0; tensor < flow.tensorCount(); ++tensor) {
        const std::string& name = flow.info(tensor).name;
        // The converter numbers the tensors that it inserts, so their names mean nothing in another file.
        if (!name.empty() && !name.starts_with("tfl.") && flow.links.producer(flow.origin(tensor)) >= 0) {
            if (const auto [entry, added] = tensors.emplace(name, tensor); !added) {
                entry->second = -1;
            }
        }
    }
    return tensors;
}

/// The output of the ReLU that alone follows a node, or -1.
int afterSeparateActivation(const Dataflow& flow, int tensor)
{
    const int next = flow.soleConsumer(tensor);
    const Op kind = next < 0 ? Op::Custom : flow.code(next).op;
    return kind == Op::Relu || kind == Op::Relu6 || kind == Op::ReluN1To1 ? flow.result(next) : -1;
}

bool hasFusedActivation(const Operator& op)
{
    return op.options.integer("fused_activation_function") != 0;
}

class Matcher {
public:
    Matcher(const Dataflow& a, const Dataflow& b, const CancelFlag& cancel)
        : a_(a),
          b_(b),
          cancel_(cancel),
          nodes_(a.nodeCount(), b.nodeCount()),
          tensors_(a.tensorCount(), b.tensorCount())
    {}

    Matching match()
    {
        matchPorts(a_.graph.inputs, b_.graph.inputs, Evidence::Position);
        matchNames();
        matchPorts(a_.graph.outputs, b_.graph.outputs, Evidence::SignatureName);
        spread();
        matchLookalikes(true);
        spread();
        matchPorts(a_.graph.outputs, b_.graph.outputs, Evidence::Shape);
        spread();
        matchLookalikes(false);
        spread();
        spreadBackwards(true);
        matchWeights();
        matchConversions();
        return {std::move(nodes_), std::move(tensors_)};
    }

private:
    enum class Evidence : uint8_t { SignatureName, Name, Shape, Count, Position };

    /// For each port, a text that is equal where the evidence agrees, and empty where there is none.
    std::vector<std::string> keysOf(Evidence evidence, const Dataflow& flow, const std::vector<int>& ports) const
    {
        std::map<int, std::string> names = flow.portNames();
        const auto keyOf = [&](int port) -> std::string {
            const TensorInfo& info = flow.info(port);
            switch (evidence) {
            case Evidence::SignatureName: return names[port];
            case Evidence::Name: return info.name;
            case Evidence::Shape: return fmt::format("{} {}", info.shape, isReal(info));
            case Evidence::Count: return std::to_string(info.shape.count());
            case Evidence::Position: break;
            }
            return a_.graph.inputs.size() == b_.graph.inputs.size() ? "any" : "";
        };
        std::vector<std::string> keys(ports.size());
        std::ranges::transform(ports, keys.begin(), keyOf);
        return keys;
    }

    static bool isReal(const TensorInfo& info) { return isFloat(info.type) || info.quantization.isAffine(); }
    bool haveEqualCounts(int a, int b) const { return a_.info(a).shape.count() == b_.info(b).shape.count(); }

    void matchPorts(const std::vector<int>& portsA, const std::vector<int>& portsB, Evidence weakest)
    {
        for (int level = 0; level <= static_cast<int>(weakest); ++level) {
            cancel_.throwIfRequested();
            const std::vector<std::string> keysA = keysOf(static_cast<Evidence>(level), a_, portsA);
            const std::vector<std::string> keysB = keysOf(static_cast<Evidence>(level), b_, portsB);
            // Equal keys stay in the order of their ports.
            std::multimap<std::string_view, int> waiting;
            for (size_t i = 0; i < portsB.size(); ++i) {
                waiting.emplace(keysB[i], b_.origin(portsB[i]));
            }
            for (size_t i = 0; i < portsA.size(); ++i) {
                const int a = a_.origin(portsA[i]);
                for (auto b = waiting.lower_bound(keysA[i]);
                     !keysA[i].empty() && tensors_.inB(a) < 0 && b != waiting.end() && b->first == keysA[i];
                     b = waiting.erase(b)) {
                    pairTensors(a, b->second);
                }
            }
        }
    }

    void matchNames()
    {
        const std::map<std::string_view, int> inB = computedByName(b_);
        for (const auto& [name, tensor] : computedByName(a_)) {
            const auto found = inB.find(name);
            if (tensor < 0 || found == inB.end() || found->second < 0) {
                continue;
            }
            const int a = a_.origin(tensor);
            const int b = b_.origin(found->second);
            if (haveEqualCounts(a, b) || isSameOperator(a_.code(a_.links.producer(a)), b_.code(b_.links.producer(b)))) {
                pairTensors(a, b);
            }
        }
    }

    void pairTensors(int a, int b)
    {
        if (!tensors_.pair(a, b)) {
            return;
        }
        const int nodeA = a_.links.producer(a);
        const int nodeB = b_.links.producer(b);
        if (nodes_.areFree(nodeA, nodeB) && isSameOperator(a_.code(nodeA), b_.code(nodeB))) {
            pairNodes(nodeA, nodeB);
        }
    }

    void pairNodes(int a, int b)
    {
        if (!nodes_.pair(a, b)) {
            return;
        }
        const Operator& opA = a_.op(a);
        const Operator& opB = b_.op(b);
        for (size_t i = 0; i < std::min(opA.outputs.size(), opB.outputs.size()); ++i) {
            int outputA = opA.outputs[i];
            int outputB = opB.outputs[i];
            // An activation that only one side has fused: the values agree after it, not before.
            if (outputA >= 0 && outputB >= 0 && hasFusedActivation(opA) != hasFusedActivation(opB)) {
                int& unfused = hasFusedActivation(opA) ? outputB : outputA;
                const int activated = afterSeparateActivation(hasFusedActivation(opA) ? b_ : a_, unfused);
                unfused = activated >= 0 ? activated : unfused;
            }
            tensors_.pair(outputA, outputB);
        }
    }

    void spread()
    {
        for (int round = 0, before = -1; round < kMostMatchingRounds && before != nodes_.size(); ++round) {
            before = nodes_.size();
            for (int node = 0; node < a_.nodeCount(); ++node) {
                cancel_.throwIfRequested();
                if (nodes_.inB(node) < 0 && !a_.isConversion(node)) {
                    pairNodes(node, bestReader(node));
                }
            }
            spreadBackwards(false);
        }
    }

    /// The free node of B that does the same to the same tensors, or -1.
    int bestReader(int node)
    {
        const std::vector<int>* fewest = nullptr;
        for (const int input : a_.op(node).inputs) {
            const int partner = tensors_.inB(a_.origin(input));
            if (partner >= 0 && (fewest == nullptr || b_.readers(partner).size() < fewest->size())) {
                fewest = &b_.readers(partner);
            }
        }
        if (fewest == nullptr) {
            return -1;
        }
        std::vector<int> candidates;
        size_t& paired = pairedReaders_[fewest];
        while (paired < fewest->size() && nodes_.inA((*fewest)[paired]) >= 0) {
            ++paired;
        }
        for (size_t i = paired; i < fewest->size() && candidates.size() < kMostCandidates; ++i) {
            if (const int reader = (*fewest)[i]; nodes_.inA(reader) < 0 &&
                                                 isSameOperator(a_.code(node), b_.code(reader)) &&
                                                 !contradicts(node, reader)) {
                candidates.push_back(reader);
            }
        }
        return likeliest(node, candidates);
    }

    /// Whether the result of either is known to be something else, other than through a fused activation.
    bool contradicts(int a, int b) const
    {
        const int partnerOfA = tensors_.inB(a_.result(a));
        const int partnerOfB = tensors_.inA(b_.result(b));
        return (partnerOfA >= 0 && partnerOfA != b_.result(b) && nodes_.inA(b_.links.producer(partnerOfA)) >= 0) ||
               (partnerOfB >= 0 && partnerOfB != a_.result(a) && nodes_.inB(a_.links.producer(partnerOfB)) >= 0);
    }

    int likeliest(int node, const std::vector<int>& candidates)
    {
        int best = -1;
        double bestScore = 0;
        for (const int candidate : candidates) {
            const double score = candidates.size() == 1 ? 0 : likeness(node, candidate);
            // The margin keeps equal candidates in their order.
            if (best < 0 || score > bestScore + 1e-6) {
                best = candidate;
                bestScore = score;
            }
        }
        return best;
    }

    double likeness(int a, int b)
    {
        const std::vector<int>& inputsA = a_.op(a).inputs;
        const std::vector<int>& inputsB = b_.op(b).inputs;
        double score = 2 * weightCosine(a, b);
        for (size_t i = 0; i < std::min({inputsA.size(), inputsB.size(), kMostCandidates}); ++i) {
            const int partner = tensors_.inB(a_.origin(inputsA[i]));
            const auto isPartner = [&](int input) { return partner >= 0 && b_.origin(input) == partner; };
            score += isPartner(inputsB[i]) ? 4 : std::ranges::any_of(inputsB, isPartner) ? 3 : 0;
            if (a_.isWeight(inputsA[i]) && b_.isWeight(inputsB[i])) {
                const ByteSpan bytes = a_.info(inputsA[i]).data;
                const bool small = !bytes.empty() && bytes.size() <= kMostCandidates;
                score += small && std::ranges::equal(bytes, b_.info(inputsB[i]).data) ? 0.5 : 0;
            }
        }
        if (a_.result(a) >= 0 && b_.result(b) >= 0 && a_.info(a_.result(a)).shape == b_.info(b_.result(b)).shape) {
            score += 2;
        }
        const auto sameValue = [](const Options::Field& x, const Options::Field& y) { return x.value == y.value; };
        return score + (std::ranges::equal(a_.op(a).options.fields(), b_.op(b).options.fields(), sameValue) ? 0.25 : 0);
    }

    double weightCosine(int a, int b)
    {
        const auto cached = [](auto& cache, const Dataflow& flow, int node) -> const std::vector<double>& {
            const auto found = cache.find(node);
            return found != cache.end() ? found->second : cache.emplace(node, fingerprintOf(flow, node)).first->second;
        };
        const std::vector<double>& first = cached(fingerprintsA_, a_, a);
        const std::vector<double>& second = cached(fingerprintsB_, b_, b);
        double cosine = 0;
        for (size_t i = 0; first.size() == second.size() && i < first.size(); ++i) {
            cosine += first[i] * second[i];
        }
        return cosine;
    }

    /// With `anyOperator`, also pairs nodes of which one replaces the other.
    void spreadBackwards(bool anyOperator)
    {
        for (int node = a_.nodeCount() - 1; node >= 0; --node) {
            if (const int result = tensors_.inB(a_.result(node)); anyOperator && result >= 0) {
                nodes_.pair(node, b_.links.producer(result));
            }
            const int partner = nodes_.inB(node);
            const size_t shared = partner < 0 ? 0 : std::min(a_.op(node).inputs.size(), b_.op(partner).inputs.size());
            for (size_t i = 0; i < shared; ++i) {
                const int a = a_.origin(a_.op(node).inputs[i]);
                const int b = b_.origin(b_.op(partner).inputs[i]);
                if (!tensors_.areFree(a, b) || !haveEqualCounts(a, b)) {
                    continue;
                }
                const int nodeA = a_.links.producer(a);
                const int nodeB = b_.links.producer(b);
                if (nodes_.areFree(nodeA, nodeB) && (anyOperator || isSameOperator(a_.code(nodeA), b_.code(nodeB)))) {
                    pairTensors(a, b);
                }
            }
        }
    }

    /// Among the free nodes with one operator and result shape: by their weights, or else in order.
    void matchLookalikes(bool byWeights)
    {
        std::map<std::string, std::pair<std::vector<int>, std::vector<int>>> groups;
        const auto keyOf = [](const Dataflow& flow, int node) {
            return flow.code(node).name() + (flow.result(node) < 0 ? "" : toString(flow.info(flow.result(node)).shape));
        };
        for (int node = 0; node < std::max(a_.nodeCount(), b_.nodeCount()); ++node) {
            if (node < a_.nodeCount() && nodes_.inB(node) < 0 && !a_.isConversion(node)) {
                groups[keyOf(a_, node)].first.push_back(node);
            }
            if (node < b_.nodeCount() && nodes_.inA(node) < 0 && !b_.isConversion(node)) {
                groups[keyOf(b_, node)].second.push_back(node);
            }
        }
        for (auto& [key, group] : groups) {
            auto& [inA, inB] = group;
            for (size_t i = 0; i < inA.size(); ++i) {
                cancel_.throwIfRequested();
                if (byWeights) {
                    takeByWeights(inA[i], inB);
                } else if (inA.size() == inB.size() && !contradicts(inA[i], inB[i])) {
                    pairNodes(inA[i], inB[i]);
                }
            }
        }
    }

    void takeByWeights(int node, std::vector<int>& candidates)
    {
        // A few numbers agree by chance.
        constexpr size_t kFewestSamples = 8;
        const auto end = candidates.begin() + std::min<ptrdiff_t>(std::ssize(candidates), kMostCandidates);
        const auto found = std::find_if(candidates.begin(), end, [&](int candidate) {
            return weightCosine(node, candidate) >= kSameWeightsCosine && fingerprintsA_[node].size() >= kFewestSamples;
        });
        if (found != end) {
            pairNodes(node, *found);
            candidates.erase(found);
        }
    }

    void matchWeights()
    {
        for (int node = 0; node < a_.nodeCount(); ++node) {
            const int partner = nodes_.inB(node);
            const size_t shared = partner < 0 ? 0 : std::min(a_.op(node).inputs.size(), b_.op(partner).inputs.size());
            for (size_t i = 0; i < shared; ++i) {
                if (a_.isWeight(a_.op(node).inputs[i]) && b_.isWeight(b_.op(partner).inputs[i])) {
                    tensors_.pair(a_.origin(a_.op(node).inputs[i]), b_.origin(b_.op(partner).inputs[i]));
                }
            }
        }
    }

    void matchConversions()
    {
        for (int node = 0; node < a_.nodeCount(); ++node) {
            const int source = a_.isConversion(node) ? tensors_.inB(a_.op(node).inputs[0]) : -1;
            for (const int reader : source < 0 ? std::span<const int>() : b_.links.consumers(source)) {
                if (b_.isConversion(reader) && isSameOperator(a_.code(node), b_.code(reader))) {
                    pairNodes(node, reader);
                }
            }
        }
    }

    const Dataflow& a_;
    const Dataflow& b_;
    const CancelFlag& cancel_;
    Pairing nodes_;
    Pairing tensors_;
    /// How many at the front of a list of B's readers are known to have their partner.
    std::map<const std::vector<int>*, size_t> pairedReaders_;
    std::map<int, std::vector<double>> fingerprintsA_;
    std::map<int, std::vector<double>> fingerprintsB_;
};

} // namespace

bool Pairing::pair(int a, int b)
{
    if (!areFree(a, b)) {
        return false;
    }
    inB_[a] = b;
    inA_[b] = a;
    ++size_;
    return true;
}

Matching matchGraphs(const Dataflow& a, const Dataflow& b, const CancelFlag& cancel)
{
    return Matcher(a, b, cancel).match();
}

} // namespace tensorstep
