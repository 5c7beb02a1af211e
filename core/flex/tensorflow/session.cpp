#include "core/flex/tensorflow/session.h"

#include "core/base/text.h"
#include "core/flex/tensorflow/protocol.h"

#include <utility>

namespace tensorstep::flex {
namespace {

CallPtr asCall(const foreign::RecordedCallPtr& recorded)
{
    return std::static_pointer_cast<const Call>(recorded);
}

} // namespace

std::string Call::describe() const
{
    return fmt::format("{}, the last by {}", countOf(historyLength, "change"), operation->name());
}

std::string TfValue::describe() const
{
    return fmt::format("a {} held by TensorFlow", type);
}

Session::~Session()
{
    if (process_) {
        pool_->giveBack(std::move(process_));
    }
}

std::vector<Tensor> Session::execute(const std::shared_ptr<Call>& call, const CancelFlag& cancel)
{
    if (!process_ || !process_->isUsable()) {
        history_.reset();
        process_ = pool_->take(cancel);
    }
    if (!history_ || (call->usesResources && *history_ != call->previous)) {
        rebuild(call->previous, cancel);
    }
    std::erase_if(held_, [&](const auto& entry) {
        const auto& source = static_cast<const Call&>(*entry.first);
        const bool unused = !source.joinsHistory && source.lease.expired();
        if (unused) {
            released_.push_back(entry.second);
        }
        return unused;
    });

    const std::shared_ptr<const void> lease = std::make_shared<char>();
    call->lease = lease;
    foreign::Message reply = runWithSources(call, cancel);
    if (call->joinsHistory) {
        history_ = call;
    }
    std::vector<Tensor> outputs(call->operation->outputCount());
    for (int position = 0; position < std::ssize(outputs); ++position) {
        outputs[position] = reply.take<Tensor>();
        if (!outputs[position]) {
            const auto value = std::make_shared<TfValue>();
            value->type = reply.take<DataType>();
            value->source = call;
            value->output = position;
            value->lease = lease;
            outputs[position] = Tensor::ofPayload(value->type, reply.take<Shape>(), value);
        }
    }
    return outputs;
}

void Session::rebuild(const foreign::RecordedCallPtr& history, const CancelFlag& cancel)
{
    history_.reset();
    held_.clear();
    process_->call(foreign::Message::of(Request::NewContext), "making its context", pool_->forLoading(cancel));
    for (const foreign::RecordedCallPtr& call : foreign::callsUpTo(history)) {
        runWithSources(asCall(call), cancel);
    }
    history_ = history;
}

foreign::Message Session::runWithSources(const CallPtr& call, const CancelFlag& cancel)
{
    const auto isMissing = [&](const foreign::RecordedCallPtr& source) { return source && !held_.contains(source); };
    // A list that a loop has built is as many calls deep as the loop is long.
    for (std::vector<CallPtr> waiting{call};;) {
        const CallPtr next = waiting.back();
        if (const auto missing = std::ranges::find_if(next->sources, isMissing); missing != next->sources.end()) {
            require(!asCall(*missing)->joinsHistory, "an input comes from TensorFlow's resources of another run");
            waiting.push_back(asCall(*missing));
            continue;
        }
        foreign::Message reply = run(next, cancel);
        waiting.pop_back();
        if (waiting.empty()) {
            return reply;
        }
    }
}

foreign::Message Session::run(const CallPtr& call, const CancelFlag& cancel)
{
    const Operation& operation = *call->operation;
    std::vector<InputForm> forms;
    for (int position = 0; position < std::ssize(call->inputs); ++position) {
        const foreign::RecordedCallPtr& source = call->sources[position];
        forms.push_back({operation.inputType(position), call->sourceOutputs[position], source ? held_.at(source) : 0});
    }
    const int64_t number = ++lastNumber_;
    foreign::Message request = foreign::Message::of(Request::Execute, std::exchange(released_, {}), number);
    operation.put(request);
    request.put(forms);
    request.put(call->inputs);
    foreign::Message reply = process_->call(request, printable(operation.name()), pool_->forKernels(cancel));
    if (reply.take<bool>()) {
        held_[call] = number;
    }
    return reply;
}

} // namespace tensorstep::flex
