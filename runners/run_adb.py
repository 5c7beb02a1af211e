#!/usr/bin/env python3
"""A runner for `tensorstep bisect`: runs a model on an Android device, with TFLite's benchmark_model over adb.

Any other --flag=value, such as --use_gpu=true, goes to benchmark_model.
"""
import argparse
import json
import math
import os
import pathlib
import shlex
import shutil
import subprocess
import sys
import tempfile
from typing import Any

import numpy as np

# By the number in a model's file.
TYPES = {0: "<f4", 1: "<f2", 2: "<i4", 3: "u1", 4: "<i8", 6: "?", 7: "<i2", 8: "<c8", 9: "i1", 10: "<f8", 11: "<c16",
         12: "<u8", 15: "<u4", 16: "<u2"}
# Any further invocation would start from another state.
ONE_INVOCATION = ["--num_runs=1", "--min_secs=0", "--warmup_runs=0", "--warmup_min_secs=0"]


def parse_arguments() -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--adb", default="adb", metavar="PROGRAM")
    parser.add_argument("--serial", help="the device, if there are several")
    parser.add_argument("--binary", default="/data/local/tmp/benchmark_model", help="on the device")
    parser.add_argument("--folder", default="/data/local/tmp", help="on the device, for the files of a run")
    for name in "model", "inputs", "outputs":
        parser.add_argument(name)
    arguments, flags = parser.parse_known_args()
    if not all(flag.startswith("--") for flag in flags):
        parser.error("write a flag of benchmark_model as --flag=value")
    return arguments, flags


def read_graph(model: str) -> Any:
    beside = os.path.dirname(os.path.realpath(__file__))
    program = shutil.which("tensorstep", path=beside) or "tensorstep"
    return json.loads(subprocess.check_output([program, "dump", model]))["subgraphs"][0]


def type_of(graph: Any, index: int) -> "np.dtype[Any]":
    if graph["tensors"][index]["type"] not in TYPES:
        sys.exit(f"tensor {index} does not hold plain numbers, which are all that this runner can pass")
    return np.dtype(TYPES[graph["tensors"][index]["type"]])


def write_inputs(graph: Any, path: str, local: pathlib.Path, remote: str) -> list[str]:
    """Returns the flags that name them. benchmark_model takes inputs by position, whatever they are called."""
    archive = np.load(path)
    values = {f"in{position}": archive[f"t{index}"].astype(type_of(graph, index))
              for position, index in enumerate(graph["inputs"] or [])}
    for name, value in values.items():
        value.tofile(local / name)
    shapes = [",".join(map(str, value.shape)) for value in values.values()]
    if shapes == [""]:
        sys.exit("benchmark_model cannot be given a scalar as the only input")
    return ["--input_layer=" + ",".join(values), "--input_layer_shape=" + ":".join(shapes),
            "--input_layer_value_files=" + ",".join(f"{name}:{remote}/{name}" for name in values)]


def split_outputs(graph: Any, data: bytes) -> dict[str, Any]:
    """benchmark_model writes the bytes of all outputs in a row, without their shapes."""
    shapes = [(index, graph["tensors"][index]["shape"] or []) for index in graph["outputs"]]
    expected = sum(math.prod(shape) * type_of(graph, index).itemsize for index, shape in shapes)
    if len(data) != expected:
        sys.exit(f"benchmark_model wrote {len(data)} bytes of outputs, but the model's shapes make {expected}")
    outputs, offset = {}, 0
    for index, shape in shapes:
        value = np.frombuffer(data, type_of(graph, index), math.prod(shape), offset)
        outputs[f"t{index}"] = value.reshape(shape)
        offset += value.nbytes
    return outputs


def main() -> None:
    arguments, flags = parse_arguments()
    adb = [arguments.adb, *(["-s", arguments.serial] if arguments.serial else [])]
    graph = read_graph(arguments.model)
    remote = arguments.folder + "/tensorstep"
    remove = [*adb, "shell", shlex.join(["rm", "-rf", remote])]
    with tempfile.TemporaryDirectory(dir=os.path.dirname(os.path.abspath(arguments.outputs))) as folder:
        local = pathlib.Path(folder, "tensorstep")
        local.mkdir()
        shutil.copyfile(arguments.model, local / "model.tflite")
        command = [arguments.binary, f"--graph={remote}/model.tflite", f"--output_filepath={remote}/outputs",
                   *write_inputs(graph, arguments.inputs, local, remote), *ONE_INVOCATION, *flags]
        # A run that was ended for hanging has left its files.
        subprocess.run(remove, check=True)
        subprocess.run([*adb, "push", str(local), arguments.folder], check=True)
        try:
            subprocess.run([*adb, "shell", shlex.join(command)], check=True)
            if subprocess.run([*adb, "pull", f"{remote}/outputs", folder]).returncode != 0:
                sys.exit("benchmark_model wrote no outputs: it has failed, or is too old for --output_filepath")
        finally:
            subprocess.run(remove)
        np.savez(arguments.outputs, **split_outputs(graph, pathlib.Path(folder, "outputs").read_bytes()))


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(f"{shlex.join(error.cmd)} exited with status {error.returncode}")
    except OSError as error:
        sys.exit(str(error))
