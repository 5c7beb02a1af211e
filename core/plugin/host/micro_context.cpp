#include "core/plugin/host/micro_context.h"

#include "core/base/limits.h"
#include "core/plugin/host/context.h"
#include "core/runtime/registration.h"

#include <utility>

namespace tensorstep::plugin {
namespace {

/// In the older class, the functions that take a TfLiteNode were virtual too, and came right after `temporaryTensor`.
/// A kernel of that time shows itself by passing its node to the two that are there now.
void requireCurrentOrder(bool argumentFits)
{
    if (!argumentFits) {
        throw Unsupported("the plugin expects another tflite::MicroContext: build it against a TFLite Micro of "
                          "October 2023 or later");
    }
}

} // namespace

TfLiteContext* MicroContext::abi()
{
    owner_->node_->usedMicroContext = true;
    return &owner_->abi_;
}

void* MicroContext::allocatePersistent(size_t bytes)
{
    return abi()->AllocatePersistentBuffer(abi(), bytes);
}

TfLiteStatus MicroContext::requestScratch(size_t bytes, int* index)
{
    return abi()->RequestScratchBufferInArena(abi(), bytes, index);
}

void* MicroContext::scratch(int index)
{
    return abi()->GetScratchBuffer(abi(), index);
}

TfLiteTensor* MicroContext::temporaryTensor(int index)
{
    return abi()->GetTensor(abi(), index) != nullptr ? owner_->tensors().microTensor(index) : nullptr;
}

void MicroContext::releaseTemporaryTensor(TfLiteTensor* tensor)
{
    const std::span all(abi()->tensors, abi()->tensors_size);
    requireCurrentOrder(tensor == nullptr || owner_->tensors().isMicroTensor(tensor) ||
                        std::ranges::any_of(all, [&](const TfLiteTensor& known) { return &known == tensor; }));
}

void* MicroContext::temporaryBuffer(size_t bytes, size_t alignment)
{
    requireCurrentOrder(std::cmp_less_equal(bytes, limits::kTensorBytes));
    void* buffer = nullptr;
    size_t room = bytes + alignment;
    abi()->AllocateBufferForEval(abi(), room, &buffer);
    return buffer != nullptr && alignment > 0 ? std::align(alignment, bytes, buffer, room) : buffer;
}

void MicroContext::releaseTemporaryBuffer(void* /*buffer*/) {}

TfLiteEvalTensor* MicroContext::evalTensor(int index)
{
    return abi()->GetEvalTensor(abi(), index);
}

TfLiteStatus MicroContext::setExternalContext(void* payload)
{
    if (payload == nullptr || external_ != nullptr) {
        return kTfLiteError;
    }
    external_ = payload;
    return kTfLiteOk;
}

void* MicroContext::externalContext()
{
    return external_;
}

void MicroContext::graph()
{
    throw Unsupported(
        "the plugin asks for MicroContext::graph(), but cannot reach subgraphs or resource variables here");
}

void MicroContext::refuseLater()
{
    throw Unsupported(
        "the plugin calls MicroContext for decompression or profiling, which TensorStep does not provide; "
        "if it was built with USE_TFLM_COMPRESSION, build it without");
}

} // namespace tensorstep::plugin
