"""A sweep as an SVG chart: a panel for each workload, with speed-up against workers on logarithmic axes."""

import math

from scripts.chart import AHEAD, BEHIND, MARGIN, WIDTH, document, text
from scripts.sweep import Curve

COLUMNS, TOP = 4, 76
PANEL_WIDTH, PANEL_HEIGHT = (WIDTH - 2 * MARGIN) // COLUMNS, 176
PLOT_LEFT, PLOT_TOP, PLOT_WIDTH, PLOT_HEIGHT = 44, 28, 148, 116
LABEL_WIDTH = 18
GRID, IDEAL = "#e1e4e8", "#9aa4af"

Point = tuple[float, float]


def line(points: list[Point], colour: str, dots: bool = False) -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    marks = "".join(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="2.5" fill="{colour}"/>' for x, y in points if dots)
    return f'<polyline points="{path}" fill="none" stroke="{colour}"/>{marks}'


def draw_panel(curve: Curve, left: float, top: float) -> list[str]:
    ts = [(count, curve.speed_up(standing.ts)) for count, standing in curve.standings.items()]
    peer = [(count, curve.speed_up(standing.peer)) for count, standing in curve.standings.items() if standing.peer]
    most = max(2, *curve.standings)
    powers = [math.log2(speed_up) for _, speed_up in [*ts, *peer, (most, most)]]
    low, high = math.floor(min(powers)), math.ceil(max(powers))

    def place(count: float, speed_up: float) -> Point:
        across, down = math.log2(count) / math.log2(most), (high - math.log2(speed_up)) / (high - low)
        return left + PLOT_LEFT + across * PLOT_WIDTH, top + PLOT_TOP + down * PLOT_HEIGHT

    shapes = [text(left + PLOT_LEFT, top + 16, curve.workload.name, "strong")]
    step = math.ceil((high - low) / 6)
    for power in (power for power in range(low, high + 1) if power % step == 0):
        x, y = place(1, 2.0**power)
        label = f"{2**power}×" if power >= 0 else f"1/{2**-power}"
        shapes += [line([(x, y), (x + PLOT_WIDTH, y)], GRID), text(x - 6, y + 4, label, "note", "end")]
    last_label = math.inf
    for count in reversed(curve.standings):
        x, y = place(count, 2.0**low)
        if last_label - x >= LABEL_WIDTH:
            shapes.append(text(x, y + 15, str(count), "note", "middle"))
            last_label = x
    shapes.append(line([place(1, 1), place(most, most)], IDEAL))
    for points, colour in ((peer, BEHIND), (ts, AHEAD)):
        shapes.append(line([place(*point) for point in points], colour, dots=True))
    return shapes


def as_svg(curves: list[Curve], conditions: str) -> str:
    shapes = [text(MARGIN, 54, "Higher is faster. Blue is ts, orange the best peer, and grey the ideal.", "quiet")]
    for index, curve in enumerate(curves):
        row, column = divmod(index, COLUMNS)
        shapes += draw_panel(curve, MARGIN + column * PANEL_WIDTH, TOP + row * PANEL_HEIGHT)
    bottom = TOP + math.ceil(len(curves) / COLUMNS) * PANEL_HEIGHT
    return document("Speed-up over ts with one worker, by the number of workers", shapes, bottom, conditions)
