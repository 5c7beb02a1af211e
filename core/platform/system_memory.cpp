#include "core/platform/system_memory.h"

#include <unistd.h>

#include <cstdlib>

namespace tensorstep {

int64_t physicalMemoryBytes()
{
    return ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE);
}

void* allocateAligned(size_t alignment, int64_t bytes)
{
    void* block = nullptr;
    return ::posix_memalign(&block, alignment, static_cast<size_t>(bytes)) == 0 ? block : nullptr;
}

} // namespace tensorstep
