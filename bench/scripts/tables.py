"""The standings, or a sweep, as text and as Markdown."""

from scripts.standings import Entry, Standing
from scripts.sweep import Curve

HEADINGS = ["workload", "ts", "best peer", "its result", "ratio", "target", "met", "ts / serial"]
SWEEP_HEADINGS = ["workload", "workers", "ts", "speed-up", "best peer", "its result", "ratio"]
DETAILS = {
    "efficiency": "{:.0f}% efficient",
    "top_share": "{:.0f}% on the busiest thread",
    "outside_rate": "{:,.0f} outside accesses/s",
}


def amount(entry: Entry) -> str:
    value = entry.median()
    if entry.workload.is_score:
        return f"{value:.1f}%"
    return f"{value:,.{0 if value >= 100 else 1}f} {entry.workload.unit}"


def amount_and_spread(entry: Entry) -> str:
    return amount(entry) if entry.spread is None else f"{amount(entry)} ±{entry.spread:.0%}"


def target(standing: Standing) -> str:
    workload = standing.workload
    if workload.least_score is not None:
        return f"≥ {workload.least_score:g}%"
    return "" if workload.target is None else f"≤ {workload.target:g}x"


def times(ratio: float | None) -> str:
    return "" if ratio is None else f"{ratio:.2f}x"


def ts_cell(standing: Standing) -> str:
    several = sum(entry.library == "ts" for entry in standing.entries) > 1
    return amount_and_spread(standing.ts) + (f" ({standing.ts.spelling})" if several else "")


def peer_cells(standing: Standing) -> list[str]:
    peer = standing.peer
    return [peer.label, amount_and_spread(peer), times(standing.ratio)] if peer else ["", "", ""]


def summary_row(standing: Standing) -> list[str]:
    return [
        standing.workload.name,
        ts_cell(standing),
        *peer_cells(standing),
        target(standing),
        {True: "yes", False: "NO", None: ""}[standing.met],
        times(standing.serial_ratio),
    ]


def sweep_rows(curves: list[Curve]) -> list[list[str]]:
    return [
        [
            curve.workload.name if count == 1 else "",
            str(count),
            ts_cell(standing),
            times(curve.speed_up(standing.ts)),
            *peer_cells(standing),
        ]
        for curve in curves
        for count, standing in curve.standings.items()
    ]


def detail_row(entry: Entry, first: bool) -> list[str]:
    notes = [form.format(entry.median(key)) for key, form in DETAILS.items() if key in entry.results[0]]
    if entry.why_unranked:
        notes.append(f"not ranked: {entry.why_unranked}")
    return [entry.workload.name if first else "", entry.label, amount_and_spread(entry), "; ".join(notes)]


def align(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def markdown_table(headings: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, ["---"] * len(headings), *rows])


def sweep_as_text(curves: list[Curve], conditions: str) -> str:
    return f"{align([SWEEP_HEADINGS, *sweep_rows(curves)])}\n\n{conditions}"


def sweep_as_markdown(curves: list[Curve], conditions: str) -> str:
    return f"{markdown_table(SWEEP_HEADINGS, sweep_rows(curves))}\n\n{conditions}\n"


def as_text(standings: list[Standing], conditions: str) -> str:
    details = [detail_row(entry, i == 0) for standing in standings for i, entry in enumerate(standing.entries)]
    return "\n\n".join([align(details), align([HEADINGS, *map(summary_row, standings)]), conditions])


def as_markdown(standings: list[Standing], conditions: str) -> str:
    parts = [markdown_table(HEADINGS, [*map(summary_row, standings)]), conditions]
    unranked = [
        f"- {entry.workload.name}: {entry.label}, {amount(entry)}; {entry.why_unranked}."
        for standing in standings
        for entry in standing.entries
        if entry.why_unranked
    ]
    if unranked:
        parts += ["Measured, but not ranked:", "\n".join(unranked)]
    return "\n\n".join(parts) + "\n"
