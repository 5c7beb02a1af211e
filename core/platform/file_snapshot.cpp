#include "core/platform/file_snapshot.h"

#include "core/base/error.h"
#include "core/base/path.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

#include <cerrno>
#include <filesystem>

namespace tensorstep {

FileSnapshot::FileSnapshot(const Path& path)
{
    constexpr size_t kNameLength = 200;
    constexpr size_t kChunkBytes = size_t{1} << 30;
    const Descriptor source(::open(path.c_str(), O_RDONLY | O_CLOEXEC), "read it");
    const std::string name = path.filename().string().substr(0, kNameLength);
    descriptor_ = {::memfd_create(name.c_str(), MFD_CLOEXEC), "copy it"};
    while (const ssize_t copied = ::sendfile(descriptor_.number(), source.number(), nullptr, kChunkBytes)) {
        requireSystem(copied > 0 || errno == EINTR, "copy it");
    }
}

Path FileSnapshot::path() const
{
    // A debugger would take "self" for itself.
    return fmt::format("/proc/{}/fd/{}", std::filesystem::read_symlink("/proc/self").string(), descriptor_.number());
}

} // namespace tensorstep
