#!/usr/bin/env python3
"""A runner for `tensorstep bisect`: runs a model in Python's LiteRT, or else in TensorFlow's TFLite runtime."""
import argparse
import importlib
import importlib.util
import sys
import warnings
from types import ModuleType
from typing import Any

import numpy as np

RESOLVERS = {"xnnpack": "AUTO", "none": "BUILTIN_WITHOUT_DEFAULT_DELEGATES", "reference": "BUILTIN_REF"}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--delegate", default="xnnpack", metavar="xnnpack|none|reference|LIBRARY",
                        help="XNNPACK (the default), the optimized or reference kernels, or an external delegate")
    parser.add_argument("--option", action="append", default=[], metavar="KEY=VALUE", help="for an external delegate")
    parser.add_argument("--threads", type=int, default=1)
    for name in "model", "inputs", "outputs":
        parser.add_argument(name)
    arguments = parser.parse_args()
    if arguments.option and (arguments.delegate in RESOLVERS or not all("=" in each for each in arguments.option)):
        parser.error("--option takes KEY=VALUE, and needs a library for --delegate")
    return arguments


def load_runtime() -> ModuleType:
    for name in "ai_edge_litert.interpreter", "tflite_runtime.interpreter", "tensorflow.lite.python.interpreter":
        if importlib.util.find_spec(name.partition(".")[0]):
            return importlib.import_module(name)
    sys.exit(f"{sys.executable} has none of ai-edge-litert, tflite-runtime and tensorflow")


def make_interpreter(arguments: argparse.Namespace) -> Any:
    runtime = load_runtime()
    options = dict(option.split("=", 1) for option in arguments.option)
    delegates = [] if arguments.delegate in RESOLVERS else [runtime.load_delegate(arguments.delegate, options)]
    resolver = runtime.OpResolverType[RESOLVERS.get(arguments.delegate, RESOLVERS["none"])]
    return runtime.Interpreter(arguments.model, experimental_delegates=delegates, num_threads=arguments.threads,
                               experimental_op_resolver_type=resolver)


def main() -> None:
    arguments = parse_arguments()
    warnings.filterwarnings("ignore", ".*tf.lite.Interpreter is deprecated")
    interpreter = make_interpreter(arguments)
    archive = np.load(arguments.inputs)
    inputs = {port["index"]: archive[f"t{port['index']}"] for port in interpreter.get_input_details()}
    for port in interpreter.get_input_details():
        if tuple(port["shape"]) != inputs[port["index"]].shape:
            interpreter.resize_tensor_input(port["index"], inputs[port["index"]].shape)
    interpreter.allocate_tensors()
    for index, value in inputs.items():
        interpreter.set_tensor(index, value)
    interpreter.invoke()
    outputs = {f"t{port['index']}": interpreter.get_tensor(port["index"]) for port in interpreter.get_output_details()}
    # Strings come as Python objects, which NumPy would pickle.
    np.savez(arguments.outputs,
             **{key: value.astype(bytes) if value.dtype == object else value for key, value in outputs.items()})


if __name__ == "__main__":
    main()
