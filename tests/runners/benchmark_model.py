#!/usr/bin/env python3
"""Stands in for TFLite's benchmark_model, with its flags, defaults and checks, and $TENSORSTEP as the runtime."""
import argparse
import json
import os
import pathlib
import subprocess
import sys
import tempfile

import numpy as np


def split(text: str, separator: str) -> list[str]:
    return text.split(separator) if text else []


def main() -> None:
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for flag in "graph", "input_layer", "input_layer_shape", "input_layer_value_files", "output_filepath":
        parser.add_argument("--" + flag, default="")
    for flag, default in ("num_runs", 50), ("min_secs", 1), ("warmup_runs", 1), ("warmup_min_secs", 0.5):
        parser.add_argument("--" + flag, type=float, default=default)
    parser.add_argument("--use_gpu", choices=("true", "false"))
    flags = parser.parse_args()
    program = os.environ["TENSORSTEP"]
    graph = json.loads(subprocess.check_output([program, "dump", flags.graph]))["subgraphs"][0]
    if flags.use_gpu == "true" and any(node["op"] == "MEAN" for node in graph["operators"]):
        sys.exit("ERROR: Failed to apply GPU delegate.")

    names, shapes = split(flags.input_layer, ","), split(flags.input_layer_shape, ":")
    files = dict(item.split(":") for item in split(flags.input_layer_value_files, ","))
    invocations = int(flags.num_runs + flags.warmup_runs) + (10 if flags.min_secs or flags.warmup_min_secs else 0)
    command = [program, "run", flags.graph, "--invocations", str(invocations)]
    with tempfile.TemporaryDirectory() as folder:
        for index, name, shape in zip(graph["inputs"], names, shapes, strict=True):
            if [int(extent) for extent in split(shape, ",")] != graph["tensors"][index]["shape"]:
                sys.exit(f"ERROR: tensor {index} has another shape")
            os.symlink(files[name], f"{folder}/{name}.bin")
            command += ["--input", f"t{index}={folder}/{name}.bin"]
        subprocess.run([*command, "--save", folder + "/outputs.npz"], check=True)
        outputs = np.load(folder + "/outputs.npz")
        pathlib.Path(flags.output_filepath).write_bytes(b"".join(outputs[f"t{i}"].tobytes() for i in graph["outputs"]))


if __name__ == "__main__":
    main()
