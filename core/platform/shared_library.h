#pragma once

#include <filesystem>
#include <memory>
#include <string>

namespace tensorstep {

/// A handle to loaded code, or to none with the loader's reason. Copies share the library.
class SharedLibrary {
public:
    SharedLibrary() = default;

    /// Binds every symbol at once. The last handle unloads it.
    static SharedLibrary load(const std::filesystem::path& path);
    /// The same from a private copy of the file: the loader reuses a file that is still loaded, and a linker that
    /// rewrites a loaded file crashes its process.
    static SharedLibrary loadCopy(const std::filesystem::path& path);
    /// With its own copy of each dependency, the C++ runtime included, and for good. A bare name is searched for.
    static SharedLibrary loadIsolated(const std::string& name);

    explicit operator bool() const { return handle_ != nullptr; }
    const std::string& failure() const { return failure_; }
    /// Null when the library has no such symbol.
    void* find(const char* symbol) const;

private:
    SharedLibrary(void* handle, bool unloads);

    std::shared_ptr<void> handle_;
    std::string failure_;
};

/// Whether a library that leaves this symbol undefined would find it in the program.
bool programProvides(const std::string& symbol);

} // namespace tensorstep
