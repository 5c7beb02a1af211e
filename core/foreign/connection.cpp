// On the wire: a Header, the fields, a description of each tensor, and the bytes of those that are new to the reader.

#include "core/foreign/connection.h"

#include <utility>

namespace tensorstep::foreign {
namespace {

constexpr uint64_t kFirstSerial = 0x7e45'0257'e900'0000;

struct Header {
    /// Tells a message from whatever else foreign code writes to the socket.
    uint64_t serial;
    uint64_t outcome;
    uint64_t fieldBytes;
    uint64_t descriptionBytes;
};

enum class Form : uint8_t { NoValue, Value, NewConstant, KnownConstant };

template <class T>
std::span<uint8_t> storageOf(T* values, size_t count)
{
    return {reinterpret_cast<uint8_t*>(values), count * sizeof(T)};
}

} // namespace

void Connection::send(const Message& message, Outcome outcome, const Channel::WhileWaiting& whileWaiting)
{
    Message descriptions;
    std::vector<ByteSpan> parts(3);
    for (const auto& [value, constant] : message.operands_) {
        if (!value || !constant) {
            descriptions.put(value ? Form::Value : Form::NoValue);
        } else {
            const bool known = std::exchange(sentConstants_[*constant], value).isSameAs(value);
            descriptions.put(known ? Form::KnownConstant : Form::NewConstant);
            descriptions.put(*constant);
            if (known) {
                continue;
            }
        }
        if (value) {
            descriptions.put(value.type());
            descriptions.put(value.shape());
            descriptions.put<int64_t>(std::ssize(value.bytes()));
            parts.push_back(value.bytes());
        }
    }
    Header header{kFirstSerial + sentCount_++, static_cast<uint64_t>(outcome), message.fields_.size(),
                  descriptions.fields_.size()};
    parts[0] = storageOf(&header, 1);
    parts[1] = asBytes(message.fields_);
    parts[2] = asBytes(descriptions.fields_);
    channel_->send(parts, whileWaiting);
}

std::pair<Message, Outcome> Connection::receive(const Channel::WhileWaiting& whileWaiting)
{
    Header header{};
    channel_->receive(storageOf(&header, 1), whileWaiting);
    require(header.serial == kFirstSerial + receivedCount_++, "something else was written to its socket");
    const auto withFields = [&](uint64_t bytes) {
        Message message;
        message.fields_.resize(bytes);
        channel_->receive(storageOf(message.fields_.data(), bytes), whileWaiting);
        return message;
    };
    Message message = withFields(header.fieldBytes);
    Message descriptions = withFields(header.descriptionBytes);
    while (descriptions.bytesTaken_ < header.descriptionBytes) {
        const auto form = descriptions.take<Form>();
        if (form == Form::NoValue || form == Form::Value) {
            message.put(form == Form::Value ? receiveTensor(descriptions, whileWaiting) : Tensor());
            continue;
        }
        Tensor& constant = receivedConstants_[descriptions.take<TensorId>()];
        if (form == Form::NewConstant) {
            constant = receiveTensor(descriptions, whileWaiting);
        }
        message.put(constant);
    }
    return {std::move(message), static_cast<Outcome>(header.outcome)};
}

Tensor Connection::receiveTensor(Message& descriptions, const Channel::WhileWaiting& whileWaiting)
{
    const auto type = descriptions.take<DataType>();
    auto shape = descriptions.take<Shape>();
    Tensor raw = Tensor::uninitialized(DataType::UInt8, {descriptions.take<int64_t>()});
    channel_->receive(raw.mutableBytes(), whileWaiting);
    return bitsOf(type) > 0 ? raw.reinterpreted(type, std::move(shape))
                            : Tensor::copyOf(type, std::move(shape), raw.bytes());
}

} // namespace tensorstep::foreign
