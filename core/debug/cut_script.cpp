#include "core/debug/cut_script.h"

#include "core/base/bytes.h"
#include "core/base/path.h"

#include <filesystem>
#include <fmt/core.h>

namespace tensorstep {
namespace {

constexpr std::string_view kScriptHead = R"script(#!/usr/bin/env python3
"""Runs a model in the stock runtime, and compares its outputs with TensorStep's ({} numerics).

Needs numpy, and ai-edge-litert or tensorflow. Exits with 1 if a run fails or an output differs.
"""
import os
import sys

import numpy as np

try:
    from ai_edge_litert.interpreter import Interpreter, OpResolverType
except ImportError:
    from tensorflow.lite.python.interpreter import Interpreter, OpResolverType

HERE = os.path.dirname(os.path.abspath(__file__))
MODEL = os.path.join(HERE, os.fsdecode({}))
VALUES = np.load(os.path.join(HERE, os.fsdecode({})))
# The others round integers in their own way.
EXACT_KERNELS = "{}"
)script";

constexpr std::string_view kScriptBody = R"script(

def run(kernels: str) -> list:
    interpreter = Interpreter(MODEL, experimental_op_resolver_type=OpResolverType[kernels])
    interpreter.allocate_tensors()
    for port in interpreter.get_input_details():
        interpreter.set_tensor(port["index"], VALUES[f"t{port['index']}"])
    interpreter.invoke()
    return [(port, interpreter.get_tensor(port["index"])) for port in interpreter.get_output_details()]


def agrees(label: str, got: np.ndarray, want: np.ndarray, zero_point: "int | None") -> bool:
    if got.shape != want.shape:
        print(f"{label}: DIFFERS: shape {got.shape}, expected {want.shape}")
        return False
    if want.dtype.kind in "fc":
        slack = 1e-4 * np.abs(want[np.isfinite(want)]).max(initial=0)
        wrong = ~np.isclose(got, want, rtol=10 * np.finfo(want.dtype).eps, atol=slack, equal_nan=True)
    else:
        wrong = got != want
    if not wrong.any():
        print(f"{label}: agrees")
        return True
    gaps = np.abs(got[wrong].astype(complex) - want[wrong]) if want.dtype.kind != "S" else [np.nan]
    detail = f"in {wrong.sum()} of {want.size} values, by up to {np.max(gaps):g}"
    if zero_point is not None and (np.max(gaps) <= 1 or
                                   10 * np.linalg.norm(gaps) <= np.linalg.norm(want.astype(float) - zero_point)):
        print(f"{label}: is close: off {detail}, as other rounding may cause")
        return True
    print(f"{label}: DIFFERS {detail}")
    return False


results = []
for kernels in "BUILTIN_REF", "BUILTIN_WITHOUT_DEFAULT_DELEGATES", "AUTO":
    try:
        for port, got in run(kernels):
            key, (scale, zero_point) = f"t{port['index']}", port["quantization"]
            may_round = scale > 0 and got.dtype.kind in "iu" and kernels != EXACT_KERNELS
            if key in VALUES:
                results.append(agrees(f"{kernels} {key}", got, VALUES[key], zero_point if may_round else None))
            else:
                print(f"{kernels} {key}: computed; TensorStep has no value to compare")
    except (RuntimeError, ValueError) as error:
        print(f"{kernels}: FAILS: {error}")
        results.append(False)
sys.exit(0 if all(results) else 1)
)script";

/// As a literal of bytes, which can hold any file's name.
std::string pythonPath(const Path& path, const Path& scriptPath)
{
    namespace fs = std::filesystem;
    const std::string relative = fs::absolute(path)
                                     .lexically_normal()
                                     .lexically_proximate(fs::absolute(scriptPath).lexically_normal().parent_path())
                                     .generic_string();
    std::string literal = "b\"";
    for (const uint8_t byte : asBytes(relative)) {
        const bool isPlain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
        literal += isPlain ? std::string(1, static_cast<char>(byte)) : fmt::format("\\x{:02x}", byte);
    }
    return literal + '"';
}

} // namespace

std::string cutScript(const Path& scriptPath, const Path& modelPath, const Path& valuesPath, Numerics numerics)
{
    const char* kernels = numerics == Numerics::Reference   ? "BUILTIN_REF"
                          : numerics == Numerics::Optimized ? "BUILTIN_WITHOUT_DEFAULT_DELEGATES"
                          : numerics == Numerics::Xnnpack   ? "AUTO"
                                                            : "";
    return fmt::format(kScriptHead, toString(numerics), pythonPath(modelPath, scriptPath),
                       pythonPath(valuesPath, scriptPath), kernels)
        .append(kScriptBody);
}

} // namespace tensorstep
