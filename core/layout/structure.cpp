#include "core/layout/structure.h"

#include "core/base/error.h"
#include "core/layout/constant_chains.h"
#include "core/layout/repeats.h"

#include <algorithm>
#include <deque>

namespace tensorstep::layout {
namespace {

constexpr size_t kBigSubgraph = 500;
constexpr int kLeastReduction = 4;
/// Fewer, without names, are likely to be alike by chance.
constexpr int kLeastRepeatedNodes = 6;

using Member = Outline::Member;

uint64_t stirred(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9E3779B97F4A7C15U + 1;
    return hash ^ hash >> 29;
}

/// "block" for "block_12", and "encoder_mlp" for "encoder_3_mlp". The number in "conv2d" is part of a word.
std::string stemOf(std::string_view name)
{
    const auto isLetter = [&](size_t at) { return at < name.size() && std::isalpha(static_cast<uint8_t>(name[at])); };
    std::string stem;
    for (size_t at = 0; at < name.size();) {
        const size_t end = std::min(name.find_first_not_of("0123456789", at), name.size());
        if (end == at || isLetter(end)) {
            stem += name.substr(at, end - at + 1);
            at = end + 1;
        } else {
            stem.erase(stem.find_last_not_of("_.- ") + 1);
            at = end;
        }
    }
    return stem.empty() ? "block" : stem;
}

/// Equal for nodes that differ only in their weights, their wiring and the subgraphs that they call.
uint64_t likenessOf(const Subgraph& subgraph, const Operator& op)
{
    uint64_t hash = stirred(0, op.code);
    for (const Options::Field& field : op.options.fields()) {
        if (field.name.find("subgraph") == std::string::npos &&
            (std::holds_alternative<int64_t>(field.value) || std::holds_alternative<bool>(field.value))) {
            hash = stirred(hash, op.options.integer(field.name));
        }
    }
    for (const std::vector<int>* tensors : {&op.inputs, &op.outputs}) {
        for (const int tensor : *tensors) {
            if (tensor >= 0) {
                const TensorInfo& info = subgraph.tensors[tensor];
                hash = std::accumulate(info.shape.begin(), info.shape.end(),
                                       stirred(hash, static_cast<uint8_t>(info.type)), stirred);
            }
        }
    }
    return hash;
}

/// The groups by name, of which those around one node and the conversions of its weights are left empty.
Grouping groupWorkByNames(const Subgraph& subgraph, const std::vector<bool>& conversions)
{
    Grouping grouping = groupByNames(subgraph);
    grouping.groupOf.resize(conversions.size(), -1);
    const Outline outline(grouping, static_cast<int>(conversions.size()), conversions);
    for (int& group : grouping.groupOf) {
        while (group >= 0 && outline.nodeCounts[group] < 2) {
            group = grouping.groups[group].parent;
        }
    }
    return grouping;
}

class Folder {
public:
    Folder(const Model& model, int subgraph)
        : model_(model),
          subgraph_(model.subgraphs[subgraph]),
          links_(subgraph_),
          conversions_(findConstantConversions(model, subgraph_, links_)),
          grouping_(groupWorkByNames(subgraph_, conversions_)),
          outline_(grouping_, nodeCount(), conversions_),
          places_(nodeCount(), -1)
    {
        for (const Grouping::Group& group : grouping_.groups) {
            groupLikeness_.push_back(std::hash<std::string>()(stemOf(group.name)));
        }
        for (int node = 0; node < nodeCount(); ++node) {
            nodeLikeness_.push_back(likenessOf(subgraph_, subgraph_.operators[node]));
            for (int group = grouping_.groupOf[node]; group >= 0 && !conversions_[node];
                 group = grouping_.groups[group].parent) {
                groupLikeness_[group] = stirred(groupLikeness_[group], nodeLikeness_[node]);
            }
        }
        countOpenTensors();
    }

    Grouping run()
    {
        for (int group = -1; group < std::ssize(groupLikeness_); ++group) {
            std::vector<Member> members;
            for (const int index : outline_.inside(group)) {
                members.push_back(outline_.members[index]);
            }
            for (pending_.emplace_back(group, std::move(members)); !pending_.empty(); pending_.pop_front()) {
                foldRepeats(pending_.front().first, pending_.front().second);
            }
        }
        for (int node = nodeCount() - 1; node >= 0; --node) {
            if (conversions_[node]) {
                grouping_.groupOf[node] = grouping_.groupOf[links_.consumers(subgraph_.operators[node].outputs[0])[0]];
            }
        }
        return std::move(grouping_);
    }

private:
    int nodeCount() const { return static_cast<int>(subgraph_.operators.size()); }

    void countOpenTensors()
    {
        openTensors_.resize(nodeCount() + 1);
        for (int tensor = 0; tensor < std::ssize(subgraph_.tensors); ++tensor) {
            const int producer = links_.producer(tensor);
            if (const std::span<const int> readers = links_.consumers(tensor);
                producer >= 0 && !conversions_[producer] && !readers.empty() && readers.back() > producer) {
                ++openTensors_[producer + 1];
                --openTensors_[readers.back() + 1];
            }
        }
        std::partial_sum(openTensors_.begin(), openTensors_.end(), openTensors_.begin());
    }

    std::vector<int> nodesOf(std::span<const Member> members) const
    {
        std::vector<int> nodes;
        for (std::vector<Member> rest(members.begin(), members.end()); !rest.empty();) {
            const Member member = rest.back();
            rest.pop_back();
            if (member.group < 0) {
                nodes.push_back(member.node);
                continue;
            }
            for (const int index : outline_.inside(member.group)) {
                rest.push_back(outline_.members[index]);
            }
        }
        std::ranges::sort(nodes);
        return nodes;
    }

    /// For each operand of these nodes, which of them makes it, or -1.
    std::vector<int> wiringOf(const std::vector<int>& nodes)
    {
        for (int place = 0; place < std::ssize(nodes); ++place) {
            places_[nodes[place]] = place;
        }
        std::vector<int> wiring;
        for (const int node : nodes) {
            for (const int tensor : subgraph_.operators[node].inputs) {
                wiring.push_back(tensor < 0 || links_.producer(tensor) < 0 ? -1 : places_[links_.producer(tensor)]);
            }
        }
        for (const int node : nodes) {
            places_[node] = -1;
        }
        return wiring;
    }

    void foldRepeats(int parent, std::span<const Member> members)
    {
        std::vector<uint64_t> symbols;
        for (const auto& [group, node] : members) {
            symbols.push_back(group >= 0 ? groupLikeness_[group] : nodeLikeness_[node]);
        }
        std::vector<bool> taken(members.size());
        for (const Repeat& repeat : findRepeats(symbols)) {
            const auto end = taken.begin() + repeat.start + repeat.length;
            const auto from = std::find(taken.begin() + repeat.start, end, false);
            const std::span<const Member> whole =
                wholeCopies(members.subspan(from - taken.begin(), std::find(from, end, true) - from), repeat.period);
            for (size_t start = 0; start < whole.size();) {
                const std::span<const Member> alike = wiredAlike(whole.subspan(start), repeat.period);
                if (addFold(parent, alike, repeat.period, parent >= 0 && alike.size() == members.size())) {
                    std::fill_n(taken.begin() + (alike.data() - members.data()), alike.size(), true);
                }
                start += alike.size();
            }
        }
    }

    /// What comes before or after a repeat may look like a part of it. Copies begin where the fewest tensors pass.
    std::span<const Member> wholeCopies(std::span<const Member> stretch, size_t period) const
    {
        if (stretch.size() < 2 * period) {
            return {};
        }
        const size_t spare = stretch.size() % period;
        const std::span<const Member> starts = stretch.subspan(period, spare + 1);
        const auto best = std::ranges::min_element(starts, {}, [this](Member at) { return openTensors_[at.node]; });
        return stretch.subspan(best - starts.begin(), stretch.size() - spare);
    }

    /// The first copy, and those after it that have its wiring.
    std::span<const Member> wiredAlike(std::span<const Member> copies, size_t period)
    {
        const std::vector<int> wiring = wiringOf(nodesOf(copies.first(period)));
        size_t end = period;
        while (end < copies.size() && wiringOf(nodesOf(copies.subspan(end, period))) == wiring) {
            end += period;
        }
        return copies.first(end);
    }

    /// Returns whether the copies were worth it.
    bool addFold(int parent, std::span<const Member> members, size_t period, bool fillsParent)
    {
        const auto copies = static_cast<int>(members.size() / period);
        const Member first = members.front();
        const bool isNamed = period == 1 && first.group >= 0;
        if (copies < 2 || (!isNamed && copies * std::ssize(nodesOf(members.first(period))) < kLeastRepeatedNodes)) {
            return false;
        }
        const std::string name = isNamed      ? stemOf(grouping_.groups[first.group].name)
                                 : period > 1 ? "block"
                                              : model_.operatorCodes[subgraph_.operators[first.node].code].name();
        // Opening a group should show more than one box.
        const int fold =
            addGroup({fmt::format("{} ×{}", name, copies), parent, !fillsParent,
                      fmt::format("{} copies with the same operators, shapes and wiring", copies), copies});
        for (size_t start = 0; start < members.size(); start += period) {
            const std::span<const Member> copy = members.subspan(start, period);
            const int home = period == 1 ? fold
                                         : addGroup({fmt::format("block {}", blocks_++), fold, true,
                                                     "Found because it repeats; the model has no name for it"});
            for (const auto& [group, node] : copy) {
                (group >= 0 ? grouping_.groups[group].parent : grouping_.groupOf[node]) = home;
            }
            if (period > 1) {
                pending_.emplace_back(home, std::vector(copy.begin(), copy.end()));
            }
        }
        return true;
    }

    int addGroup(Grouping::Group group)
    {
        grouping_.groups.push_back(std::move(group));
        return static_cast<int>(grouping_.groups.size()) - 1;
    }

    const Model& model_;
    const Subgraph& subgraph_;
    Links links_;
    std::vector<bool> conversions_;
    Grouping grouping_;
    /// Of the groups by name alone.
    Outline outline_;
    std::vector<uint64_t> groupLikeness_;
    std::vector<uint64_t> nodeLikeness_;
    /// Before each node, the computed tensors that are still to be read.
    std::vector<int> openTensors_;
    /// -1 for every node, except within `wiringOf`.
    std::vector<int> places_;
    /// Groups whose members are still to be searched.
    std::deque<std::pair<int, std::vector<Member>>> pending_;
    int blocks_ = 0;
};

} // namespace

Grouping groupByStructure(const Model& model, int subgraph)
{
    return Folder(model, subgraph).run();
}

bool isBig(const Subgraph& subgraph)
{
    return subgraph.operators.size() >= kBigSubgraph;
}

bool showsStructure(const Grouping& grouping)
{
    const auto nodes = static_cast<int>(grouping.groupOf.size());
    const Outline outline(grouping, nodes);
    int parts = 0;
    for (const int index : outline.inside(-1)) {
        const int group = outline.members[index].group;
        const bool hasOnlyOperators =
            group >= 0 && grouping.groups[group].copies > 0 && outline.members[outline.inside(group)[0]].group < 0;
        parts += hasOnlyOperators ? outline.nodeCounts[group] : 1;
    }
    return nodes > 0 && parts * kLeastReduction <= nodes;
}

} // namespace tensorstep::layout
