#include "core/platform/atomic_file.h"

#include "core/base/error.h"
#include "core/base/path.h"
#include "core/platform/standard_streams.h"
#include "core/platform/unfinished_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <mutex>
#include <set>

namespace tensorstep {
namespace {

namespace fs = std::filesystem;

constexpr size_t kBufferBytes = 1 << 16;

struct ProtectedPaths {
    std::mutex mutex;
    std::multiset<Path> paths;
};

ProtectedPaths& protectedPaths()
{
    // Never destroyed: a model held by a static may be released after it otherwise.
    static auto* instance = new ProtectedPaths;
    return *instance;
}

Path resolveLinks(const Path& path)
{
    std::error_code error;
    const Path resolved = fs::canonical(path, error);
    return error ? path : resolved;
}

} // namespace

AtomicFile::AtomicFile(Path path) : path_(std::move(path)), target_(resolveLinks(path_))
{
    WriteProtection::check(path_);
    struct stat existing{};
    const bool exists = ::stat(target_.c_str(), &existing) == 0;
    if (isStandardStream(path_)) {
        descriptor_ = ::fcntl(reserveStandardOutput().number(), F_DUPFD_CLOEXEC, 0);
    } else if (exists && !S_ISREG(existing.st_mode)) {
        descriptor_ = ::open(target_.c_str(), O_WRONLY | O_CLOEXEC);
    } else if (!exists || ::access(target_.c_str(), W_OK) == 0) {
        static std::atomic<int> serial = 0;
        temporary_ = std::make_unique<UnfinishedFile>(target_.parent_path() /
                                                      fmt::format(".tensorstep-{}-{}", ::getpid(), serial++));
        descriptor_ = ::open(temporary_->path().c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (exists && descriptor_ >= 0) {
            ::fchmod(descriptor_, existing.st_mode & 0777);
        }
    }
    if (descriptor_ < 0) {
        failWithErrno();
    }
}

AtomicFile::~AtomicFile()
{
    if (descriptor_ >= 0) {
        ::close(descriptor_);
    }
}

void AtomicFile::write(ByteSpan bytes)
{
    if (pending_.size() + bytes.size() > kBufferBytes) {
        flush();
    }
    if (bytes.size() > kBufferBytes) {
        writeThrough(bytes);
    } else {
        pending_ += asText(bytes);
    }
}

void AtomicFile::commit()
{
    flush();
    if (!temporary_) {
        return;
    }
    if (::fsync(descriptor_) != 0 || ::rename(temporary_->path().c_str(), target_.c_str()) != 0) {
        failWithErrno();
    }
    temporary_.reset();
}

void AtomicFile::flush()
{
    writeThrough(asBytes(pending_));
    pending_.clear();
}

void AtomicFile::writeThrough(ByteSpan bytes)
{
    while (!bytes.empty()) {
        const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
        if (written >= 0) {
            bytes = bytes.subspan(written);
        } else if (errno != EINTR) {
            failWithErrno();
        }
    }
}

void AtomicFile::failWithErrno() const
{
    fail("cannot write {}: {}", isStandardStream(path_) ? "to standard output" : path_.string(),
         std::generic_category().message(errno));
}

void writeFileAtomically(const Path& path, std::string_view contents)
{
    AtomicFile file(path);
    file.write(contents);
    file.commit();
}

WriteProtection::WriteProtection(Path path) : path_(std::move(path))
{
    const std::scoped_lock lock(protectedPaths().mutex);
    protectedPaths().paths.insert(path_);
}

WriteProtection::~WriteProtection()
{
    const std::scoped_lock lock(protectedPaths().mutex);
    protectedPaths().paths.erase(protectedPaths().paths.find(path_));
}

void WriteProtection::check(const Path& path)
{
    const std::scoped_lock lock(protectedPaths().mutex);
    for (const Path& model : protectedPaths().paths) {
        std::error_code missing;
        require(!fs::equivalent(model, path, missing), "cannot write {}: it is the opened model", path);
    }
}

} // namespace tensorstep
