#include "core/plugin/build_traits.h"

#include "core/base/error.h"
#include "core/base/list_text.h"
#include "core/base/text.h"

#include <algorithm>

namespace tensorstep::plugin {
namespace {

using Prefixes = std::initializer_list<std::string_view>;

bool anyStartsWith(const std::vector<Symbol>& symbols, Prefixes prefixes)
{
    return std::ranges::any_of(symbols, [&](const Symbol& symbol) {
        return std::ranges::any_of(prefixes,
                                   [&](std::string_view prefix) { return symbol.readable.starts_with(prefix); });
    });
}

/// Every use of a RuntimeShape ends in its destructor, which is inline in TFLite Micro and not in LiteRT.
ShapeLayout shapeLayoutOf(const SymbolTable& symbols, bool isMicroStyle)
{
    const bool definesDestructor = std::ranges::any_of(symbols.exportedFunctions, [](const Symbol& symbol) {
        return !symbol.isWeak && symbol.readable.starts_with("tflite::RuntimeShape::~");
    });
    if (definesDestructor || anyStartsWith(symbols.undefined, {"tflite::RuntimeShape::"})) {
        return anyStartsWith(symbols.undefined, {"tflite::micro::GetTensorShape("}) ? ShapeLayout::Unknown
                                                                                    : ShapeLayout::LiteRt;
    }
    if (!anyStartsWith(symbols.undefined, {"tflite::GetTensorShape("})) {
        return ShapeLayout::NotNeeded;
    }
    // An inline destructor that frees the extents of a high rank would be that of an older LiteRT.
    return isMicroStyle || !anyStartsWith(symbols.undefined, {"operator delete[]"}) ? ShapeLayout::Micro
                                                                                    : ShapeLayout::Unknown;
}

} // namespace

BuildTraits BuildTraits::of(const SymbolTable& symbols)
{
    const auto names = [&](Prefixes prefixes) {
        return anyStartsWith(symbols.undefined, prefixes) || anyStartsWith(symbols.exportedFunctions, prefixes);
    };
    BuildTraits traits;
    traits.hasMicroHeaders =
        names({"tflite::MicroContext::", "tflite::micro::RegisterOp(", "tflite::micro::GetTensorShape("});
    traits.isMicroStyle = names({"tflite::MicroContext::", "tflite::micro::", "MicroPrintf("});
    traits.mayHaveStaticMemory = !names({"TfLiteIntArrayCreate", "TfLiteIntArrayCopy", "TfLiteIntArrayFree",
                                         "TfLiteTensorRealloc", "TfLiteTensorCopy", "tflite::GetTemporary"});
    traits.cannotHaveTemporaries = traits.mayHaveStaticMemory && (traits.isMicroStyle || !names({"malloc", "calloc"}));
    traits.shapes = shapeLayoutOf(symbols, traits.isMicroStyle);
    return traits;
}

std::string listOf(const std::vector<Symbol>& symbols)
{
    constexpr size_t kShown = 20;
    std::string text =
        listText(atMost(kShown, symbols), [](const Symbol& symbol) { return printable(symbol.qualifiedName()); });
    return symbols.size() > kShown ? fmt::format("{} and {} more", text, symbols.size() - kShown) : text;
}

} // namespace tensorstep::plugin
