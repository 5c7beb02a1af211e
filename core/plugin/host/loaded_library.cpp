#include "core/plugin/host/loaded_library.h"

#include "core/platform/child_process.h"
#include "core/platform/mapped_file.h"
#include "core/platform/processor.h"
#include "core/runtime/registration.h"

#include <array>

namespace tensorstep::plugin {
namespace {

/// A function of the program would take the place of the plugin's own of that name, whatever its layout. So the
/// functions of RuntimeShape are in two modules, of which a process loads at most one.
void offerShapes(ShapeLayout layout)
{
    if (layout == ShapeLayout::Unknown) {
        throw Unsupported("its symbols do not tell whether it expects LiteRT's RuntimeShape or TFLite Micro's; compile "
                          "that runtime's kernels/internal/tensor_ctypes.cc into it");
    }
    const SharedLibrary module = SharedLibrary::loadForOthers(
        programFolder() / (layout == ShapeLayout::Micro ? "libmicro_shape.so" : "liblitert_shape.so"));
    require(static_cast<bool>(module), "TensorStep is incomplete: {}", module.failure());
}

std::string explainFailure(const SymbolTable& symbols, const std::string& loaderMessage)
{
    // The loader names only the first. Others may come from the library's dependencies, unless they are TFLite's.
    std::vector<Symbol> missing;
    std::ranges::copy_if(symbols.undefined, std::back_inserter(missing), [&](const Symbol& symbol) {
        const bool isTfLites = symbol.name.find("tflite") != std::string::npos || symbol.name.starts_with("TfLite");
        return loaderMessage.ends_with("undefined symbol: " + symbol.name) ||
               (isTfLites && !programProvides(symbol.name));
    });
    if (missing.empty()) {
        return loaderMessage;
    }
    return fmt::format("TensorStep does not provide its undefined symbol{} {}: compile in the source that defines {}",
                       missing.size() > 1 ? "s" : "", listOf(missing), missing.size() > 1 ? "them" : "it");
}

} // namespace

LoadedLibrary::LoadedLibrary(FileSnapshot file, const std::string& name) : file_(std::move(file))
{
    const std::string path = file_.path().string();
    const SymbolTable symbols = readSymbols(MappedFile(path).bytes());
    traits_ = BuildTraits::of(symbols);
    handle_ = SharedLibrary::load(path);
    if (!handle_ && traits_.shapes != ShapeLayout::NotNeeded) {
        offerShapes(traits_.shapes);
        handle_ = SharedLibrary::load(path);
    }
    if (!handle_) {
        std::string message = handle_.failure();
        throw Unsupported(
            explainFailure(symbols, message.starts_with(path) ? message.replace(0, path.size(), name) : message));
    }
}

MicroRegistration LoadedLibrary::registration(const std::string& symbol, const std::string& readableName) const
{
    // Some of TFLite Micro's factories return the structure itself, and no symbol tells which.
    std::array<TfLiteRegistration, 2> storage{};
    void* function = handle_.find(symbol.c_str());
    const auto* given = static_cast<const MicroRegistration*>(
        function != nullptr ? callForPointerOrStructure(function, std::as_writable_bytes(std::span(storage)))
                            : nullptr);
    if (given == nullptr) {
        throw Unsupported(fmt::format("the plugin's {} returned no registration", readableName));
    }
    if (given->invoke == nullptr) {
        throw Unsupported(fmt::format(
            "the plugin's {} has no invoke function; operators written with the opaque API are not supported",
            readableName));
    }
    return {given->init, given->free, given->prepare, given->invoke, given->reset};
}

} // namespace tensorstep::plugin
