"""Line charts by plotext, and column charts. plotext has one shared figure, so one thread at a time plots."""

import math
import re
import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

lazy import plotext

from dsh_tui.display.language import say, tr
from dsh_tui.display.lines import Line, Span, cells, fit, spread, width_of
from dsh_tui.messages import Text, msg
from dsh_tui.ui.widgets.body import notice

_MARKERS = {"braille": ("braille", "braille"), "blocks": ("hd", "hd"), "ascii": ("*", ".")}
_COLOUR_CODE = re.compile(r"\x1b\[(?:38;5;(\d+)|[\d;]*)m")
_RISING = " ▁▂▃▄▅▆▇█"
_NOTHING_YET = msg("Nothing to chart yet.")
_plotting = threading.Lock()


class Series(NamedTuple):
    label: Text
    role: str
    values: Sequence[float | None]  # one for each x, from 1


class Chart(NamedTuple):
    title: Text
    last: Text  # the label of the last x
    series: tuple[Series, ...]
    top: float | None = None
    marks: tuple[int, ...] = ()  # the x of each compaction
    empty: Text = _NOTHING_YET


def _thinned(values: Sequence[float | None], columns: int) -> list[tuple[int, float]]:
    """About two points a column, keeping the peaks. A NaN would abort the whole process inside plotext."""
    points = [(x, value) for x, value in enumerate(values, 1) if value is not None and math.isfinite(value)]
    stride = math.ceil(len(points) / max(1, columns))
    if stride <= 2:
        return points
    groups = (points[at : at + stride] for at in range(0, len(points), stride))
    extremes = {pick(group, key=lambda point: point[1]) for group in groups for pick in (min, max)}
    return sorted(extremes | {points[0], points[-1]})


def _plot(chart: Chart, width: int, height: int, top: float, glyphs: str) -> list[Line]:
    count = max(len(each.values) for each in chart.series)
    with _plotting:
        plotext.terminal.limit(False, False)
        figure = plotext.figure
        figure.clear()
        figure.theme("colorless")
        figure.plot_size(width, height)
        figure.axes(False)
        for index, series in enumerate(chart.series):
            if points := _thinned(series.values, width):
                marker = plotext.marker(_MARKERS[glyphs][index > 0], plotext.pixel(foreground=index + 1))
                figure.draw(figure.signal(*map(list, zip(*points, strict=True)), marker=marker).lines())
        for axis, limits in (("x", (1, count) if count > 1 else (0, 2)), ("y", (0, top))):
            figure.ruler(axis).ticks([])
            figure.ruler(axis).lim(*limits)
        rows = figure.build().string().split("\n")[:height]
    lines = []
    for row in rows:
        text, *rest = _COLOUR_CODE.split(row)
        codes = [None, *rest[::2]]
        texts = [text, *rest[1::2]]
        roles = [
            chart.series[int(code) - 1].role if code and 0 < int(code) <= len(chart.series) else "" for code in codes
        ]
        lines.append(fit([span for span in zip(texts, roles, strict=True) if span[0]], width))
    return lines


def _scale(labels: dict[int, str], rows: list[Line], gutter: int) -> list[Line]:
    return [
        [(f"{labels.get(y, ''):>{gutter}}", "muted"), ("┤" if y in labels else "│", "faint"), *row]
        for y, row in enumerate(rows)
    ]


def title_of(chart: Chart, width: int) -> Line:
    """The legend goes first when room is short, and its series' colours then pass to their words in the title."""
    title = tr(chart.title)
    labels = {tr(each.label): each.role for each in chart.series if each.label}
    series: Line = [span for label, role in labels.items() for span in ((" ─ ", role), (label, "muted"))]
    marks: Line = [(" ▲ ", "fair"), (say("compaction"), "muted")] if chart.marks else []
    legend = next((each for each in (series + marks, marks) if width_of(each) + cells(title) + 2 <= width), [])
    roles = {label.split()[0]: role for label, role in labels.items()}
    return spread([(f"{word} ", f"bold {roles.get(word.lower(), '')}") for word in title.split()], legend, width)


def _x_axis(chart: Chart, count: int, room: int) -> tuple[Line, str]:
    """The line with its marks, and the numbers under it."""

    def column(x: int) -> int:
        return round((x - 1) / (count - 1) * (room - 1)) if count > 1 else room // 2

    marked = set(map(column, chart.marks))
    axis: Line = [("▲", "fair") if at in marked else ("─", "faint") for at in range(room)]
    last = tr(chart.last)
    if count == 1:
        return axis, " " * ((room - cells(last)) // 2) + last
    step = next(each for power in range(9) for base in (1, 2, 5) if (each := base * 10**power) * room >= count * 7)
    ticks = ""
    for x in sorted({1, *range(step, count, step)} - {count}):
        if len(ticks) <= column(x) < room - cells(last) - len(str(x)) - 2:
            ticks = f"{ticks.ljust(column(x))}{x} "
    return axis, ticks.ljust(room - cells(last)) + last


def line_chart(chart: Chart, width: int, height: int, glyphs: str) -> list[Line]:
    values = [value for each in chart.series for _, value in _thinned(each.values, width)]
    if not values or height < 5 or width < 16:
        return [title_of(chart, width), *notice(chart.empty, width, height - 1)]
    top = chart.top or max(2, 2 * math.ceil(max(values) / 2))
    gutter = len(f"{top:.0f}")
    rows = height - 3
    room = width - gutter - 1
    try:
        plotted = _plot(chart, room, rows, top, glyphs)
    except ImportError, OSError:
        why = msg("Charts need plotext, which could not be loaded.")
        return [title_of(chart, width), *notice(why, width, height - 1)]
    labels = {0: f"{top:.0f}", rows - 1: "0"}
    if rows % 2 and rows > 3:
        labels[rows // 2] = f"{top / 2:.0f}"
    axis, ticks = _x_axis(chart, max(len(each.values) for each in chart.series), room)
    margin = " " * gutter
    return [
        title_of(chart, width),
        *_scale(labels, plotted, gutter),
        [(f"{margin}└", "faint"), *axis],
        [(f"{margin} {ticks}", "muted")],
    ]


def column_chart(
    values: Sequence[float],
    names: Sequence[str],
    show: Callable[[float], str],
    chosen: int | None,
    width: int,
    height: int,
) -> list[Line]:
    """There must be no more values than columns."""
    top = max(values, default=0)
    rows = height - 1
    if not top:
        return notice(msg("Nothing was spent in this period."), width, height)
    if rows < 2:
        return []
    labels = {0: show(top), rows - 1: "0"}
    if rows > 4:
        labels[rows // 2] = show(top / 2)
    gutter = max(map(len, labels.values()))
    room = min(width - gutter - 1, 10 * len(values))
    edges = [index * room // len(values) for index in range(len(values) + 1)]
    thickness = max(1, room // len(values) - 1)
    eighths = [math.ceil(8 * rows * value / top) for value in values]

    def piece(index: int, level: int) -> Span:
        glyph = _RISING[max(0, min(8, eighths[index] - 8 * level))]
        return (glyph * thickness).ljust(edges[index + 1] - edges[index]), "second" if index == chosen else "accent"

    plotted = [[piece(index, level) for index in range(len(values))] for level in reversed(range(rows))]
    ticks = ""
    for edge, name in zip(edges, names, strict=False):
        if len(ticks) <= edge <= width - gutter - 1 - len(name):
            ticks = f"{ticks.ljust(edge)}{name}   "
    return [*_scale(labels, plotted, gutter), [(" " * (gutter + 1) + ticks.rstrip(), "muted")]]
