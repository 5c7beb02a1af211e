#include "core/layout/grouping.h"

#include "core/base/text.h"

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

Grouping groupByNames(const Subgraph& subgraph)
{
    std::vector<int> scopeOf;
    const std::vector<Scope> scopes = collectScopes(subgraph, scopeOf);
    Grouping grouping{.isByName = true};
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

} // namespace tensorstep::layout
