"""The standings as an SVG bar chart: the speed of ts over the best peer's, on each workload."""

import math
import textwrap
from html import escape

from scripts.standings import LIBRARY_NAMES, Standing
from scripts.tables import amount

WIDTH, MARGIN = 880, 24
BARS_LEFT, BARS_WIDTH, BARS_TOP = 222, 370, 92
TS_RIGHT, PEER_RIGHT = 706, WIDTH - MARGIN - 88
ROW, BAR, NOTE_LINE = 27, 17, 16
AHEAD, BEHIND = "#1f6fd0", "#c8701a"

# The background is opaque, so that the chart reads the same on a dark page.
STYLE = """
text { font: 13px system-ui, -apple-system, "Segoe UI", Helvetica, Arial, sans-serif; fill: #1f2328 }
.title { font-size: 17px; font-weight: 600 }
.strong { font-weight: 600; paint-order: stroke; stroke: #fff; stroke-width: 5px }
.quiet { fill: #59636e }
.note { fill: #59636e; font-size: 11px }
"""


def text(x: float, y: float, content: str, style: str = "", anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" class="{style}" text-anchor="{anchor}">{escape(content)}</text>'


def rule(x: float, bottom: float, colour: str) -> str:
    return f'<path d="M{x:.1f} {BARS_TOP - 5}V{bottom}" stroke="{colour}"/>'


def document(title: str, shapes: list[str], bottom: int, footnote: str) -> str:
    """A whole chart: the title, the shapes, which end at `bottom`, and the footnote."""
    notes = textwrap.wrap(footnote, 140)
    height = bottom + 30 + NOTE_LINE * len(notes) + MARGIN // 2
    size = f'width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}"'
    head = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img">',
        f"<title>{title}</title>",
        f"<style>{STYLE}</style>",
        f'<rect width="{WIDTH}" height="{height}" rx="8" fill="#fff"/>',
        text(MARGIN, 34, title, "title"),
    ]
    foot = [text(MARGIN, bottom + 30 + NOTE_LINE * index, note, "note") for index, note in enumerate(notes)]
    return "\n".join([*head, *shapes, *foot, "</svg>\n"])


def draw_row(standing: Standing, top: float, scale: float) -> list[str]:
    peer, ratio = standing.peer, standing.ratio
    assert peer and ratio
    length = scale / ratio
    baseline = top + BAR - 4
    colour = AHEAD if ratio <= 1 else BEHIND
    return [
        text(BARS_LEFT - 12, baseline, standing.workload.title, anchor="end"),
        f'<rect x="{BARS_LEFT}" y="{top}" width="{length:.1f}" height="{BAR}" rx="2" fill="{colour}"/>',
        text(BARS_LEFT + max(length, scale) + 6, baseline, f"{1 / ratio:.2f}×", "strong"),
        text(TS_RIGHT, baseline, amount(standing.ts), anchor="end"),
        text(PEER_RIGHT + 8, baseline, amount(peer), anchor="end"),
        text(PEER_RIGHT + 18, baseline, LIBRARY_NAMES[peer.library], "quiet"),
    ]


def as_svg(standings: list[Standing], conditions: str) -> str:
    rows = [standing for standing in standings if standing.ratio]
    fastest = max([1.0, *(1 / standing.ratio for standing in rows if standing.ratio)])
    scale = BARS_WIDTH / fastest
    bottom = BARS_TOP + ROW * len(rows) - 5
    shapes = [
        text(MARGIN, 54, "Longer is faster. The dark line is the peer.", "quiet"),
        text(TS_RIGHT, BARS_TOP - 12, "ts", "strong", "end"),
        text(PEER_RIGHT + 8, BARS_TOP - 12, "peer", "strong", "end"),
    ]
    for tick in range(0, math.floor(fastest) + 1, math.ceil(fastest / 8)):
        x = BARS_LEFT + tick * scale
        shapes += [rule(x, bottom, "#e1e4e8"), text(x, BARS_TOP - 12, f"{tick}×", "note", "middle")]
    for index, standing in enumerate(rows):
        shapes += draw_row(standing, BARS_TOP + ROW * index, scale)
    shapes.append(rule(BARS_LEFT + scale, bottom, "#1f2328"))
    title = "Speed of ts over the best peer on each workload"
    return document(title, shapes, bottom, f"A percentage is a share of the ideal speed. {conditions}")
