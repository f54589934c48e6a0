"""Line charts by plotext, and column charts. plotext has one shared figure, so one thread at a time plots."""

import math
import re
import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

lazy import plotext

from dsh_tui.display.lines import Line, Span, cells, fit, spread, width_of
from dsh_tui.ui.bodies import notice
from dsh_tui.ui.model import Latest, Model

_MARKERS = {"braille": ("braille", "braille"), "blocks": ("hd", "hd"), "ascii": ("*", ".")}
_COLOUR_CODE = re.compile(r"\x1b\[(?:38;5;(\d+)|[\d;]*)m")
_RISING = " ▁▂▃▄▅▆▇█"
_REPLOT_SECONDS = 1.0  # for a chart that only grows
_plotting = threading.Lock()


class Series(NamedTuple):
    label: str
    role: str
    values: Sequence[float | None]  # one for each x, from 1


class Chart(NamedTuple):
    title: str
    last: str  # the label of the last x
    series: tuple[Series, ...]
    top: float | None = None
    marks: tuple[int, ...] = ()  # the x of each compaction
    empty: str = "Nothing to chart yet."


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
        codes, texts = [None, *rest[::2]], [text, *rest[1::2]]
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


def _title(chart: Chart, width: int) -> Line:
    legend: Line = [span for each in chart.series if each.label for span in ((" ─ ", each.role), (each.label, "muted"))]
    legend += [(" ▲ ", "fair"), ("compaction", "muted")] if chart.marks else []
    while legend and width_of(legend) + cells(chart.title) + 2 > width:
        del legend[: 2 * sum(bool(each.label) for each in chart.series) if len(legend) > 2 else 2]
    roles = {each.label.split()[0]: each.role for each in chart.series if each.label}  # for when the legend is cut
    return spread([(f"{word} ", f"bold {roles.get(word.lower(), '')}") for word in chart.title.split()], legend, width)


def line_chart(chart: Chart, width: int, height: int, glyphs: str) -> list[Line]:
    values = [value for each in chart.series for _, value in _thinned(each.values, width)]
    if not values or height < 5 or width < 16:
        return [_title(chart, width), *notice(chart.empty, width, height - 1)]
    top, count = chart.top or max(2, 2 * math.ceil(max(values) / 2)), max(len(each.values) for each in chart.series)
    gutter, rows = len(f"{top:.0f}"), height - 3
    room = width - gutter - 1
    try:
        plotted = _plot(chart, room, rows, top, glyphs)
    except ImportError, OSError:
        return [_title(chart, width), *notice("Charts need plotext, which could not be loaded.", width, height - 1)]

    def column(x: int) -> int:
        return round((x - 1) / (count - 1) * (room - 1)) if count > 1 else room // 2

    marked = set(map(column, chart.marks))
    axis: Line = [("▲", "fair") if at in marked else ("─", "faint") for at in range(room)]
    step = next(each for power in range(9) for base in (1, 2, 5) if (each := base * 10**power) * room >= count * 7)
    last = chart.last
    ticks = ""
    for x in sorted({1, *range(step, count, step)} - {count}):
        if len(ticks) <= column(x) < room - len(last) - len(str(x)) - 2:
            ticks = f"{ticks.ljust(column(x))}{x} "
    ticks = last.center(room) if count == 1 else ticks + last.rjust(room - len(ticks))
    labels = {0: f"{top:.0f}", rows - 1: "0"} | ({rows // 2: f"{top / 2:.0f}"} if rows % 2 and rows > 3 else {})
    margin = " " * gutter
    return [
        _title(chart, width),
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
    top, rows = max(values, default=0), height - 1
    if not top or rows < 2:
        return notice("Nothing was spent in this period." if not top else "", width, height)
    labels = {0: show(top), rows - 1: "0"} | ({rows // 2: show(top / 2)} if rows > 4 else {})
    gutter = max(map(len, labels.values()))
    room = min(width - gutter - 1, 10 * len(values))
    edges = [index * room // len(values) for index in range(len(values) + 1)]
    thickness, eighths = max(1, room // len(values) - 1), [math.ceil(8 * rows * value / top) for value in values]

    def piece(index: int, level: int) -> Span:
        glyph = _RISING[max(0, min(8, eighths[index] - 8 * level))]
        return (glyph * thickness).ljust(edges[index + 1] - edges[index]), "second" if index == chosen else "accent"

    plotted = [[piece(index, level) for index in range(len(values))] for level in reversed(range(rows))]
    ticks = ""
    for edge, name in zip(edges, names, strict=False):
        if len(ticks) <= edge <= width - gutter - 1 - len(name):
            ticks = f"{ticks.ljust(edge)}{name}   "
    return [*_scale(labels, plotted, gutter), [(" " * (gutter + 1) + ticks.rstrip(), "muted")]]


class _Order(NamedTuple):
    chart: Chart
    width: int
    height: int
    glyphs: str
    subject: str

    def plot(self) -> list[Line]:
        return line_chart(self.chart, self.width, self.height, self.glyphs)


type Plots = list[tuple[_Order, list[Line]]]


class Plotter:
    """Gives a chart's lines at once: the last ones made under its title, while new ones are made in the background."""

    def __init__(self, model: Model, glyphs: Callable[[], str], ready: Callable[[], None]) -> None:
        self._model, self._glyphs, self._ready = model, glyphs, ready
        self._worker = Latest(model, "charts", rest=_REPLOT_SECONDS)
        self.deliveries = 0
        self._subject = ""  # what the charts are of
        self._on_page: dict[str, _Order] = {}
        self._waiting: dict[str, _Order] = {}
        self._made: dict[str, tuple[_Order, list[Line]]] = {}

    def new_page(self) -> None:
        self._on_page = {}

    def lines(self, chart: Chart, width: int, height: int) -> list[Line]:
        order, made = _Order(chart, width, height, self._glyphs(), self._subject), self._made.get(chart.title)
        self._on_page[chart.title] = order
        # Loading plotext holds up the keys for a moment, which during a scan would be a long one.
        if not self._model.snapshot.scanning and order not in (made and made[0], self._waiting.get(chart.title)):
            self._waiting[chart.title] = order
            orders = list(self._waiting.values())
            urgent = not made or made[0]._replace(chart=chart) != order
            self._worker.request(lambda: [(each, each.plot()) for each in orders], self._deliver, urgent)
        lines = made[1] if made and (made[0].width, made[0].height) == (width, height) else [_title(chart, width)]
        return lines + [[]] * (height - len(lines))

    def plot_ahead(self, charts: list[Chart], subject: str) -> Plots:
        """On any thread: another subject's charts in the places of those on the page, for one paint of all."""
        if subject == self._subject or self._model.snapshot.scanning:
            return []
        places = ((chart, self._on_page.get(chart.title)) for chart in charts)
        orders = [place._replace(chart=chart, subject=subject) for chart, place in places if place]
        return [(each, each.plot()) for each in orders]

    def turn_to(self, subject: str, plots: Plots) -> None:
        if subject != self._subject:
            self._subject, self._waiting = subject, {}
        self._keep(plots)

    def _keep(self, plots: Plots) -> None:
        for order, lines in plots:
            if order.subject == self._subject:
                self._made[order.chart.title] = order, lines
            if self._waiting.get(order.chart.title) is order:
                del self._waiting[order.chart.title]
        self.deliveries += 1

    def _deliver(self, plots: Plots) -> None:
        self._keep(plots)
        self._ready()
