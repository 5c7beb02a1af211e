#pragma once

#include "core/base/path.h"
#include "core/platform/descriptor.h"

namespace tensorstep {

/// What a file held at one moment, as a file without a name, which vanishes with the last process that has it open.
class FileSnapshot {
public:
    /// Errors give the cause and leave naming the file to the caller.
    explicit FileSnapshot(const Path& path);
    explicit FileSnapshot(Descriptor inherited) : descriptor_(std::move(inherited)) {}

    const Descriptor& descriptor() const { return descriptor_; }
    /// Valid while this lives, and for a debugger as well as for this process.
    Path path() const;

private:
    Descriptor descriptor_;
};

} // namespace tensorstep
