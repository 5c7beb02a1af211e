#include "core/platform/system_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

namespace tensorstep {
namespace {

/// The heap would keep such blocks once they are freed, and seldom fits an aligned one into the gap of another.
constexpr int64_t kLeastMappedBytes = int64_t{1} << 20;

} // namespace

int64_t physicalMemoryBytes()
{
    return ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE);
}

void* allocateAligned(size_t alignment, int64_t bytes)
{
    void* block = nullptr;
    if (bytes < kLeastMappedBytes) {
        return ::posix_memalign(&block, alignment, static_cast<size_t>(bytes)) == 0 ? block : nullptr;
    }
    block = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED) {
        return nullptr;
    }
    // Touching small pages for the first time takes longer than most kernels do.
    ::madvise(block, bytes, MADV_HUGEPAGE);
    return block;
}

void freeAligned(void* block, int64_t bytes)
{
    if (bytes < kLeastMappedBytes) {
        std::free(block);
    } else {
        ::munmap(block, bytes);
    }
}

} // namespace tensorstep
