"""Runs clang-tidy on the project's C++ files, skipping those that passed before with the same contents.

  tidy.py [PATH_PREFIX...]
"""
import concurrent.futures
import functools
import hashlib
import json
import os
import pathlib
import re
import shlex
import subprocess
import sys
import threading

CLANG = "clang++-22"
TIDY = "clang-tidy-22"
ROOT = pathlib.Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
CACHE = pathlib.Path(os.environ.get("XDG_CACHE_HOME", pathlib.Path.home() / ".cache")) / "tensorstep" / "tidy"
QUOTED_INCLUDE = re.compile(rb'^\s*#\s*include\s+"([^"]+)"', re.MULTILINE)
PRECOMPILING = threading.Lock()

# Parsing these takes most of the time, so they are precompiled, once for each set of Qt modules.
COMMON_HEADERS = {
    "-std=c++20": "algorithm array atomic chrono cmath deque functional map memory mutex numeric optional random set "
                  "span string unordered_map variant vector fmt/core.h",
    "-DQT_WIDGETS_LIB": "QAction QApplication QBoxLayout QComboBox QJsonObject QLabel QMenu QPainter QToolBar QTreeView",
    "-DQT_TESTLIB_LIB": "QTest QTemporaryDir",
}


def compile_flags(command: str) -> list[str]:
    """Only the flags that decide what the source means."""
    words = shlex.split(command.replace("-isystem ", "-isystem"))
    return [word for word in words if word.startswith(("-I", "-isystem", "-D", "-std="))] + ["-fPIC"]


@functools.cache
def precompile(flags: tuple[str, ...]) -> list[str]:
    header = BUILD / f"tidy_{hashlib.sha256(repr(flags).encode()).hexdigest()[:8]}.h"
    header.write_text("".join(f"#include <{name}>\n" for flag in flags for name in COMMON_HEADERS.get(flag, "").split()))
    subprocess.run([CLANG, *flags, "-fpch-instantiate-templates", "-xc++-header", header, "-o", f"{header}.pch"],
                   check=True)
    return ["-include-pch", f"{header}.pch"]


def precompiled_headers(flags: list[str]) -> list[str]:
    shared = sorted(flag for flag in flags if "qt" in flag.lower() and not flag.startswith("-I"))
    with PRECOMPILING:
        return precompile(("-std=c++20", "-fPIC", *shared)) if "-std=c++20" in flags else []


@functools.cache
def read(path: pathlib.Path) -> bytes:
    return path.read_bytes()


def with_own_headers(source: pathlib.Path) -> list[pathlib.Path]:
    found = [source]
    for path in found:
        for name in QUOTED_INCLUDE.findall(read(path)):
            candidates = {folder / name.decode() for folder in (ROOT, path.parent)}
            found += sorted(header for header in candidates if header not in found and header.is_file())
    return found


def check(source: pathlib.Path, flags: list[str], setup: bytes) -> str:
    """Returns what clang-tidy objects to."""
    key = hashlib.sha256(setup + " ".join(flags).replace(str(ROOT), "").encode())
    for path in with_own_headers(source):
        key.update(str(path.relative_to(ROOT)).encode() + read(path))
    passed = CACHE / key.hexdigest()
    if passed.exists():
        return ""
    command = [TIDY, "--quiet", str(source), "--", *flags, *precompiled_headers(flags)]
    result = subprocess.run(command, cwd=BUILD, capture_output=True, text=True)
    if result.returncode != 0:
        return result.stdout or result.stderr or f"{source}: {TIDY} exited with {result.returncode}\n"
    passed.touch()
    return ""


def main() -> int:
    CACHE.mkdir(parents=True, exist_ok=True)
    setup = subprocess.run([TIDY, "--version"], check=True, capture_output=True).stdout + read(ROOT / ".clang-tidy")
    prefixes = tuple(str(ROOT / prefix) for prefix in sys.argv[1:] or [""])
    commands = {pathlib.Path(entry["file"]): compile_flags(entry["command"])
                for entry in json.loads(read(BUILD / "compile_commands.json"))
                if entry["file"].startswith(prefixes) and not entry["file"].startswith(f"{BUILD}/")}
    failed = 0
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        for objections in pool.map(lambda source: check(source, commands[source], setup), commands):
            print(objections, end="", flush=True)
            failed += bool(objections)
    print(f"clang-tidy: {len(commands) - failed} of {len(commands)} files are clean")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
