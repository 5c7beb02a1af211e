// Resource variables and hash tables. A handle is an int32 id; what it names lives in the interpreter's state.

#include "core/base/text.h"
#include "core/kernels/support/moving.h"

#include <numeric>

namespace tensorstep::kernels {
namespace {

Tensor handleTo(int32_t id, Shape shape)
{
    return Tensor::scalar(id).reinterpreted(DataType::Resource, std::move(shape));
}

int32_t handleOf(const Node& node)
{
    return loadUnaligned<int32_t>(singleOperand(node, 0).bytes().data());
}

/// Unlike a slash, it cannot make two different pairs of container and name look alike.
constexpr char kContainerEnd = '\0';

Eval varHandle(Node& node)
{
    const std::string container(node.options().text("container"));
    const std::string name(node.options().text("shared_name"));
    const int32_t id = node.resourceId(container.empty() ? name : container + kContainerEnd + name);
    const Shape& declared = node.outputInfo(0).shape;
    return [handle = handleTo(id, declared.count() == 1 ? declared : Shape())](Node& now) { now.setOutput(0, handle); };
}

std::string variableName(const Node& node, int32_t id)
{
    std::string name = node.resourceName(id);
    std::ranges::replace(name, kContainerEnd, '/');
    return name.empty() ? fmt::format("variable {}", id) : "variable " + quotedName(name);
}

void assignVariable(Node& node)
{
    const int32_t id = handleOf(node);
    const StateKey key{StateKind::ResourceVariable, id};
    const StateEntry* earlier = node.state(key);
    node.setState(key, {earlier != nullptr ? earlier->name : variableName(node, id), {node.input(1)}});
}

void readVariable(Node& node)
{
    const int32_t id = handleOf(node);
    const StateEntry* variable = node.state({StateKind::ResourceVariable, id});
    if (variable == nullptr) {
        node.requireInput(false, 0, "names {}, which nothing has assigned yet", variableName(node, id));
        return;
    }
    node.setOutput(0, variable->tensors[0]);
}

// A table's state has no tensors until its import, and then the keys in ascending order and their values.

void hashtable(Node& node)
{
    const auto id = static_cast<int32_t>(node.options().integer("table_id"));
    const StateKey key{StateKind::HashTable, id};
    if (node.state(key) == nullptr) {
        node.setState(key, {.name = fmt::format("hash table {}", id)});
    }
    node.setOutput(0, handleTo(id, {1}));
}

const StateEntry& tableOf(Node& node)
{
    const StateEntry* table = node.state({StateKind::HashTable, handleOf(node)});
    node.requireInput(table != nullptr, 0, "names hash table {}, which no HASHTABLE has made", handleOf(node));
    return *table;
}

template <class Key>
Key keyAt(const Tensor& keys, int64_t index)
{
    if constexpr (std::is_same_v<Key, int64_t>) {
        return keys.values<int64_t>()[index];
    } else {
        return keys.stringAt(index);
    }
}

/// Only a table's first import counts, and in it only the first of equal keys.
template <class Key>
void hashtableImport(Node& node)
{
    const Tensor& keys = node.input(1);
    node.requireShape(2, keys.shape());
    const StateEntry& table = tableOf(node);
    if (!table.tensors.empty()) {
        return;
    }
    std::map<Key, int64_t> firsts;
    for (int64_t i = 0; i < keys.count(); ++i) {
        firsts.try_emplace(keyAt<Key>(keys, i), i);
    }
    std::vector<int64_t> order;
    order.reserve(firsts.size());
    for (const auto& [key, position] : firsts) {
        order.push_back(position);
    }
    node.setState({StateKind::HashTable, handleOf(node)},
                  {table.name, {takeElements(keys, order), takeElements(node.input(2), order)}});
}

/// The position of `key` among ascending keys.
template <class Key>
std::optional<int64_t> positionOf(const Tensor& keys, Key key)
{
    int64_t low = 0;
    for (int64_t high = keys.count(); low < high;) {
        const int64_t middle = std::midpoint(low, high);
        if (keyAt<Key>(keys, middle) < key) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < keys.count() && keyAt<Key>(keys, low) == key ? std::optional(low) : std::nullopt;
}

template <class Key>
void hashtableFind(Node& node)
{
    const StateEntry& table = tableOf(node);
    node.requireInput(!table.tensors.empty(), 0, "names {}, into which nothing has been imported yet", table.name);
    const Tensor& keys = table.tensors[0];
    node.requireInputType(1, keys.type());
    node.requireInput(node.input(2).count() > 0, 2, "is empty, expected a default value");
    const Tensor& wanted = node.input(1);
    std::vector<int64_t> hits;
    std::vector<int64_t> entries;
    for (int64_t i = 0; i < wanted.count(); ++i) {
        if (const std::optional<int64_t> entry = positionOf(keys, keyAt<Key>(wanted, i))) {
            hits.push_back(i);
            entries.push_back(*entry);
        }
    }
    Assembly result = Assembly::filled(wanted.shape(), node.input(2));
    result.put(takeElements(table.tensors[1], entries), hits);
    node.setOutput(0, result.finish());
}

void hashtableSize(Node& node)
{
    const StateEntry& table = tableOf(node);
    node.out<int64_t>(0, {1})[0] = table.tensors.empty() ? 0 : table.tensors[0].count();
}

} // namespace

void addResources(Registry& registry)
{
    registry.add(Op::VarHandle, {0, 1}, {{{}, Resource, varHandle}});
    registry.add(Op::AssignVariable, {2, 0}, {{{Resource | I32, Any}, Any, assignVariable}});
    registry.add(Op::ReadVariable, {1, 1}, {{{Resource | I32}, Any, readVariable}});
    registry.add(Op::Hashtable, {0, 1}, {{{}, Resource, hashtable}});
    registry.add(Op::HashtableImport, {3, 0},
                 {{{Resource, I64, String}, Any, hashtableImport<int64_t>},
                  {{Resource, String, I64}, Any, hashtableImport<std::string_view>}});
    registry.add(Op::HashtableFind, {3, 1},
                 {{{Resource, I64, String}, String, hashtableFind<int64_t>},
                  {{Resource, String, I64}, I64, hashtableFind<std::string_view>}});
    registry.add(Op::HashtableSize, {1, 1}, {{{Resource}, I64, hashtableSize}});
}

} // namespace tensorstep::kernels
