#pragma once

#include "core/foreign/message.h"
#include "core/platform/channel.h"

#include <map>

namespace tensorstep::foreign {

/// What follows is what the request asked for, or else the failure's text.
enum class Outcome : uint8_t { Done, Failed, Unsupported };

/// Messages over a Channel, on either side. After any exception it is of no further use.
class Connection {
public:
    explicit Connection(Channel& channel) : channel_(&channel) {}

    void send(const Message& message, Outcome outcome = Outcome::Done, const Channel::WhileWaiting& whileWaiting = {});
    std::pair<Message, Outcome> receive(const Channel::WhileWaiting& whileWaiting = {});

private:
    Tensor receiveTensor(Message& descriptions, const Channel::WhileWaiting& whileWaiting);

    Channel* channel_;
    uint64_t sentCount_ = 0;
    uint64_t receivedCount_ = 0;
    std::map<TensorId, Tensor> sentConstants_;
    std::map<TensorId, Tensor> receivedConstants_;
};

} // namespace tensorstep::foreign
