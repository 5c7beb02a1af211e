#pragma once

#include "core/base/bytes.h"
#include "core/platform/descriptor.h"

#include <exception>
#include <functional>
#include <vector>

namespace tensorstep {

/// The other end of a Channel is gone.
class Disconnected : public std::exception {
public:
    const char* what() const noexcept override { return "disconnected"; }
};

/// One end of a stream of bytes between two processes. Used by one thread at a time.
class Channel {
public:
    /// Called about 50 times a second while the other end keeps this one waiting. It gives up by throwing.
    using WhileWaiting = std::function<void()>;

    Channel() = default;
    explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}
    /// Returns this process's end, and the socket for the other. Only the first ever calls its WhileWaiting.
    static std::pair<Channel, Descriptor> open();

    /// These throw Disconnected.
    void send(std::span<const ByteSpan> parts, const WhileWaiting& whileWaiting);
    void receive(std::span<uint8_t> into, const WhileWaiting& whileWaiting);
    /// The other end's next `receive` throws.
    void finishSending();

private:
    size_t receiveSome(std::span<uint8_t> into, const WhileWaiting& whileWaiting);

    Descriptor socket_;
    /// Read ahead, so that a small message costs one system call.
    std::vector<uint8_t> buffer_;
    ByteSpan unread_;
};

} // namespace tensorstep
