"""Plants faults around a runner at random nodes of models, and counts how often and how soon `bisect` finds them."""
import argparse
import json
import pathlib
import random
import shlex
import subprocess
import sys
from typing import Any

PLANTER = pathlib.Path(__file__).resolve().parents[1] / "runners/faulty_runner.py"


def answer(*command: str) -> Any:
    return json.loads(subprocess.run(command, capture_output=True).stdout)


def places(graph: Any) -> list[tuple[int, int]]:
    """The convolutions that have one reader, each with that reader."""
    found = []
    for node, op in enumerate(graph["operators"]):
        readers = [index for index, other in enumerate(graph["operators"]) if op["outputs"][0] in other["inputs"]]
        if op["op"].endswith("CONV_2D") and len(readers) == 1 and op["outputs"][0] not in graph["outputs"]:
            found.append((node, readers[0]))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="tensorstep")
    parser.add_argument("runner", help="a healthy runner's command")
    parser.add_argument("models", nargs="+", help="each with an inputs.npz beside it")
    parser.add_argument("--count", type=int, default=3, help="nodes of each model")
    parser.add_argument("--faults", default="wrong,fused,crash")
    arguments = parser.parse_args()
    print("model nodes fault planted found runs")
    for model in arguments.models:
        graph = answer(arguments.program, "dump", model)["subgraphs"][0]
        inputs = str(pathlib.Path(model).with_name("inputs.npz"))
        for node, reader in random.Random(0).sample(places(graph), arguments.count):
            name = graph["tensors"][graph["operators"][node]["outputs"][0]]["name"]
            for fault in arguments.faults.split(","):
                runner = shlex.join([sys.executable, str(PLANTER), arguments.program, fault, "--at", name,
                                     "--around", arguments.runner])
                result = answer(arguments.program, "bisect", model, "--inputs", inputs, "--runner", runner, "--json")
                planted = [node, reader] if fault.startswith("fused") else [node]
                print(model, len(graph["operators"]), fault, planted,
                      "yes" if result["nodes"] == planted else f"NO: {result['verdict']}", result["runs"], flush=True)


if __name__ == "__main__":
    main()
