#pragma once

#include "core/base/path.h"
#include "core/platform/atomic_file.h"
#include "core/platform/mapped_file.h"

#include <map>
#include <memory>

namespace tensorstep {

/// A mapped file that this program will not replace.
struct ProtectedFile {
    explicit ProtectedFile(const Path& path) : file(path), protection(path) {}

    MappedFile file;
    WriteProtection protection;
};

/// The files that a model names for its weights. A model is untrusted, so it may name only those in or below its
/// folder.
class ExternalWeightFiles {
public:
    /// `modelPath` is empty for a model that is not from a file.
    ExternalWeightFiles(Path modelPath, bool allowOutside)
        : modelPath_(std::move(modelPath)), allowOutside_(allowOutside)
    {}

    /// Valid while this lives. Throws an Error that says why there are none.
    ByteSpan bytesOf(const std::string& name);
    bool hasChanged() const;

private:
    struct Outcome {
        std::unique_ptr<ProtectedFile> opened;
        std::string problem;
    };

    Path resolve(const std::string& name) const;

    Path modelPath_;
    bool allowOutside_;
    std::map<std::string, Outcome> files_;
};

} // namespace tensorstep
