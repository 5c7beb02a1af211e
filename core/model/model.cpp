#include "core/model/model.h"

#include "core/base/text.h"

namespace tensorstep {
namespace {

template <class T>
bool isIndexOf(int index, const std::vector<T>& items)
{
    return index >= 0 && index < std::ssize(items);
}

} // namespace

std::string OperatorCode::name() const
{
    return op == Op::Custom && !customName.empty() ? printable(customName) : toString(op);
}

bool Model::contains(NodeId id) const
{
    return isIndexOf(id.subgraph, subgraphs) && isIndexOf(id.node, subgraphs[id.subgraph].operators);
}

bool Model::contains(TensorId id) const
{
    return isIndexOf(id.subgraph, subgraphs) && isIndexOf(id.tensor, subgraphs[id.subgraph].tensors);
}

std::string describe(NodeId id, const OperatorCode& code)
{
    const std::string text = fmt::format("node {} ({})", id.node, code.name());
    return id.subgraph == 0 ? text : fmt::format("{} in subgraph {}", text, id.subgraph);
}

std::string describe(int tensor, const TensorInfo& info)
{
    return info.name.empty() ? fmt::format("tensor {}", tensor)
                             : fmt::format("tensor {} {}", tensor, quotedName(info.name));
}

} // namespace tensorstep
