"""Runs clang-tidy on the project's C++ files, skipping those that passed before with the same contents.

  tidy.py [PATH_PREFIX...]

Most of the time for one file goes into the headers, so files are checked in batches, each one translation unit.
Only a file that is checked alone can fail: what a batch objects to may come from putting its files together.
"""
import concurrent.futures
import dataclasses
import functools
import hashlib
import json
import os
import pathlib
import re
import shlex
import subprocess
import sys
import tempfile
import threading

CLANG = "clang++-22"
TIDY = "clang-tidy-22"
ROOT = pathlib.Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
CONFIG = BUILD / "tidy.yaml"
CACHE = pathlib.Path(os.environ.get("XDG_CACHE_HOME", pathlib.Path.home() / ".cache")) / "tensorstep" / "tidy"
BATCH_SIZE = 20
QUOTED_INCLUDE = re.compile(rb'^\s*#\s*include\s+"([^"]+)"', re.MULTILINE)
OUTER_NAME = re.compile(rb"^(?:(?:struct|class|enum class) |(?!namespace)\w[^(={\n]* (?=\w+ ?[(={]))(\w+)",
                        re.MULTILINE)
OBJECTION = re.compile(r"^(\S.*?):\d+:\d+: error: ", re.MULTILINE)
COMPILE_ERROR = re.compile(r"^(\S.*?):\d+:\d+: error: .*\[clang-diagnostic-error\]$", re.MULTILINE)
PRECOMPILING = threading.Lock()

# Precompiled once for each set of Qt modules.
COMMON_HEADERS = {
    "-std=c++20": "algorithm array atomic chrono cmath deque functional map memory mutex numeric optional random set "
                  "span string unordered_map variant vector fmt/core.h",
    "-DQT_WIDGETS_LIB": "QAction QApplication QBoxLayout QComboBox QJsonObject QLabel QMenu QPainter QToolBar "
                        "QTreeView",
    "-DQT_TESTLIB_LIB": "QTest QTemporaryDir",
}


@dataclasses.dataclass(frozen=True)
class Source:
    path: pathlib.Path
    flags: tuple[str, ...]


def compile_flags(command: str) -> tuple[str, ...]:
    """Only the flags that decide what the source means."""
    words = shlex.split(command.replace("-isystem ", "-isystem"))
    return (*(word for word in words if word.startswith(("-I", "-isystem", "-D", "-std="))), "-fPIC")


@functools.cache
def precompile(flags: tuple[str, ...]) -> list[str]:
    header = BUILD / f"tidy_{hashlib.sha256(repr(flags).encode()).hexdigest()[:8]}.h"
    names = [name for flag in flags for name in COMMON_HEADERS.get(flag, "").split()]
    header.write_text("".join(f"#include <{name}>\n" for name in names))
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


@functools.cache
def with_own_headers(source: pathlib.Path) -> list[pathlib.Path]:
    found = [source]
    for path in found:
        for name in QUOTED_INCLUDE.findall(read(path)):
            candidates = {folder / name.decode() for folder in (ROOT, path.parent)}
            found += sorted(header for header in candidates if header not in found and header.is_file())
    return found


def custom_check(name: str, query: str, message: str) -> dict[str, object]:
    return {"Name": name, "Query": query, "Diagnostic": [{"BindName": "outer", "Message": message, "Level": "Warning"}]}


def double_destruction_check() -> dict[str, object]:
    """GCC 12 destroys the members of a braced member twice when the initializer of a later member throws."""
    most_members = 12
    of_class = "hasType(hasUnqualifiedDesugaredType(recordType(hasDeclaration(cxxRecordDecl({})))))".format
    standard = of_class("isInStdNamespace()")
    owning = f"anyOf({standard}, {of_class(f'has(fieldDecl({standard}))')})"
    braced = (f"initListExpr(has(expr({owning}, "
              "hasDescendant(expr(anyOf(declRefExpr(), cxxThisExpr()))))))")
    own_call = "invocation(hasDeclaration(functionDecl(unless(isExpansionInSystemHeader()), unless(isImplicit()))))"
    throwing = f"expr(unless(initListExpr()), anyOf({own_call}, hasDescendant({own_call})))"
    pairs = ", ".join(f"allOf(hasInit({first}, braced), hasInit({later}, throwing))"
                      for later in range(most_members) for first in range(later))
    query = (f"let braced {braced}\nlet throwing {throwing}\nmatch initListExpr(unless(isExpansionInSystemHeader()), "
             f"hasType(hasUnqualifiedDesugaredType(recordType())), anyOf({pairs})).bind(\"outer\")")
    return custom_check("double-destruction", query,
                        "name the type of the braced member, or GCC 12 frees it twice when a later initializer throws")


def path_conversion_check() -> dict[str, object]:
    query = ('match cxxMemberCallExpr(unless(isExpansionInSystemHeader()), '
             'callee(cxxConversionDecl(ofClass(hasName("::std::filesystem::path"))))).bind("outer")')
    return custom_check("path-as-string", query, "keep the Path or write string(): only POSIX has this conversion")


@functools.cache
def setup() -> bytes:
    return subprocess.run([TIDY, "--version"], check=True, capture_output=True).stdout + read(CONFIG)


def pass_mark(source: Source) -> pathlib.Path:
    """The file that exists once `source` has passed with these contents, headers and settings."""
    key = hashlib.sha256(setup() + " ".join(source.flags).replace(str(ROOT), "").encode())
    for path in with_own_headers(source.path):
        key.update(str(path.relative_to(ROOT)).encode() + read(path))
    return CACHE / key.hexdigest()


@functools.cache
def outer_names(path: pathlib.Path) -> frozenset[bytes]:
    """What the file seems to declare outside functions and classes. A name missed here only costs time."""
    return frozenset(OUTER_NAME.findall(read(path)))


@functools.cache
def included_names(path: pathlib.Path) -> frozenset[bytes]:
    return frozenset(name for header in with_own_headers(path)[1:] for name in outer_names(header))


def clashes(path: pathlib.Path, other: pathlib.Path) -> bool:
    """Whether `other` brings in a name that `path` takes for its own."""
    names = outer_names(path)
    return bool(names & outer_names(other) or (names & included_names(other)) - included_names(path))


@functools.cache
def batch_key(source: Source) -> object:
    """Equal for files that may share a batch. Macros would leak into the files that follow."""
    if source.path.suffix != ".cpp" or b"#define" in read(source.path):
        return source
    return [flag for flag in source.flags if "_autogen" not in flag]


def in_batches(sources: list[Source]) -> list[list[Source]]:
    batches: list[list[Source]] = []
    for source in sources:
        for batch in batches:
            if (len(batch) < BATCH_SIZE and batch_key(batch[0]) == batch_key(source)
                    and not any(clashes(source.path, each.path) or clashes(each.path, source.path) for each in batch)):
                batch.append(source)
                break
        else:
            batches.append([source])
    return sorted(batches, key=len, reverse=True)


def run_tidy(batch: list[Source]) -> str:
    """Returns what clang-tidy objects to."""
    flags = list(dict.fromkeys(flag for source in batch for flag in source.flags))
    with tempfile.NamedTemporaryFile("w", dir=BUILD, prefix="tidy_", suffix=batch[0].path.suffix) as unit:
        for index, source in enumerate(batch):
            unit.write(f'#define main main{index}\n#include "{source.path}" // NOLINT\n#undef main\n')
        unit.flush()
        command = [TIDY, "--quiet", "--experimental-custom-checks", f"--config-file={CONFIG}", unit.name,
                   "--", "-ferror-limit=0", *flags, *precompiled_headers(flags)]
        result = subprocess.run(command, cwd=BUILD, capture_output=True, text=True)
    if result.returncode == 0:
        return ""
    return result.stdout or result.stderr or f"{batch[0].path}: {TIDY} exited with {result.returncode}\n"


def partition(batch: list[Source], paths: list[str]) -> tuple[list[Source], list[Source]]:
    """The sources that are or include one of `paths`, and the others."""
    named = [source for source in batch if any(str(path) in paths for path in with_own_headers(source.path))]
    return named, [source for source in batch if source not in named]


def check(batch: list[Source]) -> list[str]:
    """Returns the objections to each file that fails."""
    objections = run_tidy(batch)
    if objections and len(batch) == 1:
        return [objections]
    broken = COMPILE_ERROR.findall(objections)
    suspects, others = partition(batch, broken or OBJECTION.findall(objections))
    if broken or (objections and not suspects):
        half = len(batch) // 2
        return check(suspects) + check(others) if suspects and others else check(batch[:half]) + check(batch[half:])
    for source in others:
        pass_mark(source).touch()
    return [failure for source in suspects for failure in check([source])]


def files_in(unit: pathlib.Path) -> list[str]:
    """The project's files that one compiler call takes."""
    if unit.parent != BUILD / "units":
        return [str(unit)]
    return [str(ROOT / name.decode()) for name in QUOTED_INCLUDE.findall(read(unit))]


def sources_under(prefixes: list[str]) -> list[Source]:
    wanted = tuple(str(ROOT / prefix) for prefix in prefixes or [""])
    commands = {file: entry["command"] for entry in json.loads(read(BUILD / "compile_commands.json"))
                for file in files_in(pathlib.Path(entry["file"]))}
    return [Source(pathlib.Path(file), compile_flags(command)) for file, command in sorted(commands.items())
            if file.startswith(wanted) and not file.startswith(f"{BUILD}/")]


def main() -> int:
    CACHE.mkdir(parents=True, exist_ok=True)
    checks = json.dumps([double_destruction_check(), path_conversion_check()])
    CONFIG.write_text((ROOT / ".clang-tidy").read_text() + f"CustomChecks: {checks}")
    sources = sources_under(sys.argv[1:])
    unchecked = [source for source in sources if not pass_mark(source).exists()]
    failed = 0
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        for failures in pool.map(check, in_batches(unchecked)):
            print("".join(failures), end="", flush=True)
            failed += len(failures)
    print(f"clang-tidy: {len(sources) - failed} of {len(sources)} files are clean")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
