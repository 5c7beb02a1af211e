#include "core/plugin/library.h"

#include "core/base/error.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/platform/mapped_file.h"
#include "core/plugin/protocol.h"
#include "core/runtime/registration.h"

#include <algorithm>
#include <filesystem>

namespace tensorstep::plugin {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFactoryPrefix = "register";

/// In lower case; with `keepPunctuation` off, only letters and digits.
std::string folded(std::string_view name, bool keepPunctuation)
{
    std::string text;
    for (const char c : name) {
        if (keepPunctuation || std::isalnum(static_cast<unsigned char>(c)) != 0) {
            text += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
        }
    }
    return text;
}

bool isFactory(const Symbol& symbol)
{
    const bool takesNothing = symbol.readable == symbol.name || symbol.readable.ends_with("()");
    return takesNothing && folded(symbol.unqualifiedName(), true).starts_with(kFactoryPrefix);
}

} // namespace

Library::Library(Path path, foreign::Patience patience) : path_(std::move(path)), timeoutSeconds_(patience.seconds)
{
    try {
        std::error_code error;
        const Path file = fs::absolute(path_, error);
        require(fs::is_regular_file(file, error), "there is no such file");
        snapshot_.emplace(file);
        symbols_ = readSymbols(MappedFile(snapshot_->path()).bytes());
        std::ranges::sort(symbols_.exportedFunctions, {}, &Symbol::readable);
        std::ranges::copy_if(symbols_.exportedFunctions, std::back_inserter(factories_), isFactory);
        traits_ = BuildTraits::of(symbols_);
        // The snapshot lies in no folder, so the loader is told where the original's neighbours are.
        launch_ = {.arguments = {"plugin", path_.string()},
                   .libraryFolders = symbols_.foldersRelativeTo(file.parent_path()),
                   .file = &*snapshot_};
        spare_ = takeProcess(patience);
    } catch (const Unsupported& error) {
        fail("cannot load the plugin {}: {}; {}", printable(path_.string()), error.what(), describeFactories());
    } catch (const Error& error) {
        fail("cannot load the plugin {}: {}", printable(path_.string()), error.what());
    }
}

std::unique_ptr<foreign::HostProcess> Library::takeProcess(foreign::Patience patience)
{
    if (const std::scoped_lock lock(mutex_); spare_) {
        return std::move(spare_);
    }
    auto process = std::make_unique<foreign::HostProcess>(subject(), launch_);
    process->call(foreign::Message::of(Request::Load), "its initializers", patience.forLoading(1));
    return process;
}

void Library::check(const Symbol& factory)
{
    std::unique_lock lock(mutex_);
    if (!refusals_.contains(factory.name)) {
        lock.unlock();
        std::string refusal = askFactory(factory);
        lock.lock();
        refusals_[factory.name] = std::move(refusal);
    }
    require(refusals_[factory.name].empty(), "{}", refusals_[factory.name]);
}

std::string Library::askFactory(const Symbol& factory)
{
    // Short, because nothing can cancel resolving.
    constexpr double kSeconds = 2;
    const foreign::Patience patience{timeoutSeconds_ > 0 ? std::min(timeoutSeconds_, kSeconds) : kSeconds};
    std::unique_ptr<foreign::HostProcess> process;
    std::string refusal;
    try {
        process = takeProcess(patience);
        process->call(foreign::Message::of(Request::CheckFactory, factory.name, factory.qualifiedName()), "a factory",
                      patience);
    } catch (const Unsupported& error) {
        refusal = error.what();
    } catch (const Error&) {
        return {};
    }
    const std::scoped_lock lock(mutex_);
    std::swap(spare_, process);
    return refusal;
}

std::string Library::fileName() const
{
    return printable(path_.filename().string());
}

const Symbol* Library::factoryFor(std::string_view op) const
{
    for (const bool exact : {true, false}) {
        const std::string wanted = folded(fmt::format("{}_{}", kFactoryPrefix, op), exact);
        for (const Symbol& factory : factories_) {
            if (folded(factory.unqualifiedName(), exact) == wanted && wanted != kFactoryPrefix) {
                return &factory;
            }
        }
    }
    return nullptr;
}

const Symbol& Library::functionNamed(const std::string& name) const
{
    for (const Symbol& symbol : symbols_.exportedFunctions) {
        if (symbol.name == name || symbol.readable == name || symbol.qualifiedName() == name ||
            symbol.unqualifiedName() == name) {
            return symbol;
        }
    }
    fail("the plugin has no function {}: {}", quotedName(name), describeFactories());
}

std::string Library::describeFactories() const
{
    if (hasFactories()) {
        return fmt::format("{} exports {}", fileName(), listOf(factories_));
    }
    return fmt::format("{} exports no Register_<NAME> function{}{}", fileName(),
                       symbols_.exportedFunctions.empty() ? "" : ", only ", listOf(symbols_.exportedFunctions));
}

} // namespace tensorstep::plugin
