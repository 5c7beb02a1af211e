#pragma once

#include "core/base/path.h"
#include "core/foreign/host_process.h"
#include "core/plugin/build_traits.h"

#include <mutex>

namespace tensorstep::plugin {

/// A library of custom operators. Every process that it starts runs the code that the file held when this was made.
/// Thread-safe.
class Library {
public:
    /// Tries the library in a first process. Throws an Error that names the file, the cause and what it found.
    Library(Path path, foreign::Patience patience);

    const Path& path() const { return path_; }
    double timeoutSeconds() const { return timeoutSeconds_; }
    const BuildTraits& traits() const { return traits_; }
    /// "the plugin libmish.so"
    std::string subject() const { return "the plugin " + fileName(); }

    /// The `Register_<NAME>` function for an operator, or null. Case and punctuation do not count.
    const Symbol* factoryFor(std::string_view op) const;
    /// Any exported function, by its mangled, qualified or plain name. Fails when there is none.
    const Symbol& functionNamed(const std::string& name) const;
    /// "libmish.so exports Register_MISH"
    std::string describeFactories() const;
    bool hasFactories() const { return !factories_.empty(); }
    /// Fails when the factory gives no usable registration. One that crashes or hangs is left to fail its node.
    void check(const Symbol& factory);

    /// A process that has loaded the library and run no node.
    std::unique_ptr<foreign::HostProcess> takeProcess(foreign::Patience patience);

private:
    std::string fileName() const;
    std::string askFactory(const Symbol& factory);

    Path path_;
    double timeoutSeconds_;
    std::optional<FileSnapshot> snapshot_;
    SymbolTable symbols_;
    std::vector<Symbol> factories_;
    BuildTraits traits_;
    ChildLaunch launch_;

    std::mutex mutex_;
    std::unique_ptr<foreign::HostProcess> spare_;
    /// By factory; empty for one that works.
    std::map<std::string, std::string> refusals_;
};

} // namespace tensorstep::plugin
