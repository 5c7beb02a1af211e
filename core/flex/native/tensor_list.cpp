#include "core/flex/native/tensor_list.h"

#include "core/base/text.h"

namespace tensorstep::flex {

const Tensor& TensorList::operator[](int64_t index) const
{
    static const Tensor kUnset;
    const std::shared_ptr<Chunk>& chunk = chunks_[index / kChunkSize];
    return chunk ? (*chunk)[index % kChunkSize] : kUnset;
}

void TensorList::set(int64_t index, Tensor element)
{
    std::shared_ptr<Chunk>& chunk = chunks_[index / kChunkSize];
    if (chunk.use_count() != 1) {
        chunk = chunk ? std::make_shared<Chunk>(*chunk) : std::make_shared<Chunk>();
    }
    (*chunk)[index % kChunkSize] = std::move(element);
}

void TensorList::resize(int64_t size)
{
    require(size >= 0 && size <= kMaxSize, "a list cannot have {} elements: the limit is {}", size, kMaxSize);
    const int64_t chunkCount = (size + kChunkSize - 1) / kChunkSize;
    for (int64_t index = size; index < std::min(size_, chunkCount * kChunkSize); ++index) {
        set(index, {});
    }
    chunks_.resize(chunkCount);
    size_ = size;
}

std::string TensorList::describe() const
{
    int64_t setCount = 0;
    for (const std::shared_ptr<Chunk>& chunk : chunks_) {
        setCount += chunk ? std::ranges::count_if(*chunk, [](const Tensor& each) { return bool(each); }) : 0;
    }
    return fmt::format("list of {}, {} set: {}, shape {}", countOf(size_, "tensor"), setCount, elementType,
                       toString(elementShape));
}

const TensorList& listInput(const Node& node, int position)
{
    const auto* list = dynamic_cast<const TensorList*>(node.input(position).payload().get());
    node.requireInput(list != nullptr, position, "holds no list of tensors");
    return *list;
}

void setListOutput(Node& node, int position, TensorList list)
{
    node.setOutput(position, Tensor::ofPayload(DataType::Variant, {}, std::make_shared<TensorList>(std::move(list))));
}

std::optional<PartialShape> merge(const PartialShape& a, const PartialShape& b)
{
    if (!a.rankIsKnown || !b.rankIsKnown) {
        return a.rankIsKnown ? a : b;
    }
    if (a.extents.size() != b.extents.size()) {
        return std::nullopt;
    }
    PartialShape merged = a;
    for (size_t axis = 0; axis < a.extents.size(); ++axis) {
        if (a.extents[axis] >= 0 && b.extents[axis] >= 0 && a.extents[axis] != b.extents[axis]) {
            return std::nullopt;
        }
        merged.extents[axis] = std::max(a.extents[axis], b.extents[axis]);
    }
    return merged;
}

bool isComplete(const PartialShape& shape)
{
    return shape.rankIsKnown && std::ranges::all_of(shape.extents, [](int64_t extent) { return extent >= 0; });
}

} // namespace tensorstep::flex
