#pragma once

// What the families of native Flex kernels share.

#include "core/flex/proto/node_def.h"
#include "core/kernels/support/kernel.h"

#include <map>

namespace tensorstep::flex {

struct NativeKernel {
    kernels::Arity arity{0, 0};
    /// The attributes that TensorFlow gives no default.
    std::vector<std::string> required;
    /// What every input and output may hold.
    kernels::Types types;
    void (*evaluate)(Node&, const NodeDef&) = nullptr;
};

/// By TensorFlow's name for the operator.
using KernelTable = std::map<std::string, NativeKernel, std::less<>>;

constexpr kernels::Types kFloats = kernels::F32 | kernels::F64 | kernels::F16 | kernels::BF16;
constexpr kernels::Types kIntegers =
    kernels::I8 | kernels::I16 | kernels::I32 | kernels::I64 | kernels::U8 | kernels::U16 | kernels::U32 | kernels::U64;
constexpr kernels::Types kNumbers = kFloats | kIntegers | kernels::C64 | kernels::C128;
/// Whatever `join` and `piece` can copy.
constexpr kernels::Types kCopyable = kNumbers | kernels::Bool | kernels::String;

void addMath(KernelTable& table);
void addPacking(KernelTable& table);
void addImages(KernelTable& table);
void addLists(KernelTable& table);

} // namespace tensorstep::flex
