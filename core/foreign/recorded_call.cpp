#include "core/foreign/recorded_call.h"

#include "core/runtime/node.h"

namespace tensorstep::foreign {
namespace {

StateKey keyOf(int64_t number)
{
    // Resource ids of the model's own variables are never negative.
    return {StateKind::ResourceVariable, -1 - number};
}

} // namespace

RecordedCall::~RecordedCall()
{
    // The outermost destructor releases the earlier calls one by one, since recursion would overflow the stack.
    thread_local std::vector<RecordedCallPtr>* pending = nullptr;
    sources.push_back(std::move(previous));
    if (pending != nullptr) {
        std::ranges::move(sources, std::back_inserter(*pending));
        return;
    }
    for (pending = &sources; !sources.empty();) {
        const RecordedCallPtr earlier = std::move(sources.back());
        sources.pop_back();
    }
    pending = nullptr;
}

void RecordedCall::follow(RecordedCallPtr last)
{
    historyLength = last ? last->historyLength + 1 : 1;
    previous = std::move(last);
}

std::vector<RecordedCallPtr> callsUpTo(const RecordedCallPtr& last)
{
    std::vector<RecordedCallPtr> calls;
    for (RecordedCallPtr call = last; call; call = call->previous) {
        calls.push_back(call);
    }
    std::ranges::reverse(calls);
    return calls;
}

RecordedCallPtr historyOf(Node& node, int64_t number)
{
    const StateEntry* entry = node.state(keyOf(number));
    return entry != nullptr ? std::dynamic_pointer_cast<const RecordedCall>(entry->tensors.at(0).payload()) : nullptr;
}

void setHistory(Node& node, int64_t number, std::string name, RecordedCallPtr last)
{
    node.setState(keyOf(number), {std::move(name), {Tensor::ofPayload(DataType::Variant, {}, std::move(last))}});
}

} // namespace tensorstep::foreign
