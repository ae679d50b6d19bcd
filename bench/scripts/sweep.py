"""The comparison at several worker counts: choosing the counts, and the speed-ups that follow."""

import argparse
import re
from dataclasses import dataclass

from scripts.standings import WORKLOADS, Entry, Standing, Workload, rank

MOST_WORKERS = 1024


def doubling_counts(cpus: int) -> list[int]:
    """1, 2, 4 and so on, ending with the number of CPUs."""
    most = min(cpus, MOST_WORKERS)
    return sorted({1 << power for power in range(most.bit_length())} | {most})


def parse_counts(text: str) -> list[int]:
    """The counts in a list such as "8,24", in rising order. 1 is always there, as the base of the speed-ups."""
    if not re.fullmatch(r"\s*[0-9]+\s*(,\s*[0-9]+\s*)*", text):
        hint = "; name workloads before --sweep" if re.match(r"[a-z*?\[]", text) else ""
        raise argparse.ArgumentTypeError(f"takes worker counts such as 1,8,24, not '{text}'{hint}")
    counts = sorted({1, *map(int, text.split(","))})
    for count in counts:
        if not 1 <= count <= MOST_WORKERS:
            raise argparse.ArgumentTypeError(f"a worker count must be from 1 to {MOST_WORKERS}, not {count}")
    return counts


@dataclass(frozen=True)
class Curve:
    workload: Workload
    standings: dict[int, Standing]
    """By rising worker count."""

    def speed_up(self, entry: Entry) -> float:
        """The entry's work per second, over that of ts with one worker."""
        assert entry.workers
        gain = self.standings[1].ts.cost / entry.cost
        return gain * entry.workers if self.workload.is_efficiency else gain


def trace_curves(entries: list[Entry], counts: list[int]) -> list[Curve]:
    curves = [Curve(workload, {}) for workload in WORKLOADS]
    for count in counts:
        for standing in rank([entry for entry in entries if entry.workers == count]):
            curves[WORKLOADS.index(standing.workload)].standings[count] = standing
    return [curve for curve in curves if curve.standings]
