#pragma once

#include "core/flex/proto/attribute.h"
#include "core/runtime/node.h"

#include <array>

namespace tensorstep::flex {

/// TensorFlow's TensorList. A kernel changes a copy, so every step of a loop keeps its own list; copies share the
/// chunks of elements that they have in common.
class TensorList : public Payload {
public:
    static constexpr int64_t kMaxSize = int64_t{1} << 24;

    TensorList(DataType type, PartialShape shape) : elementType(type), elementShape(std::move(shape)) {}

    int64_t size() const { return size_; }
    /// Empty for an element that was never set.
    const Tensor& operator[](int64_t index) const;
    void set(int64_t index, Tensor element);
    /// Fails on a size that is negative or past kMaxSize.
    void resize(int64_t size);

    std::string describe() const override;

    DataType elementType;
    PartialShape elementShape;
    /// How many elements may be pushed; -1 for no limit.
    int64_t capacity = -1;

private:
    static constexpr int64_t kChunkSize = 64;
    using Chunk = std::array<Tensor, kChunkSize>;

    std::vector<std::shared_ptr<Chunk>> chunks_;
    int64_t size_ = 0;
};

/// Fails, naming the operand, unless it holds a native list.
const TensorList& listInput(const Node& node, int position);
void setListOutput(Node& node, int position, TensorList list);

/// What both shapes say together; nothing when they contradict each other.
std::optional<PartialShape> merge(const PartialShape& a, const PartialShape& b);
bool isComplete(const PartialShape& shape);

} // namespace tensorstep::flex
