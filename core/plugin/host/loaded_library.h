#pragma once

#include "core/platform/file_snapshot.h"
#include "core/platform/shared_library.h"
#include "core/plugin/build_traits.h"
#include "core/plugin/host/abi.h"

namespace tensorstep::plugin {

/// The plugin of this process. Both functions throw Unsupported for a binary that cannot be hosted.
class LoadedLibrary {
public:
    /// Runs the library's initializers. `name` stands for the snapshot in messages.
    LoadedLibrary(FileSnapshot file, const std::string& name);

    const BuildTraits& traits() const { return traits_; }
    /// Calls the factory.
    MicroRegistration registration(const std::string& symbol, const std::string& readableName) const;

private:
    FileSnapshot file_;
    BuildTraits traits_;
    SharedLibrary handle_;
};

} // namespace tensorstep::plugin
