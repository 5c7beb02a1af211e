#include "core/platform/command.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>

namespace tensorstep {
namespace {

/// Waits a moment for more, and keeps only the end.
void collectOutput(const Descriptor& pipe, std::string& output)
{
    constexpr size_t kKeptBytes = 16 << 10;
    constexpr size_t kPipeBytes = 64 << 10;
    constexpr int kPatienceMs = 10;
    if (pollfd wanted{.fd = pipe.number(), .events = POLLIN}; ::poll(&wanted, 1, kPatienceMs) <= 0) {
        return;
    }
    std::string piece(kPipeBytes, 0);
    output.append(piece, 0, std::max<ssize_t>(::read(pipe.number(), piece.data(), piece.size()), 0));
    output.erase(0, output.size() - std::min(output.size(), kKeptBytes));
}

} // namespace

CommandResult runCommand(const std::vector<std::string>& words, std::chrono::duration<double> limit,
                         const CancelFlag& cancel)
{
    constexpr const char* kAction = "open a pipe";
    std::array<int, 2> ends{};
    requireSystem(::pipe2(ends.data(), O_CLOEXEC) == 0, kAction);
    const Descriptor readEnd(ends[0], kAction);
    const Descriptor writeEnd(ends[1], kAction);
    const auto start = std::chrono::steady_clock::now();
    ChildProcess child({.program = words.at(0), .arguments = {words.begin() + 1, words.end()}, .output = &writeEnd});

    // Not until the pipe closes: a daemon that the program has started, as adb does, keeps it open.
    CommandResult result;
    while (!result.ending && result.duration < limit) {
        cancel.throwIfRequested();
        if (child.hasEnded()) {
            result.ending = child.end();
        }
        collectOutput(readEnd, result.output);
        result.duration = std::chrono::steady_clock::now() - start;
    }
    return result;
}

} // namespace tensorstep
