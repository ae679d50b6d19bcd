"""The rows of the comparison, their targets, and how measurements are ranked."""

import statistics
from collections.abc import Mapping
from dataclasses import dataclass, field

LIBRARY_NAMES = {
    "ts": "ts",
    "tbb": "oneTBB",
    "openmp": "OpenMP",
    "taskflow": "Taskflow",
    "boost_fiber": "Boost.Fiber",
    "pthread": "pthread",
    "serial": "serial",
}


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    unit: str
    """A time, or "%" for a share of the ideal speed, which is that of a perfect split unless `is_exclusive`."""
    target: float | None = None
    """The most time that ts may take over the best peer."""
    unranked: Mapping[str, str] = field(default_factory=dict)
    """Why a "library spelling" is shown but cannot be the best peer."""
    least_score: float | None = None
    """A target in "%", in place of one against the peers."""
    is_exclusive: bool = False
    """Its bodies cannot overlap, so the ideal speed is that of one thread."""

    @property
    def is_score(self) -> bool:
        return self.unit == "%"

    @property
    def is_efficiency(self) -> bool:
        """Whether the ideal speed grows with the threads."""
        return self.is_score and not self.is_exclusive


ONE_THREAD = "runs everything on one thread"
PLAIN_LOOP = "past 64 tasks a thread, libgomp calls them in a plain loop"
NOT_THE_DEFAULT = "the target is for the default options"
NOT_THE_YARDSTICK = "the target is set against the pthread mutex"
SERIAL_UNRANKED = {"serial loop": ONE_THREAD}

WORKLOADS = (
    Workload("spawn", "Launch tasks, then join", "ns", 0.5),
    Workload("spawn_bulk", "The same, in bulk", "ns", 0.2, {"openmp taskloop": PLAIN_LOOP}),
    Workload("fib", "Fibonacci, a task per call", "ms", 0.6),
    Workload("fib_1us", "Fibonacci, 1 µs leaves", "%"),
    Workload("nqueens", "N queens, a task per move", "ms", 1.0),
    Workload("skynet", "Tree of ten tasks a level", "ms", 1.0),
    Workload("bulk_1us", "Bulk launch of 1 µs tasks", "%"),
    Workload("chain", "Launch a task and wait", "ns", 0.6),
    Workload(
        "suspend",
        "Hand off between two tasks",
        "ns",
        0.2,
        {"boost_fiber round_robin": ONE_THREAD, "ts may_migrate": NOT_THE_DEFAULT},
    ),
    Workload("graph_chain", "Chain of empty nodes", "ns", 0.8),
    Workload("graph_wave", "Wavefront of empty nodes", "ns", 0.7, {"tbb lightweight": ONE_THREAD}),
    Workload("frame1", "Frame of 1 µs nodes", "µs", 0.9),
    Workload("frame10", "Frame of 10 µs nodes", "µs", 0.97),
    Workload("frame10_gap", "The same, after idling", "µs", 0.99),
    Workload("frame1_hammered", "Frame of 1 µs nodes, disturbed", "µs"),
    Workload("frame10_hammered", "Frame of 10 µs nodes, disturbed", "µs"),
    Workload("wide_frame", "Independent 10 µs nodes", "%"),
    Workload("pfor_small", "Tiny parallel loop", "ns", 0.55, SERIAL_UNRANKED),
    Workload("pfor_50", "Loop of 50 items", "ns", 1.1),
    Workload("pfor_200", "Loop of 200 items", "ns", 1.05, SERIAL_UNRANKED),
    Workload("pfor_1000", "Loop of 1,000 items", "ns", 1.0, SERIAL_UNRANKED),
    Workload("pfor_5000", "Loop of 5,000 items", "ns", 1.0, SERIAL_UNRANKED),
    Workload("pfor_20us", "Loop of 20 µs a thread", "%"),
    Workload("pfor_big", "Large, uneven loop", "%", least_score=98),
    Workload("physics", "Step of a physics engine", "µs", 1.0),
    Workload(
        "access", "Uncontended access", "ns", 1.5, {"tbb mutex": NOT_THE_YARDSTICK, "tbb spin_mutex": NOT_THE_YARDSTICK}
    ),
    Workload("hot", "One contended object", "%", 1.0, is_exclusive=True),
)


@dataclass
class Entry:
    """One library's spelling of one workload, with a result from each round."""

    workload: Workload
    library: str
    spelling: str
    workers: int | None = None
    """Set only in a sweep."""
    results: list[dict[str, float]] = field(default_factory=list)

    @property
    def label(self) -> str:
        return f"{LIBRARY_NAMES[self.library]} {self.spelling}"

    @property
    def why_unranked(self) -> str | None:
        return self.workload.unranked.get(f"{self.library} {self.spelling}")

    def median(self, key: str = "value") -> float:
        return statistics.median(result[key] for result in self.results)

    @property
    def spread(self) -> float | None:
        """Half the distance between the quartiles, as a fraction of the median."""
        if len(self.results) < 2:
            return None
        low, middle, high = statistics.quantiles((result["value"] for result in self.results), method="inclusive")
        return (high - low) / 2 / middle

    @property
    def cost(self) -> float:
        """Proportional to the time taken, whatever the unit."""
        return 1 / self.median() if self.workload.is_score else self.median()


@dataclass(frozen=True)
class Standing:
    workload: Workload
    entries: list[Entry]
    """Fastest first."""

    @property
    def ts(self) -> Entry:
        return next(entry for entry in self.entries if entry.library == "ts" and not entry.why_unranked)

    @property
    def peer(self) -> Entry | None:
        return next((entry for entry in self.entries if entry.library != "ts" and not entry.why_unranked), None)

    @property
    def ratio(self) -> float | None:
        """The time that ts takes over the best peer's."""
        return self.ts.cost / self.peer.cost if self.peer else None

    @property
    def serial_ratio(self) -> float | None:
        """The time that ts takes over the plain loop's, where that was measured."""
        return next((self.ts.cost / entry.cost for entry in self.entries if entry.library == "serial"), None)

    @property
    def met(self) -> bool | None:
        """None with no target, or no peer to hold it against."""
        if self.workload.least_score is not None:
            return self.ts.median() >= self.workload.least_score
        target = self.workload.target
        return None if target is None or self.ratio is None else self.ratio <= target


def rank(entries: list[Entry]) -> list[Standing]:
    by_cost = sorted(entries, key=lambda entry: entry.cost)
    standings = [Standing(workload, [e for e in by_cost if e.workload is workload]) for workload in WORKLOADS]
    return [standing for standing in standings if standing.entries]
