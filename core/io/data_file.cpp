#include "core/io/data_file.h"

#include "core/base/limits.h"
#include "core/base/path.h"
#include "core/platform/standard_streams.h"

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <map>
#include <memory>

namespace tensorstep {
namespace {

/// A device such as /dev/zero never ends.
constexpr int64_t kStreamBytes = int64_t{512} << 20;

/// Runs of digits get one width, so that frame_10 follows frame_9.
std::string sortKeyOf(const std::string& name)
{
    constexpr size_t kWidth = 20;
    std::string key;
    for (size_t at = 0; at < name.size();) {
        const size_t digits = std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
        key.append(digits > 0 ? kWidth - std::min(digits, kWidth) : 0, '0')
            .append(name, at, std::max<size_t>(digits, 1));
        at += std::max<size_t>(digits, 1);
    }
    return key;
}

} // namespace

std::vector<Path> listDataFiles(const Path& folder)
{
    std::error_code error;
    std::multimap<std::string, Path> byKey;
    for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
        std::error_code unreadable;
        const std::string name = entry->path().filename().string();
        if (entry->is_regular_file(unreadable) && !name.starts_with('.') && name != "Thumbs.db" &&
            name != "desktop.ini") {
            byKey.emplace(sortKeyOf(name) + '/' + name, entry->path());
        }
    }
    require(!error, "{}: the folder cannot be read: {}", folder, error.message());
    require(!byKey.empty(), "{}: the folder holds no files", folder);
    std::vector<Path> files;
    for (auto& [key, path] : byKey) {
        files.push_back(std::move(path));
    }
    return files;
}

std::string readDataFileHead(const Path& path, int64_t headBytes)
{
    const Path source = rereadable(path);
    const auto close = [](std::FILE* open) { std::fclose(open); };
    const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(source.string().c_str(), "rb"));
    if (!file) {
        fail("{}", std::generic_category().message(errno));
    }
    std::string contents;
    std::error_code noSize;
    if (const auto size = static_cast<int64_t>(std::filesystem::file_size(source, noSize)); !noSize) {
        contents.reserve(std::min(size, headBytes));
    }
    std::string chunk(size_t{1} << 16, '\0');
    while (std::ssize(contents) < headBytes && std::feof(file.get()) == 0) {
        const int64_t wanted = std::min<int64_t>(std::ssize(chunk), headBytes - std::ssize(contents));
        const size_t got = std::fread(chunk.data(), 1, wanted, file.get());
        if (std::ferror(file.get()) != 0) {
            fail("{}", std::generic_category().message(errno));
        }
        contents.append(chunk, 0, got);
    }
    return contents;
}

std::string readDataFile(const Path& path)
{
    std::error_code noSize;
    const auto size = static_cast<int64_t>(std::filesystem::file_size(rereadable(path), noSize));
    const int64_t limit = noSize ? kStreamBytes : limits::kTensorBytes;
    require(noSize || size <= limit, "its {} are over the limit of {}", formatBytes(size), formatBytes(limit));
    std::string contents = readDataFileHead(path, limit + 1);
    require(std::ssize(contents) <= limit, "it is longer than the limit of {}", formatBytes(limit));
    return contents;
}

} // namespace tensorstep
