"""Building the benchmark programs, and running them."""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class Failure(Exception):
    """Something that the user must hear about, with no traceback."""


def run(command: Sequence[str | Path], timeout: float | None = None) -> str:
    """Returns what the command prints, which is shown only if it fails."""
    words = [str(word) for word in command]
    try:
        done = subprocess.run(words, capture_output=True, text=True, errors="replace", timeout=timeout, check=False)
    except subprocess.TimeoutExpired as error:
        raise Failure(f"{shlex.join(words)} did not end within {timeout:g} s") from error
    if done.returncode != 0:
        raise Failure(f"{shlex.join(words)} ended with status {done.returncode}:\n{done.stdout}{done.stderr}".rstrip())
    return done.stdout


def add_build_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--build-dir", type=Path, metavar="DIR", help="where to build (default: under build/)")


def install(packages: list[str]) -> None:
    """Has dev.sh install Debian packages, or name them on other systems."""
    if packages and subprocess.run(["sh", ROOT / "cmake/dev.sh", "install", *packages], check=False).returncode != 0:
        raise Failure(f"this needs {', '.join(packages)}")


def install_tools(package_by_program: dict[str, str]) -> None:
    install([package for program, package in package_by_program.items() if not shutil.which(program)])


def install_prerequisites() -> None:
    install_tools({"cmake": "cmake", "ninja": "ninja-build", "c++": "g++"})
    try:
        run(["c++", "-E", "-include", "atomic_ops.h", "-x", "c", os.devnull])
    except Failure:
        install(["libatomic-ops-dev"])


def build(target: str, preset: str, directory: Path | None) -> Path:
    """Builds one target, and returns the folder of the benchmark programs."""
    install_prerequisites()
    directory = (directory or ROOT / "build" / f"bench-{preset}").resolve()
    print(f"Building {target} in {directory}", file=sys.stderr)
    only_bench = ["-DTS_BUILD_BENCH=ON", "-DTS_BUILD_TESTS=OFF", "-DTS_BUILD_SAMPLES=OFF"]
    run(["cmake", "-S", ROOT, "-B", directory, "--preset", preset, *only_bench])
    run(["cmake", "--build", directory, "--target", target, "--parallel", str(len(os.sched_getaffinity(0)))])
    return directory / "bench"


def run_script(main: Callable[[], int]) -> None:
    try:
        sys.exit(main())
    except (Failure, OSError) as error:
        sys.exit(f"{Path(sys.argv[0]).name}: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
