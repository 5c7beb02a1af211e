// The TensorList operators. An element that was never set reads as zeros, if anything tells its shape.

#include "core/flex/native/kernel_table.h"
#include "core/flex/native/pieces.h"
#include "core/flex/native/tensor_list.h"

namespace tensorstep::flex {
namespace {

std::vector<int64_t> integersInput(const Node& node, int position)
{
    const Tensor& input = node.input(position);
    node.requireInput(input.type() == DataType::Int32 || input.type() == DataType::Int64, position,
                      "has type {}, expected int32 or int64", input.type());
    return integersOf(input);
}

int64_t scalarInput(const Node& node, int position)
{
    const std::vector<int64_t> values = integersInput(node, position);
    node.requireInput(values.size() == 1, position, "has {} elements, expected one", values.size());
    return values[0];
}

/// A scalar stands for an unknown rank.
PartialShape shapeInput(const Node& node, int position)
{
    Shape extents(integersInput(node, position));
    return node.input(position).rank() == 0 ? PartialShape{.rankIsKnown = false} : PartialShape{true, extents};
}

PartialShape mergeOrFail(const PartialShape& a, const PartialShape& b)
{
    const std::optional<PartialShape> merged = merge(a, b);
    if (!merged) {
        fail("elements of shape {} do not go with elements of shape {}", toString(a), toString(b));
    }
    return *merged;
}

TensorList emptyList(DataType type, PartialShape shape)
{
    if (!kCopyable.contains(type) && type != DataType::Variant) {
        throw Unsupported(fmt::format("the native Flex kernels have no lists of {}; try --flex tensorflow", type));
    }
    return {type, std::move(shape)};
}

TensorList emptyList(const Node& node, const NodeDef& def)
{
    const auto type = def.get<TfType>("element_dtype");
    require(storageOf(type).has_value(), "attribute element_dtype is {}, which a model cannot hold", toString(type));
    return emptyList(*storageOf(type), shapeInput(node, 0));
}

int64_t checkedIndex(const Node& node, int position, int64_t element, int64_t size)
{
    const int64_t index = integerAt(node.input(position), element);
    node.requireElement(index >= 0 && index < size, position, element, "is {}, but the list has {} elements", index,
                        size);
    return index;
}

void requireFits(const Node& node, int position, const Shape& shape, const TensorList& list)
{
    node.requireInputType(position, list.elementType);
    if (!merge(list.elementShape, {true, shape})) {
        node.requireInput(false, position, "gives elements of shape {}, but the list holds {}", shape,
                          toString(list.elementShape));
    }
}

/// The shape of the rows of an input, which are to become elements of `list`.
Shape rowShapeInput(const Node& node, int position, const TensorList& list)
{
    const Tensor& input = node.input(position);
    node.requireInput(input.rank() > 0, position, "is a scalar, which has no rows to make elements of");
    Shape shape = rowShape(input.shape());
    requireFits(node, position, shape, list);
    return shape;
}

/// The element, or zeros of the shape that the list, `hint` or the other elements give.
Tensor elementOrZeros(const TensorList& list, int64_t index, const PartialShape& hint)
{
    if (list[index]) {
        return list[index];
    }
    PartialShape shape = mergeOrFail(list.elementShape, hint);
    for (int64_t other = 0; other < list.size() && !isComplete(shape); ++other) {
        shape = list[other] ? mergeOrFail(shape, {true, list[other].shape()}) : shape;
    }
    require(isComplete(shape), "element {} of the list was never set, and its shape is not known: {}", index,
            toString(shape));
    return Tensor::zeros(list.elementType, shape.extents);
}

Tensor stacked(const TensorList& list, std::vector<Tensor> elements, const PartialShape& hint)
{
    PartialShape shape = mergeOrFail(list.elementShape, hint);
    for (const Tensor& element : elements) {
        shape = element ? mergeOrFail(shape, {true, element.shape()}) : shape;
    }
    require(isComplete(shape), "no element of the list was set, and their shape is not known: {}", toString(shape));
    Tensor zeros;
    for (Tensor& element : elements) {
        if (!element) {
            element = zeros = zeros ? zeros : Tensor::zeros(list.elementType, shape.extents);
        }
    }
    return join(list.elementType, withLeading(std::ssize(elements), shape.extents), elements);
}

void createEmpty(Node& node, const NodeDef& def)
{
    TensorList list = emptyList(node, def);
    list.capacity = scalarInput(node, 1);
    setListOutput(node, 0, std::move(list));
}

void reserve(Node& node, const NodeDef& def)
{
    TensorList list = emptyList(node, def);
    list.resize(scalarInput(node, 1));
    setListOutput(node, 0, std::move(list));
}

void fromTensor(Node& node, const NodeDef& /*def*/)
{
    const Tensor& input = node.input(0);
    TensorList list = emptyList(input.type(), shapeInput(node, 1));
    const Shape shape = rowShapeInput(node, 0, list);
    list.resize(input.shape()[0]);
    for (int64_t row = 0; row < list.size(); ++row) {
        list.set(row, piece(input, row * shape.count(), shape));
    }
    setListOutput(node, 0, std::move(list));
}

void getItem(Node& node, const NodeDef& /*def*/)
{
    const TensorList& list = listInput(node, 0);
    scalarInput(node, 1);
    node.setOutput(0, elementOrZeros(list, checkedIndex(node, 1, 0, list.size()), shapeInput(node, 2)));
}

void setItem(Node& node, const NodeDef& def)
{
    TensorList list = listInput(node, 0);
    const int64_t index = scalarInput(node, 1);
    if (index >= list.size() && def.get<bool>("resize_if_index_out_of_bounds", false)) {
        list.resize(checkedSum(index, 1));
    }
    requireFits(node, 2, node.input(2).shape(), list);
    list.set(checkedIndex(node, 1, 0, list.size()), node.input(2));
    setListOutput(node, 0, std::move(list));
}

void pushBack(Node& node, const NodeDef& /*def*/)
{
    TensorList list = listInput(node, 0);
    node.requireInput(list.capacity < 0 || list.size() < list.capacity, 0, "is full, with {} elements", list.size());
    requireFits(node, 1, node.input(1).shape(), list);
    list.resize(list.size() + 1);
    list.set(list.size() - 1, node.input(1));
    setListOutput(node, 0, std::move(list));
}

void popBack(Node& node, const NodeDef& /*def*/)
{
    TensorList list = listInput(node, 0);
    node.requireInput(list.size() > 0, 0, "is an empty list, with nothing to pop");
    node.setOutput(1, elementOrZeros(list, list.size() - 1, shapeInput(node, 1)));
    list.resize(list.size() - 1);
    setListOutput(node, 0, std::move(list));
}

void stack(Node& node, const NodeDef& def)
{
    const TensorList& list = listInput(node, 0);
    const auto expected = def.get<int64_t>("num_elements", -1);
    node.requireInput(expected == -1 || expected == list.size(), 0, "has {} elements, but attribute num_elements is {}",
                      list.size(), expected);
    std::vector<Tensor> elements(list.size());
    for (int64_t index = 0; index < list.size(); ++index) {
        elements[index] = list[index];
    }
    node.setOutput(0, stacked(list, std::move(elements), shapeInput(node, 1)));
}

void gather(Node& node, const NodeDef& /*def*/)
{
    const TensorList& list = listInput(node, 0);
    std::vector<Tensor> elements(integersInput(node, 1).size());
    for (int64_t i = 0; i < std::ssize(elements); ++i) {
        elements[i] = list[checkedIndex(node, 1, i, list.size())];
    }
    node.setOutput(0, stacked(list, std::move(elements), shapeInput(node, 2)));
}

/// Row i of the input at `position` becomes the element that the next input's element i names.
void scatterRows(Node& node, int position, TensorList list)
{
    const Tensor& input = node.input(position);
    const Shape shape = rowShapeInput(node, position, list);
    const std::vector<int64_t> indices = integersInput(node, position + 1);
    node.requireShape(position + 1, {input.shape()[0]});
    for (int64_t row = 0; row < std::ssize(indices); ++row) {
        list.resize(std::max(list.size(), checkedSum(indices[row], 1)));
        list.set(checkedIndex(node, position + 1, row, list.size()), piece(input, row * shape.count(), shape));
    }
    setListOutput(node, 0, std::move(list));
}

void scatter(Node& node, const NodeDef& /*def*/)
{
    TensorList list = emptyList(node.input(0).type(), shapeInput(node, 2));
    list.resize(node.hasInput(3) ? std::max<int64_t>(scalarInput(node, 3), 0) : 0);
    scatterRows(node, 0, std::move(list));
}

void scatterIntoList(Node& node, const NodeDef& /*def*/)
{
    scatterRows(node, 1, listInput(node, 0));
}

void split(Node& node, const NodeDef& /*def*/)
{
    const Tensor& input = node.input(0);
    node.requireInput(input.rank() > 0, 0, "is a scalar, which has no rows to split");
    const std::vector<int64_t> lengths = integersInput(node, 2);
    const Shape row = rowShape(input.shape());
    TensorList list = emptyList(input.type(), shapeInput(node, 1));
    list.resize(std::ssize(lengths));
    int64_t first = 0;
    for (int64_t i = 0; i < list.size(); ++i) {
        const int64_t left = input.shape()[0] - first;
        node.requireElement(lengths[i] >= 0 && lengths[i] <= left, 2, i, "is {}, but {} rows are left", lengths[i],
                            left);
        list.set(i, piece(input, first * row.count(), withLeading(lengths[i], row)));
        first += lengths[i];
    }
    node.requireInput(first == input.shape()[0], 2, "adds up to {}, but there are {} rows", first, input.shape()[0]);
    setListOutput(node, 0, std::move(list));
}

/// The shape of the rows that concatenation joins, and the elements' number of rows if it is declared, else -1.
std::pair<Shape, int64_t> concatenatedRows(const TensorList& list, const PartialShape& hint)
{
    PartialShape shape = mergeOrFail(list.elementShape, hint);
    require(!shape.rankIsKnown || !shape.extents.empty(), "the list holds scalars, which cannot be concatenated");
    const int64_t declaredRows = shape.rankIsKnown ? shape.extents[0] : -1;
    PartialShape row{shape.rankIsKnown, shape.rankIsKnown ? rowShape(shape.extents) : Shape()};
    for (int64_t index = 0; index < list.size(); ++index) {
        if (list[index]) {
            require(list[index].rank() > 0, "element {} of the list is a scalar, which cannot be concatenated", index);
            row = mergeOrFail(row, {true, rowShape(list[index].shape())});
        }
    }
    require(isComplete(row), "no element of the list was set, and their shape is not known: {}", toString(shape));
    return {row.extents, declaredRows};
}

void concatenate(Node& node, const NodeDef& def)
{
    const TensorList& list = listInput(node, 0);
    const auto [row, declaredRows] = concatenatedRows(
        list, node.hasInput(1) ? shapeInput(node, 1) : def.get<PartialShape>("element_shape", PartialShape{false}));
    const std::vector<int64_t> givenRows = node.hasInput(2) ? integersInput(node, 2) : std::vector<int64_t>();
    std::vector<Tensor> elements(list.size());
    const std::span<int64_t> lengths = node.out<int64_t>(1, {list.size()});
    int64_t total = 0;
    for (int64_t index = 0; index < list.size(); ++index) {
        const int64_t rows = declaredRows < 0 && index < std::ssize(givenRows) ? givenRows[index] : declaredRows;
        require(list[index] || rows >= 0, "element {} of the list was never set, and its length is not known", index);
        elements[index] = list[index] ? list[index] : Tensor::zeros(list.elementType, withLeading(rows, row));
        lengths[index] = elements[index].shape()[0];
        total = checkedSum(total, lengths[index]);
    }
    node.setOutput(0, join(list.elementType, withLeading(total, row), elements));
}

void resize(Node& node, const NodeDef& /*def*/)
{
    TensorList list = listInput(node, 0);
    list.resize(scalarInput(node, 1));
    setListOutput(node, 0, std::move(list));
}

void length(Node& node, const NodeDef& /*def*/)
{
    node.setOutput(0, Tensor::scalar(static_cast<int32_t>(listInput(node, 0).size())));
}

void elementShape(Node& node, const NodeDef& /*def*/)
{
    const PartialShape& shape = listInput(node, 0).elementShape;
    const Tensor extents =
        shape.rankIsKnown ? Tensor::of<int64_t>({shape.extents.rank()}, shape.extents) : Tensor::scalar<int64_t>(-1);
    node.setOutput(0, converted(extents, node.outputInfo(0).type));
}

} // namespace

void addLists(KernelTable& table)
{
    const kernels::Types types = kCopyable | kernels::Variant;
    const std::vector<std::string> typed{"element_dtype"};
    const std::vector<std::string> shaped{"element_dtype", "shape_type"};
    table["EmptyTensorList"] = {{2, 1}, shaped, types, createEmpty};
    table["TensorListReserve"] = {{2, 1}, shaped, types, reserve};
    table["TensorListFromTensor"] = {{2, 1}, shaped, types, fromTensor};
    table["TensorListGetItem"] = {{3, 1}, typed, types, getItem};
    table["TensorListSetItem"] = {{3, 1}, typed, types, setItem};
    table["TensorListPushBack"] = {{2, 1}, typed, types, pushBack};
    table["TensorListPopBack"] = {{2, 2}, typed, types, popBack};
    table["TensorListStack"] = {{2, 1}, typed, types, stack};
    table["TensorListGather"] = {{3, 1}, typed, types, gather};
    table["TensorListScatter"] = {{3, 1}, shaped, types, scatter};
    table["TensorListScatterV2"] = {{4, 1}, shaped, types, scatter};
    table["TensorListScatterIntoExistingList"] = {{3, 1}, typed, types, scatterIntoList};
    table["TensorListSplit"] = {{3, 1}, shaped, types, split};
    table["TensorListConcat"] = {{1, 2}, typed, types, concatenate};
    table["TensorListConcatV2"] = {{3, 2}, shaped, types, concatenate};
    table["TensorListResize"] = {{2, 1}, {}, types, resize};
    table["TensorListLength"] = {{1, 1}, {}, types, length};
    table["TensorListElementShape"] = {{1, 1}, {"shape_type"}, types, elementShape};
}

} // namespace tensorstep::flex
