"""A runner for `bisect` with a planted fault, around another runner or else around `tensorstep run`."""
import argparse
import json
import os
import pathlib
import shlex
import signal
import subprocess
import sys
import time
from typing import Any

FAULTS = ("none", "wrong", "fused", "fused-slightly", "crash", "fused-crash", "error", "hang", "once", "missing",
          "misshapen", "no-extras", "always", "zeros", "silent")


def tool(program: str, *arguments: str) -> Any:
    return json.loads(subprocess.run([program, *arguments], stdout=subprocess.PIPE, check=True).stdout)


def with_shifted_weights(program: str, model: str, tensor: int, share: float) -> str:
    place = tool(program, "tensor", model, str(tensor), "--json")
    data = bytearray(pathlib.Path(model).read_bytes())
    start, end = place["file_offset"], place["file_offset"] + max(8, int(share * place["size"]) // 4 * 4)
    data[start:end] = data[end - 4:end] + data[start:end - 4]
    pathlib.Path(model + ".faulty").write_bytes(data)
    return model + ".faulty"


def die(fault: str, marker: pathlib.Path) -> None:
    print(f"planted <b>{fault}</b>\x1b[31m", flush=True)
    if fault == "hang":
        time.sleep(3600)
    if fault in ("error", "always"):
        sys.exit(7)
    marker.touch()
    os.kill(os.getpid(), signal.SIGSEGV)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="tensorstep")
    parser.add_argument("fault", choices=FAULTS)
    parser.add_argument("--at", help="the name of the faulty node's output")
    parser.add_argument("--around", help="another runner's command")
    parser.add_argument("--numerics", default="reference")
    parser.add_argument("--plugin")
    parser.add_argument("--never-shows", help="the name of a tensor that it refuses as an output")
    for name in "model", "inputs", "outputs":
        parser.add_argument(name)
    arguments = parser.parse_args()
    program, fault, model = arguments.program, arguments.fault, arguments.model
    graph = tool(program, "dump", model)["subgraphs"][0]
    writers = {node["outputs"][0]: node for node in graph["operators"] if node["outputs"]}
    target = next((index for index in writers if graph["tensors"][index]["name"] == arguments.at), None)
    marker = pathlib.Path(model).with_name("has_crashed")
    if any(graph["tensors"][index]["name"] == arguments.never_shows for index in graph["outputs"]):
        die("error", marker)
    if fault == "silent":
        return
    if target is None or (fault.startswith("fused") and target in graph["outputs"]):
        fault = fault if fault in ("always", "zeros", "no-extras") else "none"
    if fault in ("crash", "fused-crash", "error", "hang", "always") or (fault == "once" and not marker.exists()):
        die(fault, marker)
    if fault in ("wrong", "fused", "fused-slightly"):
        weights = writers[target]["inputs"][1]
        while weights in writers:
            weights = writers[weights]["inputs"][0]
        model = with_shifted_weights(program, model, weights, 0.02 if fault == "fused-slightly" else 1)

    if arguments.around:
        command = [*shlex.split(arguments.around), model, arguments.inputs, arguments.outputs]
    else:
        command = [program, "run", model, "--numerics", arguments.numerics, "--save", arguments.outputs]
        command += ["--inputs", arguments.inputs] if graph["inputs"] else []
        command += ["--plugin", arguments.plugin] if arguments.plugin else []
    if status := subprocess.run(command).returncode:
        sys.exit(status)
    if fault in ("zeros", "no-extras", "missing", "misshapen"):
        spoil(arguments.outputs, fault, graph, target)


def spoil(path: str, fault: str, graph: Any, target: int | None) -> None:
    # Not at the top, because it takes longer than all the rest of a run.
    import numpy as np

    outputs = dict(np.load(path))
    if fault == "zeros":
        outputs = {key: np.zeros_like(value) for key, value in outputs.items()}
    if fault == "no-extras":
        outputs = {f"t{graph['outputs'][0]}": outputs[f"t{graph['outputs'][0]}"]}
    if fault == "missing":
        outputs.pop(f"t{target}", None)
    if fault == "misshapen" and f"t{target}" in outputs:
        outputs[f"t{target}"] = outputs[f"t{target}"][..., 1:]
    np.savez(path, **outputs)


if __name__ == "__main__":
    main()
