"""Holds src/ to its layers: a file may use its own layer and those below, and reaches higher only through hooks.

It builds a copy of the library, checked and Shipping, and fails on:

- an object that uses a symbol of a higher layer, unless a header of hooks declares that symbol;
- an #include of a higher layer's header;
- a source file that is in no layer;
- a declared hook that nothing uses from below, in either build.

Then it plants each of those in the copy, to show that the check still sees them.
"""

from __future__ import annotations

import argparse
import json
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

# From the bottom. A file that is named here is in that layer, whichever layer has the rest of its folder.
LAYERS = [
    "platform",
    "base",
    "fiber",
    "scheduler",
    "sync/wait_list.[ch] sync/token.[ch] sync/token_internal.h",
    "task",
    "sync",
    "time",
    "pipe",
    "parallel",
    "graph",
    "journal",
    "harness",
    "trace",
    "digest",
    "runtime",
    "audit",
]
HOOK_HEADERS = ["*/hooks.h", "base/probes.h", "base/audit_hooks.h"]

ROOT = Path(__file__).resolve().parents[1]
WORK = (ROOT / "build" / "layers").resolve()
SOURCE = WORK / "source"  # a copy, so that changes can be planted in it
SRC = SOURCE / "src"
FLAVOURS = {"checked": "ON", "shipping": "OFF"}


class Plant(NamedTuple):
    """A change that shows whether the check works."""

    what: str
    additions: dict[str, str]  # the text to append to each file
    findings: list[str]  # all that the check must find besides what it found before


CALLEE = {"runtime/runtime.c": "int tsi_planted(void); int tsi_planted(void) { return 1; }"}
CALLER = {"base/error.c": "int tsi_planted(void); int tsi_caller(void); int tsi_caller(void) { return tsi_planted(); }"}
HOOK = {"fiber/hooks.h": "int tsi_planted(void);"}
PLANTS = [
    Plant("a call goes upward", CALLEE | CALLER,
          ["base/error.c uses tsi_planted, which runtime/runtime.c defines in a higher layer"]),
    Plant("a call goes upward to a hook", CALLEE | CALLER | HOOK, []),
    Plant("a hook has no caller", CALLEE | HOOK,
          ["fiber/hooks.h declares the hook tsi_planted, which nothing uses from a lower layer"]),
    Plant("an include goes upward", {"base/planted.h": '#include "graph/graph.h"'},
          ["base/planted.h includes graph/graph.h, from a higher layer"]),
    Plant("an include goes upward by a relative path", {"base/planted.h": '#include "../graph/graph.h"'},
          ["base/planted.h includes graph/graph.h, from a higher layer"]),
    Plant("an include goes upward within a folder", {"sync/wait_list.c": '#if 0\n#include "sync/latch.h"\n#endif'},
          ["sync/wait_list.c includes sync/latch.h, from a higher layer"]),
    Plant("an include goes downward", {"graph/planted.h": '#include "base/error.h"'}, []),
    Plant("a file is in no layer", {"planted/planted.h": ""}, ["planted/planted.h is in no layer"]),
]


def run(*command: str | Path) -> str:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"{result.stdout}{result.stderr}\n{command[0]} failed")
    return result.stdout


def name_of(path: Path) -> str:
    return path.relative_to(SRC).as_posix()


def layer_of(file: str) -> int | None:
    for level, layer in enumerate(LAYERS):
        if any(fnmatchcase(file, pattern) for pattern in layer.split()):
            return level
    folder = file.partition("/")[0]
    return LAYERS.index(folder) if folder in LAYERS else None


def is_upward(user: str, used: str) -> bool:
    low, high = layer_of(user), layer_of(used)
    return low is not None and high is not None and low < high


def code_of(path: Path) -> str:
    """The file without its comments, and with continued lines joined."""
    literal_or_comment = r"""("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|/\*.*?\*/|//[^\n]*"""
    text = path.read_text(encoding="utf-8").replace("\\\n", "")
    return re.sub(literal_or_comment, lambda match: match[1] or " ", text, flags=re.DOTALL)


def check_files() -> Iterator[str]:
    """Reads the text, so it also covers other systems' files and every branch of an #if."""
    for path in SRC.rglob("*.[ch]"):
        file = name_of(path)
        if layer_of(file) is None:
            yield f"{file} is in no layer"
        for included in re.findall(r'^\s*#\s*include\s*["<]([^">]+)', code_of(path), re.MULTILINE):
            candidates = [(folder / included).resolve() for folder in (path.parent, SRC)]
            header = next((each for each in candidates if each.is_file() and each.is_relative_to(SRC)), None)
            if header and is_upward(file, name_of(header)):
                yield f"{file} includes {name_of(header)}, from a higher layer"


def declared_in(header: Path) -> Iterator[str]:
    """The functions and variables that a header declares, in every branch of an #if."""
    code = re.sub(r"^\s*#.*", "", code_of(header), flags=re.MULTILINE)
    count = 1
    while count:  # innermost first, a function's body ends its declaration and a struct's members go
        code, count = re.subn(r"(\)\s*)?\{[^{}]*\}", lambda match: ");" if match[1] else " ", code)
    for declaration in code.split(";"):
        words = set(re.findall(r"\w+", declaration))
        if words & {"typedef", "static", "_Static_assert"} or not ("extern" in words or "(" in declaration):
            continue
        # The name is the first of ours that is followed by parameters, a bound, a `)` as in (*name), or nothing.
        if name := re.search(r"\b(tsi?_\w+)\s*(?:\((?!\s*\*)|\[|\)|$)", declaration):
            yield name[1]
        else:
            sys.exit(f"Cannot find the name in this declaration of {name_of(header)}: {declaration.strip()}")


def build(flavour: str) -> dict[Path, str]:
    """Returns each object file with the name of its source. Unoptimised, so that no call is optimised away."""
    folder = WORK / flavour
    if not folder.exists():
        run("cmake", "-S", SOURCE, "-B", folder, "-G", "Ninja", "-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_C_COMPILER=gcc",
            f"-DTS_SAFETY_CHECKS={FLAVOURS[flavour]}", "-DTS_BUILD_SAMPLES=OFF", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
    run("cmake", "--build", folder)
    objects = {}
    for entry in json.loads((folder / "compile_commands.json").read_text(encoding="utf-8")):
        source, output = Path(entry["file"]), re.search(r" -o (\S+)", entry["command"])
        if source.is_relative_to(SRC) and output:
            objects[Path(entry["directory"], output[1])] = name_of(source)
    return objects


def upward_uses(flavour: str) -> Iterator[tuple[str, str, str]]:
    """Each user, symbol and definer, where the definer is in the higher layer."""
    objects = build(flavour)
    uses, definitions = [], {}
    for line in run("nm", "--portability", "--print-file-name", "--extern-only", *objects).splitlines():
        path, _, rest = line.rpartition(": ")
        symbol, kind = rest.split()[:2]
        if kind in "Uwv":
            uses.append((objects[Path(path)], symbol))
        elif symbol.startswith(("ts_", "tsi_")):  # audit also defines the C library's names
            definitions[symbol] = objects[Path(path)]
    for user, symbol in uses:
        if symbol in definitions and is_upward(user, definitions[symbol]):
            yield user, symbol, definitions[symbol]


def check_symbols() -> Iterator[str]:
    headers = [path for pattern in HOOK_HEADERS for path in SRC.glob(pattern)]
    hooks = {hook: name_of(header) for header in headers for hook in declared_in(header)}
    uses = {use for flavour in FLAVOURS for use in upward_uses(flavour)}
    for user, symbol, definer in uses:
        if symbol not in hooks:
            yield f"{user} uses {symbol}, which {definer} defines in a higher layer"
    for hook in hooks.keys() - {symbol for _, symbol, _ in uses}:
        yield f"{hooks[hook]} declares the hook {hook}, which nothing uses from a lower layer"


def findings() -> set[str]:
    return {*check_files(), *check_symbols()}


def prove(plant: Plant, before: set[str]) -> None:
    originals = {file: (SRC / file).read_bytes() for file in plant.additions if (SRC / file).exists()}
    for file, text in plant.additions.items():
        (SRC / file).parent.mkdir(exist_ok=True)
        (SRC / file).write_bytes(originals.get(file, b"") + f"\n{text}\n".encode())
    found = sorted(findings() - before)
    for file in plant.additions:
        if file in originals:
            (SRC / file).write_bytes(originals[file])
        else:
            (SRC / file).unlink()
    if found != plant.findings:
        sys.exit(f"The check gives the wrong answer when {plant.what}: {found}, not {plant.findings}")
    print(f"{'Fails' if found else 'Passes'}, as it should, when {plant.what}.")


def copy_source() -> None:
    shutil.rmtree(WORK, ignore_errors=True)
    for folder in ("cmake", "include", "src"):
        shutil.copytree(ROOT / folder, SOURCE / folder)
    for file in ("CMakeLists.txt", "LICENSE"):
        shutil.copy(ROOT / file, SOURCE)


def main() -> None:
    argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter).parse_args()
    copy_source()
    found = findings()
    for finding in sorted(found):
        print(f"src/{finding}")
    for plant in PLANTS:
        prove(plant, found)
    if found:
        sys.exit("src/ breaks its layers, as listed above. See CONTRIBUTING.md.")
    print("Both libraries keep to their layers.")


if __name__ == "__main__":
    main()
