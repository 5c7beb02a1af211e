#include "core/platform/mapped_file.h"

#include "core/base/error.h"
#include "core/base/path.h"
#include "core/platform/standard_streams.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <filesystem>
#include <memory>
#include <mutex>

namespace tensorstep {
namespace {

constexpr int kMaxMappings = 1024;

/// Lock-free, for the signal handler. Unused while `end` is 0.
struct Guard {
    std::atomic<uintptr_t> begin;
    std::atomic<uintptr_t> end;
};

std::array<Guard, kMaxMappings> guards;
std::mutex guardsMutex;
struct sigaction previousAction;
uintptr_t pageSize = 1;

/// The end of the mapping that holds `address`, or 0.
uintptr_t endOfMapping(const void* address)
{
    const auto at = reinterpret_cast<uintptr_t>(address);
    for (const Guard& guard : guards) {
        if (const uintptr_t end = guard.end; at < end && at >= guard.begin) {
            return end;
        }
    }
    return 0;
}

char* pageOf(const void* address)
{
    return static_cast<char*>(const_cast<void*>(address)) - reinterpret_cast<uintptr_t>(address) % pageSize;
}

void onBusError(int signal, siginfo_t* info, void* /*context*/)
{
    if (const uintptr_t end = endOfMapping(info->si_addr)) {
        char* page = pageOf(info->si_addr);
        const size_t size = end - reinterpret_cast<uintptr_t>(page);
        if (::mmap(page, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED) {
            return;
        }
    }
    ::sigaction(signal, &previousAction, nullptr);
    ::raise(signal);
}

/// Returns -1 when there is no room.
int addGuard(ByteSpan bytes)
{
    const std::scoped_lock lock(guardsMutex);
    // Checked each time, since test frameworks and libraries install handlers of their own.
    struct sigaction action{};
    ::sigaction(SIGBUS, nullptr, &action);
    if (action.sa_sigaction != onBusError) {
        pageSize = static_cast<uintptr_t>(::sysconf(_SC_PAGESIZE));
        previousAction = action;
        action.sa_sigaction = onBusError;
        action.sa_flags = SA_SIGINFO;
        ::sigaction(SIGBUS, &action, nullptr);
    }
    for (int i = 0; i < kMaxMappings; ++i) {
        if (guards[i].end == 0) {
            guards[i].begin = reinterpret_cast<uintptr_t>(bytes.data());
            guards[i].end = guards[i].begin + bytes.size();
            return i;
        }
    }
    return -1;
}

std::array<int64_t, 5> stampOf(const struct stat& status)
{
    return {static_cast<int64_t>(status.st_dev), static_cast<int64_t>(status.st_ino), status.st_size,
            status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

void requireSuccess(bool succeeded)
{
    if (!succeeded) {
        fail("it cannot be read: {}", std::generic_category().message(errno));
    }
}

} // namespace

MappedFile::MappedFile(const Path& path) : path_(rereadable(path))
{
    // Without O_NONBLOCK, opening some devices would wait forever.
    int descriptor = ::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    requireSuccess(descriptor >= 0);
    const std::unique_ptr<int, void (*)(int*)> closer(&descriptor, [](int* open) { ::close(*open); });
    struct stat status{};
    requireSuccess(::fstat(descriptor, &status) == 0);
    require(!S_ISDIR(status.st_mode), "it is a directory");
    require(S_ISREG(status.st_mode), "it is a device, not a file");
    path_ = std::filesystem::absolute(path_);
    stamp_ = stampOf(status);
    if (status.st_size > 0) {
        map(descriptor, static_cast<size_t>(status.st_size));
    }
}

MappedFile::~MappedFile()
{
    if (guard_ >= 0) {
        guards[guard_].end = 0;
        ::munmap(pageOf(bytes_.data()), bytes_.size());
    }
}

void MappedFile::map(int descriptor, size_t size)
{
    void* address = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    requireSuccess(address != MAP_FAILED);
    bytes_ = {static_cast<const uint8_t*>(address), size};
    guard_ = addGuard(bytes_);
    if (guard_ < 0) {
        ::munmap(address, size);
        fail("more than {} files are open at once", kMaxMappings);
    }
}

bool MappedFile::hasChanged() const
{
    struct stat status{};
    return ::stat(path_.c_str(), &status) != 0 || stampOf(status) != stamp_;
}

void releaseMappedPages(ByteSpan bytes)
{
    if (!bytes.empty() && endOfMapping(bytes.data()) != 0) {
        char* first = pageOf(bytes.data());
        ::madvise(first, pageOf(bytes.data() + bytes.size()) - first, MADV_DONTNEED);
    }
}

} // namespace tensorstep
