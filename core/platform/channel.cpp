#include "core/platform/channel.h"

#include <sys/socket.h>
#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>

namespace tensorstep {
namespace {

constexpr size_t kReadAheadBytes = 16 << 10;

/// The bytes that a call moved: none if it only ran out of time.
size_t transferred(ssize_t result, const Channel::WhileWaiting& whileWaiting)
{
    if (result > 0) {
        return result;
    }
    if (result == 0 || (errno != EAGAIN && errno != EINTR)) {
        throw Disconnected();
    }
    if (whileWaiting) {
        whileWaiting();
    }
    return 0;
}

} // namespace

std::pair<Channel, Descriptor> Channel::open()
{
    constexpr const char* kAction = "open a socket";
    std::array<int, 2> ends{};
    requireSystem(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0, kAction);
    Descriptor ours(ends[0], kAction);
    Descriptor theirs(ends[1], kAction);
    const timeval patience{.tv_usec = 20'000};
    for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) {
        requireSystem(::setsockopt(ours.number(), SOL_SOCKET, option, &patience, sizeof patience) == 0, kAction);
    }
    return {Channel(std::move(ours)), std::move(theirs)};
}

void Channel::send(std::span<const ByteSpan> parts, const WhileWaiting& whileWaiting)
{
    std::vector<iovec> pieces;
    for (const ByteSpan part : parts) {
        if (!part.empty()) {
            pieces.push_back({const_cast<uint8_t*>(part.data()), part.size()});
        }
    }
    for (std::span<iovec> rest = pieces; !rest.empty();) {
        const msghdr message{.msg_iov = rest.data(), .msg_iovlen = std::min<size_t>(rest.size(), IOV_MAX)};
        size_t sent = transferred(::sendmsg(socket_.number(), &message, MSG_NOSIGNAL), whileWaiting);
        for (; !rest.empty() && sent >= rest[0].iov_len; rest = rest.subspan(1)) {
            sent -= rest[0].iov_len;
        }
        if (sent > 0) {
            rest[0] = {static_cast<uint8_t*>(rest[0].iov_base) + sent, rest[0].iov_len - sent};
        }
    }
}

void Channel::receive(std::span<uint8_t> into, const WhileWaiting& whileWaiting)
{
    buffer_.resize(kReadAheadBytes);
    while (!into.empty()) {
        if (!unread_.empty()) {
            const size_t count = std::min(into.size(), unread_.size());
            std::memcpy(into.data(), unread_.data(), count);
            into = into.subspan(count);
            unread_ = unread_.subspan(count);
        } else if (into.size() >= kReadAheadBytes) {
            into = into.subspan(receiveSome(into, whileWaiting));
        } else {
            unread_ = std::span(buffer_).first(receiveSome(buffer_, whileWaiting));
        }
    }
}

size_t Channel::receiveSome(std::span<uint8_t> into, const WhileWaiting& whileWaiting)
{
    return transferred(::recv(socket_.number(), into.data(), into.size(), 0), whileWaiting);
}

void Channel::finishSending()
{
    ::shutdown(socket_.number(), SHUT_WR);
}

} // namespace tensorstep
