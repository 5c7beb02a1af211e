#!/usr/bin/env python3
"""Checks the geometry rules on exported graphs, and counts their crossings beside those of Graphviz.

Usage: graph_quality.py TENSORSTEP MODEL...

`dot` gets the same boxes and all edges. Exits 1 if a rule is broken or `dot` has fewer crossings in all.
"""

import itertools
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

Point = tuple[float, float]
Line = list[Point]
Box = tuple[float, float, float, float]

POINTS_PER_INCH = 72


def export(program: str, model: str) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "graph.json"
        subprocess.run([program, "export", model, "--output", str(path)], check=True)
        return json.loads(path.read_text())


def bounds(line: Line) -> Box:
    xs, ys = zip(*line)
    return min(xs), min(ys), max(xs), max(ys)


def overlap(a: Box, b: Box) -> bool:
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


def count_violations(boxes: list[Box], lines: list[Line]) -> int:
    pieces = [bounds(list(piece)) for line in lines for piece in itertools.pairwise(line)]
    return (sum(overlap(a, b) for a, b in itertools.combinations(boxes, 2))
            + sum(overlap(piece, box) for piece in pieces for box in boxes))


def side(a: Point, b: Point, c: Point) -> bool:
    return (b[0] - a[0]) * (c[1] - a[1]) > (b[1] - a[1]) * (c[0] - a[0])


def count_crossings(lines: list[Line]) -> int:
    return sum(side(a, b, c) != side(a, b, d) and side(c, d, a) != side(c, d, b)
               for first, second in itertools.combinations(lines, 2) if overlap(bounds(first), bounds(second))
               for a, b in itertools.pairwise(first) for c, d in itertools.pairwise(second))


def flatten(spline: Line) -> Line:
    line = [spline[0]]
    for start in range(0, len(spline) - 3, 3):
        for t in (0.2, 0.4, 0.6, 0.8, 1.0):
            weights = ((1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t ** 3)
            x, y = (sum(w * p[axis] for w, p in zip(weights, spline[start:start + 4])) for axis in (0, 1))
            line.append((x, y))
    return line


def dot_lines(graph: Any) -> list[Line]:
    nodes = "".join(f'{n["id"]} [width={n["width"] / POINTS_PER_INCH}, height={n["height"] / POINTS_PER_INCH}];'
                    for n in graph["nodes"])
    edges = "".join(f'{edge["from"]} -> {edge["to"]};' for edge in graph["edges"])
    source = f'digraph {{ node [shape=box, fixedsize=true, label=""]; {nodes} {edges} }}'
    drawn = subprocess.run(["dot", "-Tjson"], input=source, text=True, capture_output=True, check=True)
    return [flatten(step["points"]) for edge in json.loads(drawn.stdout).get("edges", [])
            for step in edge["_draw_"] if step["op"] == "b"]


def main() -> int:
    program, *models = sys.argv[1:]
    print("nodes  stubs  broken rules  crossings  dot's  model")
    broken = ours = theirs = 0
    for model in models:
        graph = export(program, model)
        boxes = [(n["x"], n["y"], n["x"] + n["width"], n["y"] + n["height"]) for n in graph["nodes"]]
        lines = [edge["points"] for edge in graph["edges"]]
        violations = count_violations(boxes, lines)
        crossings, dot_crossings = count_crossings(lines), count_crossings(dot_lines(graph))
        stubs = sum(edge["stub"] for edge in graph["edges"])
        print(f"{len(boxes):5} {stubs:6} {violations:13} {crossings:10} {dot_crossings:6}  {model}")
        broken, ours, theirs = broken + violations, ours + crossings, theirs + dot_crossings
    print(f"{broken:26} {ours:10} {theirs:6}  in all")
    return 1 if broken or ours > theirs else 0


if __name__ == "__main__":
    sys.exit(main())
