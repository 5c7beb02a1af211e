#!/usr/bin/python3
"""Has MinGW's compiler check all of core but core/platform, in build-mingw/. Arguments go to Ninja."""
import json
import pathlib
import shlex
import subprocess
import sys

ROOT = pathlib.Path(__file__).resolve().parents[1]
NATIVE = ROOT / "build"
BUILD = ROOT / "build-mingw"
COMPILER = ("x86_64-w64-mingw32-g++-posix -std=c++20 -Wall -Wextra -Wpedantic -Werror -Wno-missing-field-initializers "
            "-Wno-subobject-linkage -isystem include -MMD -MF $out.d -MT $out")
RULES = f"""
rule precompile
  command = {COMPILER} -x c++-header $in -o $out
  depfile = $out.d
rule check
  command = {COMPILER} $flags -include common.h -fsyntax-only $in && touch $out
  depfile = $out.d
  description = $in
build common.h.gch: precompile common.h
"""
COMMON_HEADERS = ["algorithm", "chrono", "cmath", "filesystem", "functional", "map", "set", "span", "fmt/core.h"]


def output_of(*command: str | pathlib.Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def link_library_headers() -> None:
    """Only theirs, since the rest of /usr/include is what must not be needed."""
    packages = [name for name in output_of(ROOT / "packaging/packages.sh", "build").split() if name.endswith("-dev")]
    (BUILD / "include").mkdir(parents=True, exist_ok=True)
    for header in map(pathlib.Path, output_of("dpkg-query", "--listfiles", *packages).splitlines()):
        link = BUILD / "include" / header.name
        if header.parent == pathlib.Path("/usr/include") and not link.exists():
            link.symlink_to(header)


def build_statements() -> str:
    """One for each of the native build's compilations."""
    statements = ""
    for entry in json.loads((NATIVE / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        target = words[words.index("-o") + 1]
        if not target.startswith("core/") or target.startswith("core/platform/") or "cmake_pch" in target:
            continue
        folders = [word[2:] if word.startswith("-I") else after for word, after in zip(words, words[1:])
                   if word.startswith(("-I", "-isystem"))]
        flags = shlex.join(f"-I{folder}" if NATIVE not in pathlib.Path(folder).parents else f"-isystem{folder}"
                           for folder in folders if folder.startswith(str(ROOT)))
        source = entry["file"].replace(" ", "$ ")
        statements += f"build {target}.checked: check {source} | common.h.gch\n  flags = {flags}\n"
    return statements


def main() -> int:
    subprocess.run([ROOT / "packaging/install_dependencies.sh", "mingw"], check=True)
    # For the generated headers.
    subprocess.run([ROOT / "packaging/build.sh", "tensorstep_model"], check=True)
    link_library_headers()
    if not (BUILD / "common.h").exists():
        (BUILD / "common.h").write_text("".join(f"#include <{header}>\n" for header in COMMON_HEADERS))
    (BUILD / "build.ninja").write_text(RULES + build_statements())
    return subprocess.run(["ninja", "-C", BUILD, "-k0", *sys.argv[1:]]).returncode


if __name__ == "__main__":
    sys.exit(main())
