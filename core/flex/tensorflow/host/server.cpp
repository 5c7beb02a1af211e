#include "core/flex/tensorflow/host/server.h"

#include "core/base/text.h"
#include "core/flex/tensorflow/host/values.h"
#include "core/flex/tensorflow/protocol.h"
#include "core/foreign/host_process.h"

#include <utility>

namespace tensorstep::flex {
namespace {

using foreign::Message;

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

class Server {
public:
    Message answer(Message& request)
    {
        switch (request.take<Request>()) {
        case Request::Load: api_ = TfApi::load(request.take<std::string>()); break;
        case Request::Define: return Message::of(definitionOf(request.take<std::string>()));
        case Request::NewContext: newContext(); break;
        case Request::Execute: return execute(request);
        }
        return {};
    }

private:
    std::string definitionOf(const std::string& op) const
    {
        const Owned<TfBuffer> buffer(api_.newBuffer(), api_.deleteBuffer);
        api_.operatorDefinition(api_.graph, op.c_str(), buffer.get(), api_.status);
        return api_.statusCode(api_.status) == 0 ? std::string(buffer->data, buffer->length) : std::string();
    }

    void newContext()
    {
        held_.clear();
        context_.reset();
        const Owned<TfContextOptions> options(api_.newContextOptions(), api_.deleteContextOptions);
        context_ = {api_.newContext(options.get(), api_.status), api_.deleteContext};
        api_.check();
    }

    Message execute(Message& request)
    {
        if (!std::exchange(hasExecuted_, true) && foreign::waitsForDebugger()) {
            child::waitForDebugger("TensorFlow");
        }
        for (const int64_t call : request.take<std::vector<int64_t>>()) {
            held_.erase(call);
        }
        const auto number = request.take<int64_t>();
        const auto name = request.take<std::string>();
        const Owned<TfOperation> operation(api_.newOperation(context_.get(), name.c_str(), api_.status),
                                           api_.deleteOperation);
        api_.check();
        setAttributes(operation.get(), request);
        const auto outputCount = request.take<int>();
        addInputs(operation.get(), request);
        std::vector<TfTensorPtr> outputs = run(operation.get(), name, outputCount);

        const bool holds = std::ranges::any_of(outputs, [&](const TfTensorPtr& output) { return isHeld(output); });
        Message reply = Message::of(holds);
        for (TfTensorPtr& output : outputs) {
            if (isHeld(output)) {
                reply.put(Tensor());
                reply.put(typeOf(api_, output));
                reply.put(shapeOf(api_, output));
            } else {
                reply.put(fromTensorFlow(api_, std::exchange(output, nullptr)));
            }
        }
        if (holds) {
            held_[number] = std::move(outputs);
        }
        return reply;
    }

    bool isHeld(const TfTensorPtr& tensor) const
    {
        const DataType type = typeOf(api_, tensor);
        return type == DataType::Variant || type == DataType::Resource;
    }

    void setAttributes(TfOperation* operation, Message& request) const
    {
        for (auto count = request.take<size_t>(); count > 0; --count) {
            const auto name = request.take<std::string>();
            const auto value = request.take<std::string>();
            api_.setAttribute(operation, name.c_str(), value.data(), value.size(), api_.status);
            api_.check();
        }
    }

    void addInputs(TfOperation* operation, Message& request) const
    {
        const auto forms = request.take<std::vector<InputForm>>();
        const auto inputs = request.take<std::vector<Tensor>>();
        for (size_t position = 0; position < inputs.size(); ++position) {
            const auto& [type, output, call] = forms[position];
            const Tensor& input = inputs[position];
            const TfTensorPtr value =
                input ? toTensorFlow(api_, input, type != TfType::Invalid ? type : *tfTypeOf(input.type()))
                      : held_.at(call).at(output);
            const Owned<TfHandle> handle(api_.newHandle(value.get(), api_.status), api_.deleteHandle);
            api_.check();
            api_.addInput(operation, handle.get(), api_.status);
            api_.check();
        }
    }

    std::vector<TfTensorPtr> run(TfOperation* operation, const std::string& name, int outputCount) const
    {
        std::vector<TfHandle*> results(outputCount + 1);
        int count = outputCount;
        api_.execute(operation, results.data(), &count, api_.status);
        api_.check();
        std::vector<Owned<TfHandle>> handles;
        handles.reserve(count);
        for (TfHandle* result : std::span(results).first(count)) {
            handles.emplace_back(result, api_.deleteHandle);
        }
        require(count == outputCount, "it has {}, but TensorFlow's {} gave {}", countOf(outputCount, "output"), name,
                count);
        std::vector<TfTensorPtr> outputs;
        for (const Owned<TfHandle>& handle : handles) {
            TfTensor* value = api_.resolveHandle(handle.get(), api_.status);
            api_.check();
            outputs.push_back(own(api_, value));
        }
        return outputs;
    }

    TfApi api_{};
    Owned<TfContext> context_{nullptr, nullptr};
    /// By call and output; null for an output that was sent.
    std::map<int64_t, std::vector<TfTensorPtr>> held_;
    bool hasExecuted_ = false;
};

} // namespace

void serveTensorFlow()
{
    // Never destroyed, because the library's threads outlive it.
    static auto* const kServer = new Server;
    foreign::serve([](Message& request) { return kServer->answer(request); });
}

} // namespace tensorstep::flex
