#include "core/runtime/execution.h"

namespace tensorstep {

Slot& SlotTable::edit(int tensor)
{
    const auto index = static_cast<size_t>(tensor) / kChunkSize;
    if (index >= chunks_.size()) {
        chunks_.resize(index + 1);
    }
    std::shared_ptr<Chunk>& chunk = chunks_[index];
    if (!chunk) {
        chunk = std::make_shared<Chunk>();
    }
    // Counting through a temporary, whose release synchronises, orders our write after the reads of a thread that
    // has just let go of the chunk. A bare use_count() is a relaxed load.
    const bool shared = std::shared_ptr(chunk).use_count() > 2;
    if (shared) {
        chunk = std::make_shared<Chunk>(*chunk);
    }
    return (*chunk)[tensor % kChunkSize];
}

const Frame* Execution::frameOf(int subgraph) const
{
    for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
        if (frame->subgraph == subgraph) {
            return &*frame;
        }
    }
    const auto found = returned.find(subgraph);
    return found != returned.end() ? &found->second : nullptr;
}

const Slot& Execution::slot(TensorId id) const
{
    static const Slot kEmpty;
    const Frame* frame = frameOf(id.subgraph);
    return frame != nullptr ? frame->tensors[id.tensor] : kEmpty;
}

} // namespace tensorstep
