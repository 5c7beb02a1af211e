#include "core/platform/standard_streams.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/platform/file_snapshot.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

namespace tensorstep {
namespace {

constexpr int64_t kMaxPipedBytes = int64_t{1} << 30;

/// A blocking open would wait forever for a named pipe that nobody writes.
Descriptor openPipe(const Path& path)
{
    constexpr int kMillisecondsForWriter = 2000;
    Descriptor pipe(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK), "read it");
    pollfd waiting{.fd = pipe.number(), .events = POLLIN, .revents = 0};
    ::poll(&waiting, 1, kMillisecondsForWriter);
    requireSystem(::fcntl(pipe.number(), F_SETFL, 0) == 0, "read it");
    return pipe;
}

FileSnapshot drainPipe(int source)
{
    Descriptor copy(::memfd_create("piped", MFD_CLOEXEC), "copy it");
    std::vector<char> chunk(size_t{1} << 16);
    int64_t total = 0;
    while (const ssize_t count = ::read(source, chunk.data(), chunk.size())) {
        if (count < 0) {
            requireSystem(errno == EINTR, "read it");
            continue;
        }
        total += count;
        require(total <= kMaxPipedBytes, "the pipe gives more than {}", formatBytes(kMaxPipedBytes));
        requireSystem(::write(copy.number(), chunk.data(), count) == count, "copy it");
    }
    return FileSnapshot(std::move(copy));
}

} // namespace

Path rereadable(const Path& path)
{
    if (std::error_code ignored; !isStandardStream(path) && !std::filesystem::is_fifo(path, ignored)) {
        return path;
    }
    static std::mutex mutex;
    static std::map<Path, std::optional<FileSnapshot>> copies;
    const std::scoped_lock lock(mutex);
    const auto [entry, isNew] = copies.try_emplace(path);
    std::optional<FileSnapshot>& copy = entry->second;
    if (isNew) {
        copy = isStandardStream(path) ? drainPipe(STDIN_FILENO) : drainPipe(openPipe(path).number());
    }
    if (!copy) {
        // What is left in the pipe would pass for the whole.
        fail("the pipe could not be read to its end, or gives more than {}", formatBytes(kMaxPipedBytes));
    }
    return copy->path();
}

const Descriptor& reserveStandardOutput()
{
    static const Descriptor kReserved = [] {
        std::fflush(stdout);
        Descriptor reserved(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "write to standard output");
        requireSystem(::dup2(STDERR_FILENO, STDOUT_FILENO) >= 0, "write to standard error");
        return reserved;
    }();
    return kReserved;
}

} // namespace tensorstep
