#include "app/cli/node_list.h"

#include "app/cli/arguments.h"
#include "app/cli/command.h"
#include "core/base/text.h"

namespace tensorstep::app {

std::set<NodeId> parseNodes(const Model& model, int subgraph, const std::string& text)
{
    std::set<NodeId> nodes;
    if (text == "all") {
        for (NodeId id{subgraph, 0}; model.contains(id); ++id.node) {
            nodes.insert(id);
        }
        return nodes;
    }
    for (size_t begin = 0; begin <= text.size();) {
        const size_t end = std::min(text.find(',', begin), text.size());
        std::string item = text.substr(begin, end - begin);
        std::erase(item, ' ');
        const size_t dash = item.find('-');
        const NodeId first = parseNode(model, subgraph, item.substr(0, dash));
        const NodeId last = dash == std::string::npos ? first : parseNode(model, first.subgraph, item.substr(dash + 1));
        if (last.subgraph != first.subgraph || last < first) {
            throw UsageError(fmt::format("{} is not a range of nodes: write the lower number first", quotedName(item)));
        }
        for (NodeId id = first; id <= last; ++id.node) {
            nodes.insert(id);
        }
        begin = end + 1;
    }
    return nodes;
}

} // namespace tensorstep::app
