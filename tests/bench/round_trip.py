"""Writes changed copies and cuts of models, and checks each in the stock runtime. Needs TensorFlow."""
import argparse
import collections
import json
import multiprocessing
import pathlib
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from typing import Any

import numpy as np
from tensorflow.lite.python.interpreter import Interpreter, OpResolverType

Arrays = dict[str, Any]


def run_stock(model: str, inputs: Arrays, kernels: str) -> tuple[Arrays, Any]:
    runtime = Interpreter(model, experimental_op_resolver_type=OpResolverType[kernels])
    for port in runtime.get_input_details():
        if tuple(port["shape"]) != inputs[f"t{port['index']}"].shape:
            runtime.resize_tensor_input(port["index"], inputs[f"t{port['index']}"].shape)
    runtime.allocate_tensors()
    for port in runtime.get_input_details():
        runtime.set_tensor(port["index"], inputs[f"t{port['index']}"])
    runtime.invoke()
    outputs = {f"t{port['index']}": runtime.get_tensor(port["index"]) for port in runtime.get_output_details()}
    return outputs, runtime.get_signature_list()


def agree(want: Any, got: Any, exactly: bool) -> bool:
    """Otherwise to a step or to 5%, which is what hybrid kernels keep."""
    if want.shape != got.shape or want.dtype.kind not in "iufc":
        return bool(np.array_equal(want.astype(got.dtype), got))
    slack = 0 if exactly else 1 if want.dtype.kind in "iu" else 0.05 * np.abs(want[np.isfinite(want)]).max(initial=0)
    return bool(np.allclose(want.astype(complex), got, rtol=0, atol=slack, equal_nan=True))


def variants(graph: Any, inputs: Arrays) -> Iterator[tuple[str, list[str]]]:
    draw = random.Random(0)
    yield "copy", ["edit"]
    yield "outputs", ["edit", "--add-output", "all"]
    shapes = [f"t{i}={'x'.join(map(str, inputs[f't{i}'].shape)) or 'scalar'}" for i in graph["inputs"]]
    yield "shapes", ["edit", *(f"--input-shape={shape}" for shape in shapes)]
    nodes = graph["operators"]
    yield "cut", ["cut", "--nodes", str(draw.randrange(len(nodes)))]
    yield "hidden cut", ["cut", "--nodes", "all", "--strip-names", "--random-weights"]
    scales = {index: tensor["quantization"] for index, tensor in enumerate(graph["tensors"])
              if (tensor["quantization"] or {}).get("scale")}
    if scales:
        yield "all in float", ["edit", "--float", "all"]
        yield "one in float", ["edit", "--float", str(draw.randrange(len(nodes)))]
        index, old = draw.choice(list(scales.items()))
        yield "scale", ["edit", "--quantization", f"t{index}={1.5 * max(old['scale'])},{(old['zero_point'] or [0])[0]}"]


def check(program: str, case: pathlib.Path, only: str | None, results: Any) -> None:
    model, inputs = str(case / "model.tflite"), dict(np.load(case / "inputs.npz"))
    given = ["--inputs", str(case / "inputs.npz")] if inputs else []
    is_sound = json.loads((case / "case.json").read_text()).get("resolver") == "reference"
    kernels = "BUILTIN_REF" if is_sound else "BUILTIN_WITHOUT_DEFAULT_DELEGATES"
    try:
        original, signatures = run_stock(model, inputs, kernels)
    except (RuntimeError, ValueError):
        results.put(("original", "does not run", ""))
        return
    graph = json.loads(subprocess.check_output([program, "dump", model], stderr=subprocess.DEVNULL))["subgraphs"][0]
    with tempfile.TemporaryDirectory() as folder:
        new, values = folder + "/new.tflite", folder + "/values.npz"
        for name, (command, *options) in variants(graph, inputs) if graph["operators"] else []:
            if only not in (None, name):
                continue
            options += [*given, "--save", values] if command == "cut" else []
            written = subprocess.run([program, command, model, *options, "--output", new],
                                     capture_output=True, text=True)
            if written.returncode != 0:
                results.put((name, "refused", written.stderr))
                continue
            exactly = name in ("copy", "outputs", "shapes")
            if not exactly and command == "edit":
                subprocess.run([program, "run", new, *given, "--save", values], capture_output=True)
            expected = original if exactly else dict(np.load(values))
            try:
                outputs, kept = run_stock(new, expected if command == "cut" else inputs, kernels)
                same = all(agree(expected[key], value, exactly) for key, value in outputs.items() if key in expected)
                results.put((name, "agrees" if same and (name != "copy" or kept == signatures) else "DIFFERS", ""))
            except (RuntimeError, ValueError) as error:
                results.put((name, "FAILS", str(error)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="tensorstep")
    parser.add_argument("cases", nargs="+", type=pathlib.Path, help="folders of model.tflite, inputs.npz, case.json")
    parser.add_argument("--only", help="one kind of change, such as copy")
    arguments = parser.parse_args()
    counts: collections.Counter[tuple[str, str]] = collections.Counter()
    context = multiprocessing.get_context("fork")
    results = context.SimpleQueue()
    for case in (each for each in arguments.cases if (each / "inputs.npz").exists()):
        # The runtime aborts on some models.
        child = context.Process(target=check, args=(arguments.program, case, arguments.only, results))
        child.start()
        child.join()
        if child.exitcode != 0:
            results.put(("any", "CRASHES", ""))
        while not results.empty():
            name, result, reason = results.get()
            counts[name, result] += 1
            if result != "agrees":
                print(case.name, name, result, " ".join(reason.split())[:300], sep=": ", flush=True)
    for (name, result), count in sorted(counts.items()):
        print(count, name, result)
    sys.exit(any(result.isupper() for _, result in counts))


if __name__ == "__main__":
    main()
