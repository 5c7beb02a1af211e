#pragma once

// Reads a ZIP directory. libzip does not tell where an entry lies, which mapping a stored model in place needs.

#include "core/base/bytes.h"

#include <optional>
#include <string>
#include <vector>

namespace tensorstep {

struct ZipEntry {
    std::string name;
    /// Where its local header starts.
    int64_t headerOffset = 0;
    ByteSpan stored;
    int64_t size = 0;
    uint32_t checksum = 0;
    int method = 0;
    bool isEncrypted = false;

    /// Whether `stored` is the content itself.
    bool isPlain() const { return method == 0 && !isEncrypted; }
    /// A copy of the content. Fails when it is damaged, encrypted or too large.
    std::vector<uint8_t> extract() const;
    /// Enough of the content to tell its kind; empty when it cannot be read.
    std::vector<uint8_t> head() const;
};

struct ZipArchive {
    /// A stored number that counts bytes from the start of the file, or of the archive.
    struct Offset {
        int64_t position = 0;
        int width = 0;
    };

    std::vector<ZipEntry> entries;
    /// Where the first local header starts, and where the directory does.
    int64_t begin = 0;
    int64_t directory = 0;
    /// What has to grow when bytes are inserted before the archive; empty when offsets count from its own start.
    std::vector<Offset> fileOffsets;
};

/// The archive at the end of `file`, whatever precedes it; nothing when there is none. Fails when it is damaged.
std::optional<ZipArchive> findZip(ByteSpan file);

} // namespace tensorstep
