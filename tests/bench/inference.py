"""Times `tensorstep bench` beside XNNPACK, in turns, on generated models. Needs a Python with TensorFlow."""
import argparse
import json
import pathlib
import statistics
import subprocess
import tempfile
import time

import numpy as np

from tests.bench.inference_models import ARCHITECTURES, Network
from tests.fixtures.kernel_cases.tensorflow_parts import interpreter_wrapper

# The default resolver, which hands the graph to XNNPACK.
_DEFAULT_RESOLVER = 1
_ROUNDS = 3
_RUNS = 15


def _xnnpack_ms(model: pathlib.Path, inputs: pathlib.Path, threads: int) -> float:
    content = model.read_bytes()
    runtime = interpreter_wrapper.CreateWrapperFromBuffer(content, _DEFAULT_RESOLVER, [], [], False, False, threads,
                                                          False)
    runtime.SetNumThreads(threads)
    runtime.AllocateTensors()
    for key, value in np.load(inputs).items():
        runtime.SetTensor(int(key[1:]), value)
    runtime.Invoke()
    times = []
    for _ in range(_RUNS):
        start = time.perf_counter()
        runtime.Invoke()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1000


def _tensorstep_ms(program: str, model: pathlib.Path, inputs: pathlib.Path, threads: int) -> float:
    command = [program, "bench", str(model), "--inputs", str(inputs), "--threads", str(threads), "--runs", str(_RUNS),
               "--json"]
    return float(json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["median_ms"])


def _write_models(folder: pathlib.Path, only: str) -> list[pathlib.Path]:
    """Each model's inputs are beside it, as an .npz file."""
    paths = []
    for name, (build, arithmetics) in ARCHITECTURES.items():
        for arithmetic in arithmetics:
            path = folder / f"{name}_{arithmetic}.tflite"
            if only in path.stem:
                network = Network(arithmetic)
                build(network)
                path.write_bytes(network.model.serialize())
                np.savez(path.with_suffix(".npz"), t0=np.asarray(network.model.inputs[0].value))
                paths.append(path)
    return paths


def _race(program: str, models: list[pathlib.Path], threads: int) -> None:
    print(f"{f'{threads} thread(s), ms':28} {'TensorStep':>10} {'XNNPACK':>10} {'ratio':>6}")
    ratios = []
    for model in models:
        inputs = model.with_suffix(".npz")
        rounds = [(_tensorstep_ms(program, model, inputs, threads), _xnnpack_ms(model, inputs, threads))
                  for _ in range(_ROUNDS)]
        ours, theirs = (statistics.median(times) for times in zip(*rounds))
        ratios.append(ours / theirs)
        print(f"{model.stem:28} {ours:10.2f} {theirs:10.2f} {ratios[-1]:6.2f}", flush=True)
    print(f"{'geometric mean':50} {statistics.geometric_mean(ratios):6.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.bench.inference", description=__doc__)
    parser.add_argument("program", help="the built tensorstep")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--only", default="", metavar="TEXT", help="only models whose name contains this")
    parser.add_argument("--keep", type=pathlib.Path, metavar="FOLDER", help="leave the models in this folder")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or pathlib.Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        models = _write_models(folder, arguments.only)
        if not models:
            parser.error(f"no model's name contains {arguments.only!r}")
        for threads in arguments.threads:
            _race(arguments.program, models, threads)


if __name__ == "__main__":
    main()
