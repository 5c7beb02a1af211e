#pragma once

#include "core/base/bytes.h"
#include "core/base/path.h"

#include <string>
#include <vector>

namespace tensorstep {

struct Symbol {
    /// As the linker knows it.
    std::string name;
    /// With namespaces and parameters, if it is mangled.
    std::string readable;
    /// As inline functions are.
    bool isWeak = false;

    /// Without parameters: "tflite::ops::custom::Register_MISH".
    std::string qualifiedName() const { return readable.substr(0, readable.find('(')); }
    /// "Register_MISH"
    std::string unqualifiedName() const;
};

struct SymbolTable {
    std::vector<Symbol> exportedFunctions;
    /// Without weak ones.
    std::vector<Symbol> undefined;
    /// Where the library says that its dependencies are: folders with colons between them.
    std::string runPath;

    /// The folders of `runPath` that are relative to the library's own, which is `origin`.
    std::vector<Path> foldersRelativeTo(const Path& origin) const;
};

/// The dynamic symbols of a shared library, which the loader has no way to list. Fails unless it is 64-bit ELF.
SymbolTable readSymbols(ByteSpan file);

} // namespace tensorstep
