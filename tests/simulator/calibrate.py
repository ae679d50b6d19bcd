#!/usr/bin/env python3
"""Compares simulated times with this machine's, at one core and two. Run it with nothing else running.

The cost of moving a cache line may change from one run to the next, so each is simulated with its own.
"""

import argparse
import functools
import re
import statistics
import subprocess
import sys
from pathlib import Path

TOLERANCE = 0.25
FEWEST_CLOSE = 5

# At full size the bodies' time would hide the machine's, so most of these are mostly or wholly ts's own work.
CASES = (
    "fib work=0 leaves=100000",
    "fib leaves=1000",
    "invoke work=0 leaves=100000",
    "bulk work=10",
    "group_in_task work=10",
    "frame work=5",
    "high_frame work=10",
    "loops work=10",
)


def run(program: Path, words: str) -> tuple[float, int]:
    """The microseconds for a round, and the nanoseconds for a transfer."""
    output = subprocess.run([program, *words.split()], stdout=subprocess.PIPE, text=True, check=True).stdout
    found = re.search(r"transfer_ns=([0-9]+): ([0-9.]+) µs", output)
    if not found:
        sys.exit(f"{program} printed no time: {output}")
    return float(found[2]), int(found[1])


@functools.cache
def simulate(folder: Path, case: str, transfer_ns: int) -> float:
    return run(folder / "simulate", f"{case} rounds=5 transfer_ns={transfer_ns}")[0]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="that has simulate and simulate_native")
    parser.add_argument("--runs", type=int, default=9, help="of each real program (default: %(default)s)")
    options = parser.parse_args()
    for name in ("simulate", "simulate_native"):
        if not (options.folder / name).is_file():
            parser.error(f"{options.folder} has no {name}; build the target 'simulator'")
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    cases = [f"{case} cores={cores}" for case in CASES for cores in (1, 2)]
    native = options.folder.resolve() / "simulate_native"
    runs = [[run(native, f"{case} rounds=31") for case in cases] for _ in range(options.runs)]
    missed = set()
    print(f"{'':40}{'measured':>10}{'transfer':>10}{'simulated over measured':>25}")
    for case, results in zip(cases, zip(*runs, strict=True), strict=True):
        ratio = statistics.median(
            simulate(options.folder.resolve(), case, max(round(transfer / 5) * 5, 5)) / time for time, transfer in results
        )
        if abs(ratio - 1) > TOLERANCE:
            missed.add(case.rpartition(" ")[0])
        time, transfer = (statistics.median(column) for column in zip(*results, strict=True))
        print(f"{case:40}{time:7.0f} µs{f'{transfer:.0f} ns' if case.endswith('2') else '':>10}{ratio:25.2f}")
    close = len(CASES) - len(missed)
    print(f"{close} of {len(CASES)} workloads are within {TOLERANCE:.0%} on both one core and two.")
    return 0 if close >= FEWEST_CLOSE else 1


if __name__ == "__main__":
    sys.exit(main())
