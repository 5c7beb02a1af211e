"""Measures how the subcommands grow with a graph, and whether they keep the memory budget. Exits 1 on a miss."""
import argparse
import os
import pathlib
import resource
import subprocess
import sys
import tempfile
from typing import NamedTuple

from tests.bench.scale_models import GRAPHS, Sketch, unet

# For ten times the graph. Caches and sorting make linear work grow by a little more than ten.
_MOST_GROWTH = 20
# Below this, growth is noise.
_LEAST_SECONDS = 0.25
# The program and its libraries, idle blocks, and the inputs.
_BYTES_BEYOND_BUDGET = 100 << 20
_MOST_COMPARE_TO_RUN = 3

_COMMANDS = {
    "info": "info MODEL",
    "dump": "dump MODEL",
    "ops": "ops MODEL --target tflm",
    "memory": "memory MODEL",
    "run": "run MODEL",
    "run --save-all": "run MODEL --save-all all.npz",
    "bench": "bench MODEL --runs 1",
    "diagnose": "diagnose MODEL",
    "explain": "explain MODEL OUTPUT 0",
    "compare": "compare MODEL MODEL",
    "export": "export MODEL --until end --output graph.svg",
    "export PDF": "export MODEL --output graph.pdf",
}
_RUNNING = list(_COMMANDS)[list(_COMMANDS).index("run"):]


class Usage(NamedTuple):
    cpu_seconds: float
    peak_bytes: int


class Bench:
    def __init__(self, program: pathlib.Path, folder: pathlib.Path, only: list[str]) -> None:
        self.misses: list[str] = []
        self._program = program
        self._folder = folder
        self._only = only

    def growth(self) -> None:
        print(f"{'CPU seconds at 10x (growth)':28}" + "".join(f"{name:>14}" for name in GRAPHS))
        small = {name: self._save(make(size // 10), f"{name}_1x") for name, (make, size) in GRAPHS.items()}
        large = {name: self._save(make(size), f"{name}_10x") for name, (make, size) in GRAPHS.items()}
        for command in self._chosen(list(_COMMANDS)):
            print(f"{command:28}", end="")
            for name in GRAPHS:
                before, after = (self._measure(command, models[name]).cpu_seconds for models in (small, large))
                print(f"{after:8.2f} ({after / before:3.0f})", end="", flush=True)
                if after > max(_LEAST_SECONDS, _MOST_GROWTH * before):
                    self.misses.append(f"{command} on {name} grows {after / before:.0f} times")
            print()

    def budget(self, side: int, budget_mib: int, cap_bytes: int) -> None:
        print(f"U-Net of {side}, budget {budget_mib} MiB, address space {cap_bytes >> 20} MiB")
        model = self._save(unet(side), f"unet_{side}")
        used = {}
        for command in self._chosen(_RUNNING):
            used[command] = usage = self._measure(command, model, f"--memory-budget {budget_mib}", cap_bytes)
            print(f"{command:28}{usage.cpu_seconds:8.2f} s{usage.peak_bytes >> 20:8} MiB", flush=True)
            # Each of the two models has the budget to itself.
            if usage.peak_bytes > (2 if command == "compare" else 1) * (budget_mib << 20) + _BYTES_BEYOND_BUDGET:
                self.misses.append(f"{command} on the U-Net of {side} holds {usage.peak_bytes >> 20} MiB")
        if {"compare", "run"} <= used.keys():
            ratio = used["compare"].cpu_seconds / used["run"].cpu_seconds
            if ratio > _MOST_COMPARE_TO_RUN:
                self.misses.append(f"compare on the U-Net of {side} takes {ratio:.1f} times run")

    def _chosen(self, commands: list[str]) -> list[str]:
        return [command for command in commands if not self._only or command in self._only]

    def _save(self, sketch: Sketch, name: str) -> dict[str, str]:
        """Returns what stands for the words in capitals of a command."""
        path = self._folder / f"{name}.tflite"
        sketch.save(path)
        return {"MODEL": path.name, "OUTPUT": f"t{sketch.graphs[0]['outputs'][-1]}"}

    def _measure(self, command: str, model: dict[str, str], options: str = "",
                 cap_bytes: int = resource.RLIM_INFINITY) -> Usage:
        words = [model.get(word, word) for word in f"{_COMMANDS[command]} {options}".split()]
        with tempfile.TemporaryFile("w+") as messages:
            child = subprocess.Popen([str(self._program), *words], cwd=self._folder, stdout=subprocess.DEVNULL,
                                     stderr=messages,
                                     preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (cap_bytes, cap_bytes)))
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
            if child.returncode != 0:
                messages.seek(0)
                self.misses.append(f"{' '.join(words)} exits {child.returncode}: {messages.read()[-200:].strip()}")
        (self._folder / "all.npz").unlink(missing_ok=True)
        return Usage(usage.ru_utime + usage.ru_stime, usage.ru_maxrss << 10)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m tests.bench.scale", description=__doc__)
    parser.add_argument("program", type=pathlib.Path, help="the built tensorstep")
    parser.add_argument("part", choices=["growth", "budget", "large"], help="large needs 13 GB of free disk")
    parser.add_argument("--only", nargs="+", default=[], choices=list(_COMMANDS), metavar="COMMAND")
    parser.add_argument("--keep", type=pathlib.Path, metavar="FOLDER", help="leave the models in this folder")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or pathlib.Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        bench = Bench(arguments.program.resolve(), folder, arguments.only)
        if arguments.part == "growth":
            bench.growth()
        elif arguments.part == "budget":
            bench.budget(320, 200, 1_000_000_000)
        else:
            bench.budget(1024, 2048, 4_000_000_000)
    for miss in bench.misses:
        print(f"Missed: {miss}")
    return 1 if bench.misses else 0


if __name__ == "__main__":
    sys.exit(main())
