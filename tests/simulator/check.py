#!/usr/bin/env python3
"""Prints the simulated figures beside their targets, and fails if one has fallen back from what is recorded here."""

import argparse
import os
import re
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

CORES = (16, 64)
SLACK, WIDE_SLACK = 0.05, 0.15
"""Any change to the sources moves the timing of every race, and with it each figure. Some depend on only a few."""


@dataclass(frozen=True)
class Case:
    words: str
    recorded: tuple[float, float]
    target: tuple[float, float] | None = None
    is_slow: bool = False
    slack: float = SLACK

    @property
    def is_wake_up(self) -> bool:
        """Its figure is in wake-up latencies. The others' is a percentage of a perfect split."""
        return "asleep=1" in self.words


CASES = (
    Case("fib rounds=3", (90.1, 80.7), (90, 80), is_slow=True),
    Case("invoke rounds=3", (90.0, 87.2), is_slow=True),
    Case("fib leaves=1000", (76.5, 65.7), slack=WIDE_SLACK),
    Case("invoke leaves=1000", (75.4, 67.5), slack=WIDE_SLACK),
    Case("bulk rounds=3", (97.1, 92.2), (90, 80)),
    Case("frame", (96.8, 85.1), (90, 80)),
    Case("high_frame", (96.2, 84.4), (90, 80)),
    Case("low_frame", (95.6, 84.0), (90, 80)),
    Case("frame work=10", (81.9, 45.4), slack=2 * WIDE_SLACK),  # a seed gives about 65 or 86
    Case("loops rounds=3", (85.8, 75.6), (85, 70)),
    Case("group rounds=1", (83.5, 15.0), is_slow=True, slack=WIDE_SLACK),
    Case("group_in_task rounds=1", (87.4, 13.6), is_slow=True, slack=WIDE_SLACK),
    Case("frame asleep=1", (2.72, 3.86), (3, 4), slack=WIDE_SLACK),
    Case("loops asleep=1 work=1000 rounds=3", (2.65, 3.89), (3, 4), slack=WIDE_SLACK),
    Case("fib asleep=1 leaves=1000", (2.88, 4.49), (3, 4), slack=WIDE_SLACK),
    Case("bulk asleep=1 rounds=3", (2.67, 3.89), (3, 4), slack=WIDE_SLACK),
)


def simulate(program: Path, words: str) -> str:
    return subprocess.run([program, *words.split()], stdout=subprocess.PIPE, text=True, check=True).stdout


def figure(program: Path, case: Case, cores: int, seeds: int) -> float:
    pattern = r"after (\S+) wake-up" if case.is_wake_up else r"(\S+)% efficient"
    outputs = (simulate(program, f"{case.words} cores={cores} seed={seed}") for seed in range(1, seeds + 1))
    return statistics.median(float((re.findall(pattern, output) or ["inf"])[0]) for output in outputs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the path of simulate")
    parser.add_argument("--short", action="store_true", help="three seeds in place of five, and no slow case")
    options = parser.parse_args()
    program = options.program.resolve()
    if not program.is_file():
        parser.error(f"there is no file {program}; build the target 'simulator'")
    once, again = (simulate(program, "frame asleep=1 rounds=1") for _ in range(2))
    if once != again or once == simulate(program, "frame asleep=1 rounds=1 seed=2"):
        sys.exit("A simulation must repeat with one seed, and differ with another.")

    cells = [(case, i) for case in CASES if not (options.short and case.is_slow) for i in range(len(CORES))]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        figures = pool.map(lambda cell: figure(program, cell[0], CORES[cell[1]], 3 if options.short else 5), cells)
        print(f"{'':36}{'cores':>6}{'simulated':>11}{'recorded':>10}{'target':>8}")
        regressions = 0
        for (case, i), value in zip(cells, figures, strict=True):
            cost, recorded_cost = (value, case.recorded[i]) if case.is_wake_up else (case.recorded[i], value)
            has_regressed = cost > recorded_cost * (1 + case.slack)
            regressions += has_regressed
            target = f"{case.target[i]:g}" if case.target else ""
            row = f"{case.words:36}{CORES[i]:6}{value:11.{2 if case.is_wake_up else 1}f}{case.recorded[i]:10g}{target:>8}"
            print(row + ("  REGRESSED" if has_regressed else ""), flush=True)
    return 1 if regressions else 0


if __name__ == "__main__":
    sys.exit(main())
