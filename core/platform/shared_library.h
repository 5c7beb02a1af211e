#pragma once

#include "core/base/path.h"

#include <string>

namespace tensorstep {

/// A handle to code that stays loaded for good, or to none with the loader's reason.
class SharedLibrary {
public:
    SharedLibrary() = default;

    /// Binds every symbol at once.
    static SharedLibrary load(const Path& path);
    /// The same, and libraries loaded later may use its symbols.
    static SharedLibrary loadForOthers(const Path& path);
    /// Binds a function when it is first called. A bare name is searched for.
    static SharedLibrary loadLazily(const Path& name);

    explicit operator bool() const { return handle_ != nullptr; }
    const std::string& failure() const { return failure_; }
    /// Null when the library has no such symbol.
    void* find(const char* symbol) const;

private:
    explicit SharedLibrary(void* handle);

    void* handle_ = nullptr;
    std::string failure_;
};

/// Whether a library that leaves this symbol undefined would find it in the program.
bool programProvides(const std::string& symbol);

} // namespace tensorstep
