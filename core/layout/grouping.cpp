#include "core/layout/grouping.h"

#include "core/base/text.h"

#include <algorithm>
#include <map>

namespace tensorstep::layout {
namespace {

constexpr int kMaxDepth = 12;

struct Scope {
    std::string_view name;
    int parent = -1;
    int nodes = 0;
};

/// Converters join the names of fused operators with semicolons; the first is the one that the output came from.
std::string_view pathOf(const Subgraph& subgraph, const Operator& op)
{
    if (op.outputs.empty() || op.outputs[0] < 0) {
        return {};
    }
    const std::string_view name = subgraph.tensors[op.outputs[0]].name;
    return name.substr(0, name.find(';'));
}

/// The tree of all path prefixes, and each node's innermost one. Scope 0 is the whole subgraph.
std::vector<Scope> collectScopes(const Subgraph& subgraph, std::vector<int>& scopeOf)
{
    std::vector<Scope> scopes = {{.nodes = static_cast<int>(subgraph.operators.size())}};
    std::map<std::pair<int, std::string_view>, int> children;
    for (const Operator& op : subgraph.operators) {
        std::string_view path = pathOf(subgraph, op);
        int scope = 0;
        for (int depth = 0; depth < kMaxDepth && path.find('/') != std::string_view::npos; ++depth) {
            const std::string_view name = path.substr(0, path.find('/'));
            path.remove_prefix(name.size() + 1);
            const auto [child, isNew] = children.try_emplace({scope, name}, static_cast<int>(scopes.size()));
            if (isNew) {
                scopes.push_back({name, scope});
            }
            scope = child->second;
            ++scopes[scope].nodes;
        }
        scopeOf.push_back(scope);
    }
    return scopes;
}

} // namespace

bool Grouping::holds(int group, int node) const
{
    int inner = around(node);
    while (inner >= 0 && inner != group) {
        inner = groups[inner].parent;
    }
    return inner == group;
}

int Grouping::steppedOverAt(int node, int beside) const
{
    int outermost = -1;
    const bool hasNeighbour = beside >= 0 && beside < std::ssize(groupOf);
    for (int group = around(node); group >= 0 && !(hasNeighbour && holds(group, beside));
         group = groups[group].parent) {
        outermost = groups[group].collapsed && groups[group].copies == 0 ? group : outermost;
    }
    return outermost;
}

std::vector<int> Grouping::pathTo(int group) const
{
    std::vector<int> path;
    for (; group >= 0; group = groups[group].parent) {
        path.push_back(group);
    }
    std::ranges::reverse(path);
    return path;
}

NodeSet Grouping::setOf(int group) const
{
    NodeSet set{.name = groups[group].name, .note = groups[group].note};
    for (int node = 0; node < std::ssize(groupOf); ++node) {
        if (holds(group, node)) {
            set.nodes.push_back(node);
        }
    }
    return set;
}

int Grouping::find(const NodeSet& set) const
{
    for (const int group : pathTo(around(set.nodes.front()))) {
        if (groups[group].name == set.name && setOf(group) == set) {
            return group;
        }
    }
    return -1;
}

Outline::Outline(const Grouping& grouping, int nodes, const std::vector<bool>& skipped)
    : nodeCounts(grouping.groups.size()), lastNodes(grouping.groups.size())
{
    for (int node = 0; node < nodes; ++node) {
        if (!skipped.empty() && skipped[node]) {
            continue;
        }
        for (int group = grouping.around(node); group >= 0; group = grouping.groups[group].parent) {
            lastNodes[group] = node;
            if (nodeCounts[group]++ == 0) {
                members.push_back({group, node});
            }
        }
        members.push_back({-1, node});
    }
    ofParent = Buckets(grouping.groups.size() + 1, members.size(), [&](int index) {
        const auto [group, node] = members[index];
        return 1 + (group >= 0 ? grouping.groups[group].parent : grouping.around(node));
    });
}

Grouping groupByNames(const Subgraph& subgraph)
{
    std::vector<int> scopeOf;
    const std::vector<Scope> scopes = collectScopes(subgraph, scopeOf);
    Grouping grouping{.isByStructure = true};
    std::vector<int> groupOfScope(scopes.size(), -1);
    for (size_t index = 1; index < scopes.size(); ++index) {
        const Scope& scope = scopes[index];
        const int around = groupOfScope[scope.parent];
        groupOfScope[index] = around;
        const bool isNearlyEverything = around < 0 && scope.nodes >= scopes[0].nodes * 0.8;
        if (scope.nodes < 2 || isNearlyEverything) {
            continue;
        }
        if (around >= 0 && scope.nodes == scopes[scope.parent].nodes) {
            grouping.groups[around].name += "/" + printable(scope.name);
        } else {
            groupOfScope[index] = static_cast<int>(grouping.groups.size());
            grouping.groups.push_back({printable(scope.name), around, true});
        }
    }
    if (!grouping.groups.empty()) {
        for (const int scope : scopeOf) {
            grouping.groupOf.push_back(groupOfScope[scope]);
        }
    }
    return grouping;
}

Grouping groupBySets(const Subgraph& subgraph, const std::vector<NodeSet>& sets)
{
    Grouping grouping;
    grouping.groupOf.assign(sets.empty() ? 0 : subgraph.operators.size(), -1);
    for (const NodeSet& set : sets) {
        for (const int node : set.nodes) {
            grouping.groupOf[node] = static_cast<int>(grouping.groups.size());
        }
        grouping.groups.push_back({.name = set.name, .note = set.note});
    }
    return grouping;
}

std::vector<std::pair<int, int>> collapsedStretches(const Grouping& grouping)
{
    std::vector<std::pair<int, int>> stretches;
    const auto nodes = static_cast<int>(grouping.groupOf.size());
    for (int node = 0; node < nodes; ++node) {
        const int entered = grouping.steppedOverAt(node, node - 1);
        int last = node;
        while (entered >= 0 && last + 1 < nodes && grouping.holds(entered, last + 1)) {
            ++last;
        }
        if (last > node) {
            stretches.emplace_back(node, last);
        }
    }
    return stretches;
}

} // namespace tensorstep::layout
