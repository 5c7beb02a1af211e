#pragma once

#include "core/base/path.h"
#include "core/runtime/tensor.h"

#include <string>

namespace tensorstep {

constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// Any version, byte order and memory order. `S` and `U` arrays become UTF-8 strings; pickles are refused.
Tensor parseNpy(ByteSpan bytes);
Tensor readNpy(const Path& path);

/// False for resources, variants and unknown types.
bool hasNumpyForm(DataType type);
/// The type that NumPy files hold `type` in, without loss: int8 for int4, float32 for bfloat16.
DataType numpyTypeOf(DataType type);

/// The two halves of a .npy file; `data` shares the tensor's bytes where it can.
struct NpyEncoding {
    std::string header;
    Tensor data;
};
NpyEncoding encodeNpy(const Tensor& tensor);
void writeNpy(const Path& path, const Tensor& tensor);

} // namespace tensorstep
