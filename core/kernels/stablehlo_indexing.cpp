// StableHLO's general gather and scatter. Both pair an operand with a tensor of windows: the gathered result, or the
// updates. Some axes of that tensor run along a window. The others, its batch axes, pick an index vector, which says
// where in the operand the window starts.

#include "core/kernels/support/moving.h"

#include <numeric>
#include <unordered_map>

namespace tensorstep::kernels {
namespace {

using Axes = std::vector<int>;

Axes axesOption(const Node& node, const char* name, int rank)
{
    Axes axes;
    for (const int64_t axis : node.options().integers(name)) {
        require(axis >= 0 && axis < rank, "its option {} holds {}, expected an axis in [0, {})", name, axis, rank);
        require(std::ranges::count(axes, axis) == 0, "its option {} names axis {} twice", name, axis);
        axes.push_back(static_cast<int>(axis));
    }
    return axes;
}

Axes otherAxes(const Axes& axes, int rank)
{
    Axes others(rank);
    std::iota(others.begin(), others.end(), 0);
    std::erase_if(others, [&](int axis) { return std::ranges::count(axes, axis) > 0; });
    return others;
}

/// The options that have the same part in both operators.
struct OptionNames {
    const char* windowAxes;
    const char* flatOperandAxes;
    const char* indexedAxes;
};

struct Geometry {
    Shape batchShape;
    /// Of the tensor of windows.
    Axes batchAxes;
    Axes windowAxes;
    /// Of the operand: the axis that each window axis runs along, and that each entry of an index vector is for.
    Axes windowedAxes;
    Axes indexedAxes;
    /// One index vector after another, in the order of the batch.
    std::vector<int64_t> starts;

    int rank() const { return static_cast<int>(batchAxes.size() + windowAxes.size()); }
    int64_t start(int64_t batch, size_t entry) const { return starts[batch * indexedAxes.size() + entry]; }
};

Geometry geometryOf(const Node& node, const OptionNames& names)
{
    const int operandRank = node.input(0).rank();
    Shape indices = node.input(1).shape();
    const int64_t vectorAxis = node.options().integer("index_vector_dim");
    require(vectorAxis >= 0 && vectorAxis <= indices.rank(), "its option index_vector_dim is {}, expected 0 to {}",
            vectorAxis, indices.rank());
    if (vectorAxis == indices.rank()) {
        indices.push_back(1);
    }
    Axes order = otherAxes({static_cast<int>(vectorAxis)}, indices.rank());
    order.push_back(static_cast<int>(vectorAxis));
    const View vectors = View(indices).permuted(order);

    Geometry geometry;
    geometry.batchShape = withAxes({}, vectors.shape, 0, indices.rank() - 1);
    geometry.starts = integersOf(extract(node.input(1), vectors));
    geometry.indexedAxes = axesOption(node, names.indexedAxes, operandRank);
    node.requireInput(indices[vectorAxis] == std::ssize(geometry.indexedAxes), 1,
                      "holds index vectors of length {}, expected the {} of the option {}", indices[vectorAxis],
                      geometry.indexedAxes.size(), names.indexedAxes);
    geometry.windowedAxes = otherAxes(axesOption(node, names.flatOperandAxes, operandRank), operandRank);
    const int rank = geometry.batchShape.rank() + static_cast<int>(geometry.windowedAxes.size());
    geometry.windowAxes = axesOption(node, names.windowAxes, rank);
    require(geometry.windowAxes.size() == geometry.windowedAxes.size(), "its option {} has {} entries, expected {}",
            names.windowAxes, geometry.windowAxes.size(), geometry.windowedAxes.size());
    geometry.batchAxes = otherAxes(geometry.windowAxes, rank);
    return geometry;
}

View onlyAxes(const View& view, const Axes& axes)
{
    View result = view.permuted(axes);
    result.shape.resize(axes.size());
    result.strides.resize(axes.size());
    return result;
}

Shape sliceSizesOf(const Node& node, const Geometry& geometry)
{
    const Shape& operand = node.input(0).shape();
    const std::span<const int64_t> given = node.options().integers("slice_sizes");
    Shape sizes(given.begin(), given.end());
    node.requireInput(sizes.rank() == operand.rank() && std::ranges::equal(sizes, operand, std::less_equal()), 0,
                      "has shape {}, expected one that holds the option slice_sizes, {}", operand, sizes);
    for (const int axis : otherAxes(geometry.windowedAxes, operand.rank())) {
        require(sizes[axis] == 1, "its option slice_sizes is {}, expected 1 on the collapsed axis {}", sizes, axis);
    }
    require(std::ranges::none_of(sizes, [](int64_t size) { return size < 0; }),
            "its option slice_sizes is {}, expected no negative size", sizes);
    return sizes;
}

/// A window that would reach outside the operand is moved back in.
void stablehloGather(Node& node)
{
    const Cells operand(node.input(0));
    const View whole(operand.tensor().shape());
    const Geometry geometry = geometryOf(node, {"offset_dims", "collapsed_slice_dims", "start_index_map"});
    const Shape sizes = sliceSizesOf(node, geometry);
    View from = whole;
    from.shape = sizes;
    from = onlyAxes(from, geometry.windowedAxes);

    // The windows are gathered one after another, and their axes are then put in place.
    Assembly windows(operand.tensor().type(), withAxes(geometry.batchShape, from.shape, 0, from.shape.rank()));
    const int64_t windowSize = from.shape.count();
    View to(from.shape);
    for (int64_t batch = 0; to.offset < windows.shape().count(); ++batch, to.offset += windowSize) {
        node.pollCancel();
        from.offset = 0;
        for (size_t entry = 0; entry < geometry.indexedAxes.size(); ++entry) {
            const int axis = geometry.indexedAxes[entry];
            const int64_t room = whole.shape[axis] - sizes[axis];
            from.offset += std::clamp<int64_t>(geometry.start(batch, entry), 0, room) * whole.strides[axis];
        }
        windows.copy(operand, from, to);
    }
    Axes order(geometry.rank());
    int next = 0;
    for (const Axes* axes : {&geometry.batchAxes, &geometry.windowAxes}) {
        for (const int axis : *axes) {
            order[axis] = next++;
        }
    }
    node.setOutput(0, extract(windows.finish(), View(windows.shape()).permuted(order)));
}

/// The flat position in the operand that the update at `coordinates` goes to; nothing if it lies outside.
std::optional<int64_t> targetOf(const Geometry& geometry, const Shape& operand, const std::vector<int64_t>& coordinates)
{
    int64_t batch = 0;
    for (int i = 0; i < geometry.batchShape.rank(); ++i) {
        batch = batch * geometry.batchShape[i] + coordinates[geometry.batchAxes[i]];
    }
    std::vector<int64_t> place(operand.size());
    for (size_t i = 0; i < geometry.windowAxes.size(); ++i) {
        place[geometry.windowedAxes[i]] = coordinates[geometry.windowAxes[i]];
    }
    // A sum that wraps is negative, and so outside.
    for (size_t entry = 0; entry < geometry.indexedAxes.size(); ++entry) {
        place[geometry.indexedAxes[entry]] += geometry.start(batch, entry);
    }
    int64_t position = 0;
    for (int axis = 0; axis < operand.rank(); ++axis) {
        if (place[axis] < 0 || place[axis] >= operand[axis]) {
            return std::nullopt;
        }
        position = position * operand[axis] + place[axis];
    }
    return position;
}

/// The body combines all the updates of a round at once. Round n has each target's update number n.
struct Schedule {
    struct Round {
        /// Positions in `targets`, and in the updates.
        std::vector<int64_t> slots;
        std::vector<int64_t> updates;
    };

    /// The positions in the operand that get an update.
    std::vector<int64_t> targets;
    std::vector<Round> rounds;
};

Schedule scheduleOf(const Node& node, const Geometry& geometry)
{
    const Tensor& updates = node.input(2);
    Schedule schedule;
    std::unordered_map<int64_t, int64_t> slotOfTarget;
    std::vector<size_t> updatesOfSlot;
    for (int64_t update = 0; update < updates.count(); ++update) {
        node.pollCancel();
        const auto target = targetOf(geometry, node.input(0).shape(), updates.shape().coordinatesOf(update));
        if (!target) {
            continue;
        }
        const auto [entry, isNew] = slotOfTarget.try_emplace(*target, std::ssize(schedule.targets));
        if (isNew) {
            schedule.targets.push_back(*target);
            updatesOfSlot.push_back(0);
        }
        const size_t round = updatesOfSlot[entry->second]++;
        schedule.rounds.resize(std::max(schedule.rounds.size(), round + 1));
        schedule.rounds[round].slots.push_back(entry->second);
        schedule.rounds[round].updates.push_back(update);
    }
    return schedule;
}

/// `values` are those of the targets after the rounds before `number`.
void scatterFrom(Node& node, const std::shared_ptr<const Schedule>& schedule, int64_t number, const Tensor& values)
{
    if (number == std::ssize(schedule->rounds)) {
        Assembly result(node.input(0));
        result.put(values, schedule->targets);
        node.setOutput(0, result.finish());
        return;
    }
    const int64_t body = node.options().integer("update_computation_subgraph_index");
    const auto next = [=](Node& caller, const std::vector<Tensor>& results) {
        const std::vector<int64_t>& slots = schedule->rounds[number].slots;
        Assembly updated(values);
        updated.put(elementwiseResult(body, results, values.type(), {std::ssize(slots)}), slots);
        scatterFrom(caller, schedule, number + 1, updated.finish());
    };
    const Schedule::Round& round = schedule->rounds[number];
    node.call(body, {takeElements(values, round.slots), takeElements(node.input(2), round.updates)}, next, number);
}

void stablehloScatter(Node& node)
{
    const Geometry geometry =
        geometryOf(node, {"update_window_dims", "inserted_window_dims", "scatter_dims_to_operand_dims"});
    node.requireInputType(2, node.input(0).type());
    node.requireRank(2, geometry.rank());
    Shape expected = node.input(2).shape();
    for (int i = 0; i < geometry.batchShape.rank(); ++i) {
        expected[geometry.batchAxes[i]] = geometry.batchShape[i];
    }
    node.requireShape(2, expected);
    const auto schedule = std::make_shared<const Schedule>(scheduleOf(node, geometry));
    scatterFrom(node, schedule, 0, takeElements(node.input(0), schedule->targets));
}

} // namespace

void addStablehloIndexing(Registry& registry)
{
    registry.add(Op::StablehloGather, {2, 1}, {{{kMovable, kIndex}, kMovable, stablehloGather}});
    registry.add(Op::StablehloScatter, {3, 1}, {{{kMovable, kIndex}, kMovable, stablehloScatter}});
}

} // namespace tensorstep::kernels
