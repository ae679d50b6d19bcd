"""Holds the shared libraries to the interface recorded beside this file.

A new call or enumerator passes, and so does a field that takes the place of reserved slots. Any other
change to a public symbol or type fails. The baselines are for x86-64 Linux with GCC.
"""

from __future__ import annotations

import argparse
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
WORK = ROOT / "build" / "abi"
SOURCE = WORK / "source"  # a copy, so that changes can be planted in it
FLAVOURS = {"checked": "ON", "shipping": "OFF"}
ABIDIFF_ERROR_BITS = 3


class Plant(NamedTuple):
    """A change that shows whether the check works."""

    what: str
    file: str
    pattern: str
    replacement: str
    blamed: str | None  # what the report must name; None if the change is compatible


TIMERS = "include/ts/timers.h"
SLEEP = r"(struct ts_sleep_options \{)([^}]*)void \*reserved\[(\d+)\];"
PLANTS = [
    Plant("a slot becomes a field", TIMERS, SLEEP, r"\1\2 int added; void *reserved[\3 - 1];", None),
    Plant("a field moves", TIMERS, SLEEP, r"\1 int added; \2 void *reserved[\3 - 1];", "ts_sleep_options"),
    Plant("a struct grows", TIMERS, SLEEP, r"\1\2 int added; void *reserved[\3];", "ts_sleep_options"),
    Plant("an enumerator moves", "include/ts/versioned.h", "TS_RESYNC_COPY,", r"TS_ADDED, \g<0>", "TS_RESYNC_COPY"),
    Plant("a call goes", TIMERS, "TS_API (uint64_t ts_now)", r"\1", "ts_now"),
    Plant("a private struct grows", "src/graph/graph.h", r"struct ts_graph \{", r"\g<0> char added[64];", None),
]


def run(*command: str | Path) -> None:
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"{result.stdout}\n{command[0]} failed")


def copy_source() -> None:
    shutil.rmtree(WORK, ignore_errors=True)
    for folder in ("cmake", "include", "src"):
        shutil.copytree(ROOT / folder, SOURCE / folder)
    shutil.copy(ROOT / "CMakeLists.txt", SOURCE)


def public_structs() -> set[str]:
    headers = "".join(path.read_text() for path in (SOURCE / "include" / "ts").glob("*.h"))
    return set(re.findall(r"^typedef struct (\w+) \{", headers, re.MULTILINE))


def keep_only_public(corpus: Element) -> None:
    """Leaves the exported calls and the types that they reach, sorted, with every other struct opaque.

    abidw's own filter goes by a header's base name, and src has a task.h and a graph.h too.
    """
    units = corpus.findall("abi-instr")
    types = {item.attrib["id"]: item for unit in units for item in unit if "id" in item.attrib}
    calls = [item for unit in units for item in unit if "elf-symbol-id" in item.attrib]
    public = public_structs()
    reached: dict[str, Element] = {}
    pending = list(calls)
    while pending:
        item = pending.pop()
        if item.tag == "class-decl" and item.attrib["name"] not in public:
            kept = {key: item.attrib[key] for key in ("name", "is-struct", "id")}
            item.clear()
            item.attrib.update({**kept, "is-declaration-only": "yes"})
        for part in item.iter():
            if (wanted := part.get("type-id")) and wanted not in reached:
                reached[wanted] = types[wanted]
                pending.append(types[wanted])
    if missing := public - {item.get("name") for item in reached.values() if item.find("data-member") is not None}:
        sys.exit(f"No exported call reaches {', '.join(sorted(missing))}, so its layout would go unchecked.")
    for unit in units:
        corpus.remove(unit)
    merged = ElementTree.SubElement(corpus, "abi-instr", {"address-size": "64", "path": "ts", "language": "LANG_C11"})
    merged.extend(sorted([*reached.values(), *calls], key=lambda x: (x.tag, x.get("name", ""), x.get("id", ""))))


def describe(flavour: str) -> Element:
    """Builds the library, and returns its interface."""
    folder = WORK / flavour
    run("cmake", "-S", SOURCE, "-B", folder, "-G", "Ninja", "-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_C_COMPILER=gcc",
        "-DBUILD_SHARED_LIBS=ON", f"-DTS_SAFETY_CHECKS={FLAVOURS[flavour]}", "-DTS_BUILD_SAMPLES=OFF",
        "-DTS_INSTALL=OFF", "-DTS_LIBBACKTRACE=OFF")
    run("cmake", "--build", folder, "--target", "ts")
    run("abidw", "--exported-interfaces-only", "--no-corpus-path", "--no-elf-needed", "--no-show-locs",
        "--no-parameter-names", "--type-id-style", "hash", "--out-file", folder / "whole.xml",
        folder / f"libts-{flavour}.so")
    corpus = ElementTree.parse(folder / "whole.xml").getroot()
    keep_only_public(corpus)
    return corpus


def save(corpus: Element, path: Path) -> Path:
    ElementTree.indent(corpus, " ")
    path.write_text(ElementTree.tostring(corpus, encoding="unicode") + "\n")
    return path


def empty_the_slots(old: Element, new: Element) -> None:
    """Drops whatever lies in the baseline's reserved slots. The size of each struct stays, to be compared."""
    slots_at = {
        struct.attrib["name"]: int(member.attrib["layout-offset-in-bits"])
        for struct in old.iter("class-decl")
        for member in struct.findall("data-member/var-decl[@name='reserved']/..")
    }
    for struct in [*old.iter("class-decl"), *new.iter("class-decl")]:
        for member in struct.findall("data-member"):
            if int(member.attrib["layout-offset-in-bits"]) >= slots_at.get(struct.attrib["name"], sys.maxsize):
                struct.remove(member)


def incompatibilities(flavour: str) -> str:
    old, new = ElementTree.parse(HERE / f"{flavour}.xml").getroot(), describe(flavour)
    empty_the_slots(old, new)
    paths = [save(old, WORK / "old.xml"), save(new, WORK / "new.xml")]
    result = subprocess.run(["abidiff", "--no-default-suppression", "--no-added-syms", *paths],
                            capture_output=True, text=True, check=False)
    if result.returncode < 0 or result.returncode & ABIDIFF_ERROR_BITS:
        sys.exit(f"{result.stderr}\nabidiff failed")
    return result.stdout if result.returncode != 0 else ""


def prove(plant: Plant) -> None:
    path = SOURCE / plant.file
    original = path.read_text()
    planted, count = re.subn(plant.pattern, plant.replacement, original, count=1)
    if count == 0:
        sys.exit(f"Cannot plant '{plant.what}': nothing in {plant.file} matches {plant.pattern}")
    path.write_text(planted)
    report = incompatibilities("shipping")
    path.write_text(original)
    if not (plant.blamed in report if plant.blamed else not report):
        sys.exit(f"{report}\nThe check gives the wrong answer when {plant.what}.")
    print(f"{'Fails' if report else 'Passes'}, as it should, when {plant.what}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--refresh", action="store_true", help="record today's interface as the baseline")
    refresh = parser.parse_args().refresh
    copy_source()
    for flavour in FLAVOURS:
        if refresh:
            save(describe(flavour), HERE / f"{flavour}.xml")
        elif report := incompatibilities(flavour):
            sys.exit(f"{report}\nThe {flavour} library breaks its baseline. See CONTRIBUTING.md.")
    if not refresh:
        print("Both libraries keep to their baselines.")
        for plant in PLANTS:
            prove(plant)


if __name__ == "__main__":
    main()
