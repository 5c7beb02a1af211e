#include "core/model/node_list.h"

#include "core/base/parsing.h"
#include "core/base/text.h"

namespace tensorstep {

std::set<int> parseNodeList(const Model& model, int subgraph, std::string_view text)
{
    const auto count = std::ssize(model.subgraphs[subgraph].operators);
    const auto nodeIn = [&](std::string_view digits) {
        digits.remove_prefix(std::min(digits.find_first_not_of(" #"), digits.size()));
        const std::optional<int> node = parseIndex(digits.substr(0, digits.find_last_not_of(' ') + 1));
        require(node.has_value(), "{} is not a list of nodes, such as 4-7,9 or all", quotedName(text));
        require(*node < count, "there is no node {}: subgraph {} has {}", *node, subgraph, countOf(count, "node"));
        return *node;
    };
    const std::string list = text == "all" ? fmt::format("0-{}", std::max<int64_t>(count - 1, 0)) : std::string(text);
    std::set<int> nodes;
    for (size_t begin = 0; begin <= list.size();) {
        const size_t end = std::min(list.find(',', begin), list.size());
        const std::string_view item = std::string_view(list).substr(begin, end - begin);
        const size_t dash = item.find('-');
        const int first = nodeIn(item.substr(0, dash));
        const int last = dash == std::string_view::npos ? first : nodeIn(item.substr(dash + 1));
        require(first <= last, "{} is not a range of nodes: write the lower number first", quotedName(item));
        for (int node = first; node <= last; ++node) {
            nodes.insert(node);
        }
        begin = end + 1;
    }
    return nodes;
}

std::string nodeListText(const std::set<int>& nodes)
{
    std::string text;
    for (const int node : nodes) {
        if (!nodes.contains(node - 1)) {
            text += fmt::format("{}{}", text.empty() ? "" : ",", node);
        } else if (!nodes.contains(node + 1)) {
            text += fmt::format("-{}", node);
        }
    }
    return text;
}

} // namespace tensorstep
