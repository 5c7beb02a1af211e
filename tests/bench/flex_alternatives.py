"""Converts each formula that TensorStep advises for a Flex operator with builtins alone, and prints its largest error.

Needs TensorFlow 2.19. From the root: python tests/bench/flex_alternatives.py
"""
import pathlib
import re

import numpy as np
import tensorflow as tf

SOURCE = pathlib.Path(__file__).resolve().parents[2] / "core" / "targets" / "flex_alternatives.cpp"


def error_of(op: str, formula: str) -> float:
    x = np.linspace(-4, 4, 400, dtype=np.float32)
    if op.startswith("Is"):
        x[:3] = np.nan, np.inf, -np.inf
    traced = tf.function(eval(f"lambda x: {formula}"), autograph=False).get_concrete_function(tf.TensorSpec(x.shape))
    runtime = tf.lite.Interpreter(model_content=tf.lite.TFLiteConverter.from_concrete_functions([traced]).convert())
    runtime.allocate_tensors()
    runtime.set_tensor(runtime.get_input_details()[0]["index"], x)
    runtime.invoke()
    actual = runtime.get_tensor(runtime.get_output_details()[0]["index"]).astype(float)
    expected = getattr(tf.raw_ops, op)(**{"features" if op.startswith("S") and op != "Sinh" else "x": x})
    wanted = expected.numpy().astype(float)
    return float(np.max((np.abs(actual - wanted) / np.maximum(np.abs(wanted), 1))[np.isfinite(wanted)]))


def main() -> None:
    formulas = SOURCE.read_text().split("kFormulas{")[1].split("};")[0]
    for op, formula in re.findall(r'BuiltinWay\{"(\w+)", "([^"]+)"', formulas):
        print(f"{op:12}{error_of(op, formula):.1e}")


if __name__ == "__main__":
    main()
