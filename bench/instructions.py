#!/usr/bin/env python3
"""Counts the instructions of the main paths with callgrind, and fails if one has risen above its baseline."""

import argparse
import json
import re
import shutil
import tempfile
from pathlib import Path

from scripts.building import Failure, add_build_options, build, install_tools, run, run_script

BASELINE = Path(__file__).resolve().with_name("instructions.json")
TIMEOUT_S = 300

# A path of a dozen instructions would otherwise fail over a single one.
SLACK_INSTRUCTIONS = 2

Counts = dict[str, float]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--update", action="store_true", help="store the counts as this compiler's baseline")
    add("--tolerance", type=float, default=5, metavar="PERCENT", help="the rise allowed (default: %(default)s)")
    add("--dumps", type=Path, metavar="DIR", help="keep a profile of each path there, for callgrind_annotate")
    add_build_options(parser)
    options = parser.parse_args()
    if not options.tolerance >= 0:
        parser.error("--tolerance must be 0 or more")
    return options


def count(program: Path, keep: Path | None) -> Counts:
    """Instructions per item, for each counted case."""
    counts = {}
    with tempfile.TemporaryDirectory() as folder:
        output = f"--callgrind-out-file={folder}/dump"
        run(["valgrind", "--tool=callgrind", "--collect-atstart=no", output, program], TIMEOUT_S)
        for dump in Path(folder).glob("dump.*"):
            profile = dump.read_text(encoding="utf-8", errors="replace")
            label = re.search(r"^desc: Trigger: Client Request: (\S+) (\d+)$", profile, re.MULTILINE)
            total = re.search(r"^totals: ([1-9]\d*)$", profile, re.MULTILINE)
            if not label or not total:
                raise Failure(f"callgrind's {dump.name} has no label, or no instructions")
            counts[label[1]] = round(int(total[1]) / int(label[2]), 1)
            if keep:
                keep.mkdir(parents=True, exist_ok=True)
                shutil.copy(dump, keep / f"{label[1].replace('/', '.')}.callgrind")
    return dict(sorted(counts.items()))


def judge(before: float | None, now: float | None, tolerance: float) -> tuple[bool, str]:
    """Whether a path passes, and what to say of it."""
    if before is None:
        return False, "FAILED: not in the baseline"
    if now is None:
        return False, "FAILED: no longer counted"
    change = f"{now / before - 1:+7.1%}"
    allowed = max(before * tolerance / 100, SLACK_INSTRUCTIONS)
    if now > before + allowed:
        return False, f"{change}  FAILED"
    return True, f"{change}  better: --update would keep the gain" if now < before - allowed else change


def compare(baseline: Counts, counts: Counts, tolerance: float) -> int:
    """Prints a row for each path, and returns how many failed."""
    failures = 0
    print(f"{'instructions per item':32} {'baseline':>9} {'now':>9}")
    for name in sorted(baseline | counts):
        passed, verdict = judge(baseline.get(name), counts.get(name), tolerance)
        failures += not passed
        print(f"{name:32} {baseline.get(name, '-'):>9} {counts.get(name, '-'):>9}  {verdict}")
    return failures


def read_baselines() -> dict[str, Counts]:
    try:
        baselines: dict[str, Counts] = json.loads(BASELINE.read_text(encoding="utf-8"))
    except json.JSONDecodeError as error:
        raise Failure(f"{BASELINE} is not JSON: {error}") from error
    return baselines


def main() -> int:
    options = parse_options()
    install_tools({"valgrind": "valgrind"})
    baselines = read_baselines()
    programs = build("bench_counted", "shipping", options.build_dir)
    toolchain = (programs / "toolchain.txt").read_text(encoding="utf-8").strip()
    if toolchain not in baselines and not options.update:
        raise Failure(f"there is no baseline for {toolchain}, only for {sorted(baselines)}; --update makes one")

    counts = count(programs / "bench_counted", options.dumps)
    if options.update:
        BASELINE.write_text(json.dumps(baselines | {toolchain: counts}, indent=2) + "\n", encoding="utf-8")
        print(f"Stored {len(counts)} counts for {toolchain} in {BASELINE}")
    elif failures := compare(baselines[toolchain], counts, options.tolerance):
        raise Failure(f"{failures} of the paths failed. If the change is meant, run this again with --update.")
    return 0


if __name__ == "__main__":
    run_script(main)
