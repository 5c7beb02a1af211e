#include "core/flex/tensorflow/eager_context.h"

#include "core/base/text.h"
#include "core/flex/tensorflow/values.h"

#include <utility>

namespace tensorstep::flex {
namespace {

std::shared_ptr<TfContext> newContext(const TfApi& api)
{
    TfContextOptions* options = api.newContextOptions();
    TfContext* context = api.newContext(options, api.status);
    api.deleteContextOptions(options);
    api.check();
    return {context,
            [](TfContext* old) { laterOnTensorFlowThread([old](const TfApi& tf) { tf.deleteContext(old); }); }};
}

} // namespace

Call::~Call()
{
    while (previous.use_count() == 1) {
        previous = std::exchange(previous->previous, nullptr);
    }
}

std::string Call::describe() const
{
    return fmt::format("{}, the last by {}", countOf(historyLength, "change"), operation->name());
}

void EagerContext::execute(const TfApi& api, const std::shared_ptr<Call>& call)
{
    if (!context_ || (call->usesResources && call->previous != history_)) {
        rebuild(api, call->previous);
    }
    call->outputs = call->operation->execute(api, context_.get(), call->inputs);
    if (call->changesResources) {
        history_ = call;
    }
}

void EagerContext::rebuild(const TfApi& api, const std::shared_ptr<const Call>& history)
{
    std::vector<const Call*> calls;
    for (const Call* call = history.get(); call != nullptr; call = call->previous.get()) {
        calls.push_back(call);
    }
    context_.reset();
    std::shared_ptr<TfContext> context = newContext(api);
    for (auto call = calls.rbegin(); call != calls.rend(); ++call) {
        const std::vector<Tensor> outputs = (*call)->operation->execute(api, context.get(), (*call)->inputs);
        for (size_t position = 0; position < outputs.size(); ++position) {
            if (const TfValue* value = tfValueOf((*call)->outputs[position])) {
                value->tensor = tfValueOf(outputs[position])->tensor;
            }
        }
    }
    context_ = std::move(context);
    history_ = history;
}

} // namespace tensorstep::flex
