#include "core/plugin/library.h"

#include "core/base/error.h"
#include "core/base/list_text.h"
#include "core/base/text.h"
#include "core/platform/mapped_file.h"

#include <algorithm>
#include <array>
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

std::string listOf(const std::vector<Symbol>& symbols)
{
    constexpr size_t kShown = 20;
    std::string text =
        listText(atMost(kShown, symbols), [](const Symbol& symbol) { return printable(symbol.qualifiedName()); });
    return symbols.size() > kShown ? fmt::format("{} and {} more", text, symbols.size() - kShown) : text;
}

} // namespace

Library::Library(std::string path) : path_(std::move(path))
{
    try {
        load();
    } catch (const Error& error) {
        fail("cannot load the plugin {}: {}", printable(path_), error.what());
    }
}

void Library::load()
{
    require(fs::is_regular_file(path_), "there is no such file");
    symbols_ = readSymbols(MappedFile(path_).bytes());
    std::ranges::sort(symbols_.exportedFunctions, {}, &Symbol::readable);
    std::ranges::copy_if(symbols_.exportedFunctions, std::back_inserter(factories_), isFactory);
    handle_ = SharedLibrary::loadCopy(path_);
    if (handle_) {
        return;
    }
    // Only the original finds dependencies that lie beside it. Once they are loaded, the copy finds them too.
    original_ = SharedLibrary::load(path_);
    if (!original_) {
        failToLoad(original_.failure());
    }
    handle_ = SharedLibrary::loadCopy(path_);
    handle_ = handle_ ? handle_ : original_;
}

void Library::failToLoad(const std::string& loaderMessage) const
{
    // The loader names only the first. Others may come from the library's dependencies, unless they are TFLite's.
    std::vector<Symbol> missing;
    std::ranges::copy_if(symbols_.undefined, std::back_inserter(missing), [&](const Symbol& symbol) {
        return loaderMessage.ends_with("undefined symbol: " + symbol.name) ||
               (folded(symbol.name, true).find("tflite") != std::string::npos && !programProvides(symbol.name));
    });
    fail("{}; {}",
         missing.empty() ? printable(loaderMessage)
                         : fmt::format("TensorStep does not provide its undefined symbol{} {}",
                                       missing.size() > 1 ? "s" : "", listOf(missing)),
         describeFactories());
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
    const std::string file = printable(fs::path(path_).filename().string());
    if (hasFactories()) {
        return fmt::format("{} exports {}", file, listOf(factories_));
    }
    return fmt::format("{} exports no Register_<NAME> function{}{}", file,
                       symbols_.exportedFunctions.empty() ? "" : ", only ", listOf(symbols_.exportedFunctions));
}

TfLiteRegistration Library::registration(const Symbol& factory) const
{
    // Some of TFLite Micro's factories return the structure itself. On x86-64 these take a hidden first argument to
    // fill in, and return it, while those that return a pointer ignore the argument: one call serves both.
    using Factory = const TfLiteRegistration* (*)(void* storage);
    std::array<TfLiteRegistration, 2> storage{};
    const auto function = reinterpret_cast<Factory>(handle_.find(factory.name.c_str()));
    const TfLiteRegistration* given = function != nullptr ? function(storage.data()) : nullptr;
    const std::string name = printable(factory.qualifiedName());
    require(given != nullptr, "the plugin's {} returned no registration", name);
    require(given->invoke != nullptr,
            "the plugin's {} has no invoke function; operators written with the opaque API are not supported", name);
    return {given->init, given->free, given->prepare, given->invoke};
}

} // namespace tensorstep::plugin
