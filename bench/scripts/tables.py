"""The standings as text and as Markdown."""

from scripts.standings import Entry, Standing

HEADINGS = ["workload", "ts", "best peer", "its result", "ratio", "target", "met"]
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
    if workload.target is None:
        return ""
    return f"≥ {workload.target:g}%" if workload.is_score else f"≤ {workload.target:g}x"


def summary_row(standing: Standing) -> list[str]:
    peer = standing.peer
    several = sum(entry.library == "ts" for entry in standing.entries) > 1
    return [
        standing.workload.name,
        amount_and_spread(standing.ts) + (f" ({standing.ts.spelling})" if several else ""),
        peer.label if peer else "",
        amount_and_spread(peer) if peer else "",
        "" if standing.ratio is None else f"{standing.ratio:.2f}x",
        target(standing),
        {True: "yes", False: "NO", None: ""}[standing.met],
    ]


def detail_row(entry: Entry, first: bool) -> list[str]:
    notes = [form.format(entry.median(key)) for key, form in DETAILS.items() if key in entry.results[0]]
    if entry.why_unranked:
        notes.append(f"not ranked: {entry.why_unranked}")
    return [entry.workload.name if first else "", entry.label, amount_and_spread(entry), "; ".join(notes)]


def align(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def as_text(standings: list[Standing], conditions: str) -> str:
    details = [detail_row(entry, i == 0) for standing in standings for i, entry in enumerate(standing.entries)]
    return "\n\n".join([align(details), align([HEADINGS, *map(summary_row, standings)]), conditions])


def as_markdown(standings: list[Standing], conditions: str) -> str:
    rows = [HEADINGS, ["---"] * len(HEADINGS), *map(summary_row, standings)]
    parts = ["\n".join(f"| {' | '.join(row)} |" for row in rows), conditions]
    unranked = [
        f"- {entry.workload.name}: {entry.label}, {amount(entry)}; {entry.why_unranked}."
        for standing in standings
        for entry in standing.entries
        if entry.why_unranked
    ]
    if unranked:
        parts += ["Measured, but not ranked:", "\n".join(unranked)]
    return "\n\n".join(parts) + "\n"
