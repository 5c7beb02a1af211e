#pragma once

#include "core/platform/shared_library.h"
#include "core/platform/symbols.h"

#include <tensorstep/plugin.h>

#include <string>
#include <vector>

namespace tensorstep::plugin {

/// A loaded library of custom operators. Every instance runs the code that the file held when it was made.
class Library {
public:
    /// Runs the library's initializers. Throws an Error that names the file, the cause and what it found.
    explicit Library(std::string path);

    const std::string& path() const { return path_; }
    /// The `Register_<NAME>` function for an operator, or null. Case and punctuation do not count.
    const Symbol* factoryFor(std::string_view op) const;
    /// Any exported function, by its mangled, qualified or plain name. Fails when there is none.
    const Symbol& functionNamed(const std::string& name) const;
    /// "libmish.so exports Register_MISH"
    std::string describeFactories() const;
    bool hasFactories() const { return !factories_.empty(); }

    /// Calls the factory. Only the four entry points are filled in. Fails when it gives no `invoke`.
    TfLiteRegistration registration(const Symbol& factory) const;

private:
    void load();
    [[noreturn]] void failToLoad(const std::string& loaderMessage) const;

    std::string path_;
    SymbolTable symbols_;
    std::vector<Symbol> factories_;
    SharedLibrary original_;
    SharedLibrary handle_;
};

} // namespace tensorstep::plugin
