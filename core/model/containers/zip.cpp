#include "core/model/containers/zip.h"

#include "core/base/text.h"
#include "core/model/containers/inflate.h"
#include "core/model/flat/table.h"

#include <algorithm>
#include <utility>

namespace tensorstep {
namespace {

using flat::load;

constexpr uint32_t kLocalHeader = 0x04034b50;
constexpr uint32_t kDirectoryEntry = 0x02014b50;
constexpr uint32_t kEnd = 0x06054b50;
constexpr uint32_t kEnd64 = 0x06064b50;
constexpr uint32_t kEnd64Locator = 0x07064b50;
constexpr int64_t kLocalHeaderBytes = 30;
constexpr int64_t kDirectoryEntryBytes = 46;
constexpr int64_t kEndBytes = 22;
constexpr int64_t kEnd64Bytes = 56;
constexpr int64_t kLocatorBytes = 20;
constexpr int64_t kMaxCommentBytes = 0xffff;
/// Stands for a value that is in the 64-bit records.
constexpr uint32_t kElsewhere = 0xffffffff;
constexpr int kDeflate = 8;
constexpr size_t kMaxZipEntries = 65'536;

class DirectoryReader {
public:
    explicit DirectoryReader(ByteSpan file) : file_(file) {}

    ZipArchive read(int64_t end)
    {
        ZipArchive::Offset size{end + 12, 4};
        ZipArchive::Offset start{end + 16, 4};
        const int64_t end64 = end - kLocatorBytes - kEnd64Bytes;
        if (end64 >= 0 && load<uint32_t>(file_, end64) == kEnd64 &&
            load<uint32_t>(file_, end - kLocatorBytes) == kEnd64Locator) {
            archive_.fileOffsets.push_back({end - kLocatorBytes + 8, 8});
            if (valueOf(start) != kElsewhere) {
                archive_.fileOffsets.push_back(start);
            }
            end = end64;
            size = {end + 40, 8};
            start = {end + 48, 8};
        }
        archive_.fileOffsets.push_back(start);
        archive_.begin = archive_.directory = end - valueOf(size);
        origin_ = archive_.directory - valueOf(start);
        require(origin_ >= 0, "its ZIP directory is damaged");
        for (int64_t at = archive_.directory; at < end;) {
            require(archive_.entries.size() < kMaxZipEntries, "its ZIP directory has over {} entries", kMaxZipEntries);
            at = readEntry(at);
        }
        if (origin_ != 0) {
            archive_.fileOffsets.clear();
        }
        return std::move(archive_);
    }

private:
    int64_t valueOf(ZipArchive::Offset field) const
    {
        const int64_t value = flat::loadInteger(file_, field.position, field.width, false);
        require(value >= 0 && value < int64_t{1} << 60, "its ZIP directory is damaged");
        return value;
    }

    int64_t shortAt(int64_t position) const { return load<uint16_t>(file_, position); }

    /// Where the values of the ZIP64 extra field start; 0 when there is none.
    int64_t findWideValues(int64_t extra, int64_t end) const
    {
        for (; extra + 4 <= end; extra += 4 + shortAt(extra + 2)) {
            if (shortAt(extra) == 1) {
                return extra + 4;
            }
        }
        return 0;
    }

    /// Returns where the next entry starts.
    int64_t readEntry(int64_t at)
    {
        require(load<uint32_t>(file_, at) == kDirectoryEntry, "its ZIP directory is damaged");
        const int64_t extra = at + kDirectoryEntryBytes + shortAt(at + 28);
        const int64_t comment = extra + shortAt(at + 30);
        int64_t wide = findWideValues(extra, comment);
        const auto locate = [&](int64_t position) {
            const bool isWide = wide != 0 && load<uint32_t>(file_, position) == kElsewhere;
            return isWide ? ZipArchive::Offset{std::exchange(wide, wide + 8), 8} : ZipArchive::Offset{position, 4};
        };
        ZipEntry entry{.name = std::string(asText(flat::slice(file_, at + kDirectoryEntryBytes, shortAt(at + 28)))),
                       .size = valueOf(locate(at + 24)),
                       .checksum = load<uint32_t>(file_, at + 16),
                       .method = static_cast<int>(shortAt(at + 10)),
                       .isEncrypted = (shortAt(at + 8) & 1) != 0};
        const int64_t storedSize = valueOf(locate(at + 20));
        archive_.fileOffsets.push_back(locate(at + 42));
        const int64_t header = entry.headerOffset = origin_ + valueOf(archive_.fileOffsets.back());
        require(load<uint32_t>(file_, header) == kLocalHeader, "its ZIP entry {} is damaged", quotedName(entry.name));
        entry.stored =
            flat::slice(file_, header + kLocalHeaderBytes + shortAt(header + 26) + shortAt(header + 28), storedSize);
        archive_.begin = std::min(archive_.begin, header);
        archive_.entries.push_back(std::move(entry));
        return comment + shortAt(at + 32);
    }

    ByteSpan file_;
    ZipArchive archive_;
    /// What the archive's offsets count from.
    int64_t origin_ = 0;
};

} // namespace

std::vector<uint8_t> ZipEntry::extract() const
{
    require(!isEncrypted, "it is encrypted");
    require(method == 0 || method == kDeflate, "it uses ZIP compression method {}; unpack it first", method);
    require(std::ssize(stored) <= kMaxInflatedBytes, "it is over the limit of {}", formatBytes(kMaxInflatedBytes));
    std::vector<uint8_t> content = method == 0 ? std::vector(stored.begin(), stored.end()) : inflateRaw(stored, size);
    require(crc32Of(content) == checksum, "its checksum is wrong");
    return content;
}

std::vector<uint8_t> ZipEntry::head() const
{
    constexpr size_t kCount = 8;
    if (isPlain()) {
        return {stored.begin(), stored.begin() + static_cast<int>(std::min(kCount, stored.size()))};
    }
    return method == kDeflate && !isEncrypted ? inflateHead(stored, kCount) : std::vector<uint8_t>();
}

std::optional<ZipArchive> findZip(ByteSpan file)
{
    const int64_t last = std::ssize(file) - kEndBytes;
    for (int64_t end = last; end >= std::max<int64_t>(0, last - kMaxCommentBytes); --end) {
        if (loadUnaligned<uint32_t>(&file[end]) == kEnd && load<uint16_t>(file, end + 20) == last - end) {
            try {
                return DirectoryReader(file).read(end);
            } catch (const flat::PastTheEnd&) {
                fail("its ZIP directory refers to bytes past the end");
            }
        }
    }
    return std::nullopt;
}

} // namespace tensorstep
