"""Times `tensorstep bench` beside XNNPACK, in turns, on generated models. Needs a Python with TensorFlow."""
import argparse
import json
import pathlib
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable

import numpy as np

from tests.bench.inference_models import SUITES, Network
from tests.fixtures.kernel_cases.tensorflow_parts import interpreter_wrapper

# The default resolver, which hands the graph to XNNPACK.
_DEFAULT_RESOLVER = 1
# Other programs only ever slow a round down, so each side's quickest counts.
_ROUNDS = 3
# A round lasts about this long, within these numbers of runs.
_ROUND_MS = 150
_LEAST_RUNS, _MOST_RUNS = 5, 2000


def _xnnpack(model: pathlib.Path, threads: int) -> Callable[[int], float]:
    """A function that gives the median milliseconds of so many runs."""
    runtime = interpreter_wrapper.CreateWrapperFromFile(str(model), _DEFAULT_RESOLVER, [], [], False, False, threads,
                                                        False)
    runtime.SetNumThreads(threads)
    runtime.AllocateTensors()
    inputs = {int(key[1:]): value for key, value in np.load(model.with_suffix(".npz")).items()}

    def once() -> float:
        # The runtime may have reused an input's memory.
        for index, value in inputs.items():
            runtime.SetTensor(index, value)
        start = time.perf_counter()
        runtime.Invoke()
        return (time.perf_counter() - start) * 1000

    once()
    return lambda runs: statistics.median(once() for _ in range(runs))


def _tensorstep(program: str, model: pathlib.Path, threads: int, runs: int) -> tuple[float, float]:
    """The milliseconds of the first inference, and the median of the later ones."""
    command = [program, "bench", str(model), "--inputs", str(model.with_suffix(".npz")), "--threads", str(threads),
               "--runs", str(runs), "--json"]
    result = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    return result["warm_up_ms"], result["median_ms"]


def _models(folder: pathlib.Path, suite: str, only: str) -> list[pathlib.Path]:
    """Writes those that are missing. Each model's inputs are beside it, as an .npz file."""
    paths = []
    for name, (build, arithmetics) in SUITES[suite].items():
        for arithmetic in arithmetics:
            path = folder / f"{name}_{arithmetic}.tflite"
            if only in path.stem:
                paths.append(path)
            elif not (arithmetic == "int4" and only in f"{name}_blockwise"):
                continue
            if not path.with_suffix(".npz").exists():
                network = Network(arithmetic)
                build(network)
                path.write_bytes(network.model.serialize())
                np.savez(path.with_suffix(".npz"), t0=np.asarray(network.model.inputs[0].value))
    return paths


def _race(program: str, model: pathlib.Path, threads: int) -> float:
    """Prints a row, and returns its ratio."""
    # TensorFlow 2.19 crashes on blockwise weights, so it runs the same model with one scale a channel.
    xnnpack = _xnnpack(model.with_name(model.name.replace("blockwise", "int4")), threads)
    runs = min(max(int(_ROUND_MS / xnnpack(1)), _LEAST_RUNS), _MOST_RUNS)
    rounds = [(*_tensorstep(program, model, threads, runs), xnnpack(runs)) for _ in range(_ROUNDS)]
    first, ours, theirs = (min(times) for times in zip(*rounds))
    print(f"{model.stem:28} {first:10.3f} {ours:10.4f} {theirs:10.4f} {ours / theirs:6.2f}", flush=True)
    return float(ours / theirs)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.bench.inference", description=__doc__)
    parser.add_argument("program", help="the built tensorstep")
    parser.add_argument("--suite", choices=SUITES, default="common", help="`large` writes 3 GB")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--only", default="", metavar="TEXT", help="only models whose name contains this")
    parser.add_argument("--keep", type=pathlib.Path, metavar="FOLDER", help="keep the models here, and use them again")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or pathlib.Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        models = _models(folder, arguments.suite, arguments.only)
        if not models:
            parser.error(f"no model's name contains {arguments.only!r}")
        for threads in arguments.threads:
            print(f"{f'{threads} thread(s), ms':28} {'first':>10} {'later':>10} {'XNNPACK':>10} {'ratio':>6}")
            ratios = [_race(arguments.program, model, threads) for model in models]
            print(f"{'geometric mean':61} {statistics.geometric_mean(ratios):6.2f}")


if __name__ == "__main__":
    main()
