"""Checks the direction of includes: the layers of docs/architecture.md, and that no folders include each other."""
import graphlib
import pathlib
import re
import sys

ROOT = pathlib.Path(__file__).resolve().parents[1]
INCLUDE = re.compile(r'^#include "((?:app|core|ui)/[^"]+)"', re.MULTILINE)
QT_INCLUDE = re.compile(r"^#include <Q", re.MULTILINE)
# MinGW has some of these, so packaging/mingw.py would let them pass.
SYSTEM_INCLUDE = re.compile(
    r"^#include <(sys/\w+|cxxabi|dirent|dlfcn|elf|fcntl|malloc|poll|pthread|signal|spawn|strings|unistd)\.h>",
    re.MULTILINE)
PANELS = "ui/panels"


def layers() -> list[str]:
    """Lowest first. The order of core is the one in which it is built."""
    core = re.findall(r"foreach\(folder ([^)]+)\)", (ROOT / "core/CMakeLists.txt").read_text())[0].split()
    return [*(f"core/{name}" for name in core), "ui/framework", "ui/graph", PANELS, "ui/shell", "app"]


def objection(source: pathlib.PurePath, header: pathlib.PurePath, order: list[str]) -> str | None:
    own, used = (next((layer for layer in order if path.is_relative_to(layer)), None) for path in (source, header))
    if own is None or used is None:
        return "which is in no layer"
    if order.index(used) > order.index(own):
        return f"but {own} lies below {used}"
    if own == used == PANELS and source.parts[2] != header.parts[2]:
        return "but no panel may use another"
    return None


def main() -> int:
    order = layers()
    problems: list[str] = []
    uses: dict[str, set[str]] = {}
    for path in sorted(path for top in ("app", "core", "ui") for path in (ROOT / top).rglob("*")):
        if path.suffix not in (".h", ".cpp"):
            continue
        source, text = path.relative_to(ROOT), path.read_text()
        if source.parts[0] == "core" and QT_INCLUDE.search(text):
            problems.append(f"{source} includes Qt, which core does without")
        if not source.is_relative_to("core/platform") and (system := SYSTEM_INCLUDE.search(text)):
            problems.append(f"{source} includes {system[1]}.h, which only core/platform may")
        for header in map(pathlib.PurePath, INCLUDE.findall(text)):
            if reason := objection(source, header, order):
                problems.append(f"{source} includes {header}, {reason}")
            if header.parent != source.parent:
                uses.setdefault(str(source.parent), set()).add(str(header.parent))
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as cycle:
        problems.append("these folders include each other: " + " <- ".join(cycle.args[1]))
    print("\n".join(problems) or f"layers: the includes of {len(uses)} folders point one way")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
