#!/usr/bin/env python3
"""Builds ts and the peers that are installed, runs them in shuffled rounds, and prints how they compare."""

import argparse
import fnmatch
import json
import os
import platform
import random
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from scripts import chart, sweep, sweep_chart, tables
from scripts.building import Failure, add_build_options, build, run, run_script
from scripts.standings import LIBRARY_NAMES, WORKLOADS, Entry, Workload, rank

RUN_TIMEOUT_S = 300
ROUNDS, SWEEP_ROUNDS = 11, 5
CPUS = len(os.sched_getaffinity(0))
BEYOND_THE_CPUS = (
    "With more workers than CPUs, oneTBB still runs only a thread for each CPU,"
    " and Boost.Fiber is left out, since its idle threads spin and starve the others."
)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("workloads", nargs="*", metavar="WORKLOAD", help="a name, or a pattern such as 'frame*' (default: all)")
    add("--rounds", type=int, metavar="N", help=f"runs of each spelling (default: {ROUNDS}; {SWEEP_ROUNDS} in a sweep)")
    add(
        "--sweep",
        nargs="?",
        type=sweep.parse_counts,
        const=sweep.doubling_counts(CPUS),
        metavar="N,N,...",
        help="measure with 1 worker and with each of these counts (default: 2, 4, 8 and so on, up to all the CPUs)",
    )
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="a seed or size; bench_ts --help lists them")
    add("--checked", action="store_true", help="measure the checked build of ts, not Shipping")
    add("--markdown", type=Path, metavar="FILE", help="also write the summary as a Markdown table")
    add("--svg", type=Path, metavar="FILE", help="also draw the summary as a chart")
    add_build_options(parser)
    options = parser.parse_args()
    if options.rounds is None:
        options.rounds = SWEEP_ROUNDS if options.sweep else ROUNDS
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    for setting in options.set:
        if "=" not in setting:
            parser.error(f"--set takes NAME=VALUE, not '{setting}'")
        if options.sweep and setting.startswith("threads="):
            parser.error(f"--sweep sets the threads itself; drop --set {setting}, and list the counts after --sweep")
    for output in (options.markdown, options.svg):
        if output and not output.parent.is_dir():
            parser.error(f"cannot write {output}: there is no folder {output.parent}")
    return options


def select_workloads(patterns: list[str]) -> dict[str, Workload]:
    known = {workload.name: workload for workload in WORKLOADS}
    selected: dict[str, Workload] = {}
    for pattern in patterns or ["*"]:
        names = fnmatch.filter(known, pattern)
        if not names:
            raise Failure(f"no workload matches '{pattern}'; there are: {', '.join(known)}")
        selected |= {name: known[name] for name in names}
    return selected


def find_libraries(programs: Path) -> dict[str, str]:
    """The drivers that were built, each with its library's version if that is known."""
    lines = (programs / "drivers.txt").read_text(encoding="utf-8").splitlines()
    versions = {library: version for library, _, version in (line.partition(" ") for line in lines)}
    missing = [name for library, name in LIBRARY_NAMES.items() if library not in versions]
    if missing:
        print(f"Not installed, and so left out: {', '.join(missing)}", file=sys.stderr)
    return versions


def find_entries(
    programs: Path, libraries: list[str], workloads: dict[str, Workload], counts: Sequence[int | None]
) -> list[Entry]:
    return [
        Entry(workloads[name], library, spelling, count)
        for library in libraries
        for name, spelling in map(str.split, run([programs / f"bench_{library}", "--list"]).splitlines())
        if name in workloads
        for count in counts
        if not (count and count > CPUS and library == "boost_fiber")
    ]


def run_round(programs: Path, entries: list[Entry], settings: list[str]) -> None:
    """Workloads come in random order, and so do the worker counts of each. Rivals run back to back, shuffled too."""
    order = {workload.name: random.random() for workload in WORKLOADS}
    count_order = {(entry.workload.name, entry.workers): random.random() for entry in entries}

    def position(entry: Entry) -> tuple[float, float, float]:
        return order[entry.workload.name], count_order[entry.workload.name, entry.workers], random.random()

    for entry in sorted(entries, key=position):
        threads = [f"threads={entry.workers}"] if entry.workers else []
        arguments = [entry.workload.name, entry.spelling, *settings, *threads]
        output = run([programs / f"bench_{entry.library}", *arguments], RUN_TIMEOUT_S)
        entry.results.append(json.loads(output))


def describe_conditions(programs: Path, versions: dict[str, str], options: argparse.Namespace) -> str:
    model = re.search(r"^model name\s*: (.+)$", Path("/proc/cpuinfo").read_text(encoding="utf-8"), re.MULTILINE)
    machine = f"{CPUS} CPUs of {model[1] if model else platform.machine()}"
    toolchain = (programs / "toolchain.txt").read_text(encoding="utf-8").strip()
    libraries = ", ".join(
        f"{LIBRARY_NAMES[library]} {version}".strip() for library, version in versions.items() if library != "serial"
    )
    return (
        f"Medians of {options.rounds} shuffled round{'s' if options.rounds > 1 else ''}"
        f" with {', '.join(options.set) or 'the default settings'}, on {machine}; {toolchain}."
        f" {'Checked' if options.checked else 'Shipping'} {libraries}."
    )


def report(entries: list[Entry], conditions: str, counts: list[int] | None) -> tuple[str, str, str]:
    """The results as text, Markdown and SVG."""
    if not counts:
        standings = rank(entries)
        return (
            tables.as_text(standings, conditions),
            tables.as_markdown(standings, conditions),
            chart.as_svg(standings, conditions),
        )
    if counts[-1] > CPUS:
        conditions += f" {BEYOND_THE_CPUS}"
    curves = sweep.trace_curves(entries, counts)
    return (
        tables.sweep_as_text(curves, conditions),
        tables.sweep_as_markdown(curves, conditions),
        sweep_chart.as_svg(curves, conditions),
    )


def main() -> int:
    options = parse_options()
    workloads = select_workloads(options.workloads)
    programs = build("bench_drivers", "release" if options.checked else "shipping", options.build_dir)
    versions = find_libraries(programs)
    entries = find_entries(programs, list(versions), workloads, options.sweep or [None])
    for number in range(1, options.rounds + 1):
        print(f"Round {number} of {options.rounds}", file=sys.stderr)
        run_round(programs, entries, options.set)

    text, markdown, svg = report(entries, describe_conditions(programs, versions, options), options.sweep)
    print(text)
    if options.markdown:
        options.markdown.write_text(markdown, encoding="utf-8")
    if options.svg:
        options.svg.write_text(svg, encoding="utf-8")
    return 0


if __name__ == "__main__":
    run_script(main)
