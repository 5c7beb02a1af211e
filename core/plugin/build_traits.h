#pragma once

#include "core/platform/symbols.h"

namespace tensorstep::plugin {

/// LiteRT and TFLite Micro give `tflite::RuntimeShape` different layouts under the same names.
enum class ShapeLayout : uint8_t { NotNeeded, LiteRt, Micro, Unknown };

/// What a library's symbols reveal of the headers that it was built against.
struct BuildTraits {
    /// It names something that only TFLite Micro's headers declare.
    bool hasMicroHeaders = false;
    /// That, or it uses the evaluation tensors that our own header offers too.
    bool isMicroStyle = false;
    /// It uses nothing that TF_LITE_STATIC_MEMORY removes. No symbol proves that it was built with that.
    bool mayHaveStaticMemory = false;
    /// It has no way to make the array that `TfLiteNode::temporaries` takes.
    bool cannotHaveTemporaries = false;
    /// The one that its undefined symbols expect.
    ShapeLayout shapes = ShapeLayout::NotNeeded;

    static BuildTraits of(const SymbolTable& symbols);
};

/// "a, b and 3 more"
std::string listOf(const std::vector<Symbol>& symbols);

} // namespace tensorstep::plugin
