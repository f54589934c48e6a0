"""How the sections and charts of a session's report are laid out on the detail's pages."""

from collections.abc import Callable, Sequence
from itertools import accumulate

from dsh_tui import units
from dsh_tui.catalog.session import Session
from dsh_tui.display import report
from dsh_tui.display.lines import UNKNOWN, Column, Line, side_by_side
from dsh_tui.projection.detail import Report, Step
from dsh_tui.text import plural
from dsh_tui.ui.charts import Chart, Plotter, Series

type Section = Callable[[report.Subject, int], list[Line]]

_GAP = 3
_LEAST_CHART = 7


def _per_turn(title: str, counts: list[int]) -> Chart:
    averages = [total / turn for turn, total in enumerate(accumulate(counts), 1)]
    label = f"average {averages[-1]:.1f}" if averages else "average"
    return Chart(title, f"turn {len(counts)}", (Series("", "accent", counts), Series(label, "second", averages)))


def charts_of(session: Session, details: Report) -> list[Chart]:
    steps, window = [step for step in details.steps if step.ms is not None], session.summary.window
    scale = window or max((step.context or 0 for step in steps), default=0) or 1
    context = [None if step.context is None else min(100, 100 * step.context / scale) for step in steps]
    over_time = (
        Series("context %" if window else "% of peak", "accent", context),
        Series("health", "good", [each.health for each in steps]),
    )
    marks = tuple(x for x, step in enumerate(steps, 1) if step.compactions)
    between = details.turns_between_compactions
    return [
        Chart("Context and health", f"step {len(steps)}", over_time, 100, marks),
        Chart(
            "Turns between compactions",
            "now",
            (Series("", "fair", between if len(between) > 1 else []),),
            empty=f"No compaction in {plural(between[0], 'turn')}.",
        ),
        _per_turn("Tool calls per turn", [turn.calls for turn in details.turns]),
        _per_turn("Steps per turn", [turn.steps for turn in details.turns]),
    ]


def _stacked(blocks: Sequence[list[Line]]) -> list[Line]:
    return [line for block in blocks for line in ([], *block)][1:]


def _columns(
    subject: report.Subject, width: int, least: int, layouts: Sequence[Sequence[Sequence[Section]]]
) -> list[Line]:
    """Take the layout with the most columns that fit."""
    layout = layouts[max(1, min(len(layouts), (width + _GAP) // (least + _GAP))) - 1]
    each = (width + _GAP) // len(layout) - _GAP
    return side_by_side([_stacked([section(subject, each) for section in column]) for column in layout], each, _GAP)


def _chart_grid(plotter: Plotter, charts: list[Chart], width: int, height: int, across: int) -> list[Line]:
    rows = [charts[at : at + across] for at in range(0, len(charts), across)]
    wide, tall = (width + _GAP) // across - _GAP, max(_LEAST_CHART, (height + 1) // len(rows) - 1)
    return _stacked([side_by_side([plotter.lines(chart, wide, tall) for chart in row], wide, _GAP) for row in rows])


def overview(subject: report.Subject, charts: list[Chart], plotter: Plotter, width: int, height: int) -> list[Line]:
    plotter.new_page()
    health, context, tokens = report.health, report.context, report.tokens
    figures = _columns(subject, width, 33, ([[health, context, tokens]], [[health, context], [tokens]]))
    top = report.status(subject, width) + [[]] * (height > 20) + _stacked([figures, report.latency(subject, width)])
    bottom = report.facts(subject, width)
    room = height - len(top) - len(bottom) - 2
    if room < _LEAST_CHART or not charts:
        return _stacked([top, bottom])
    if room > 2 * _LEAST_CHART + 2 and width >= 66:
        middle = _stacked(
            [
                plotter.lines(charts[0], width, room // 2),
                _chart_grid(plotter, charts[1:3], width, room - room // 2 - 1, 2),
            ]
        )
    else:
        middle = plotter.lines(charts[0], width, room)
    return _stacked([top, middle, bottom])


def trends(charts: list[Chart], plotter: Plotter, width: int, height: int) -> list[Line]:
    plotter.new_page()
    tall_enough = height >= 4 * (_LEAST_CHART + 2)
    return _chart_grid(plotter, charts, width, height, 1 if width < 66 or (tall_enough and width < 110) else 2)


def tools(subject: report.Subject, width: int) -> list[Line]:
    rankings = report.tools_by_tokens, report.tools_by_time
    ranked = _columns(subject, width, 58, ([rankings], [rankings[:1], rankings[1:]]))
    return _stacked([ranked, report.cache_misses(subject, width)])


def step_columns(now: Callable[[], int], is_live: Callable[[Step], bool]) -> list[Column[Step]]:
    def took(step: Step) -> Line:
        if step.ms is not None:
            return [(units.duration(step.ms), "")]
        return [(units.age(now() - step.started) + "…", "accent")] if is_live(step) else [UNKNOWN]

    def used(step: Step) -> Line:
        names = [
            name + f"×{step.tools.count(name)}" * (step.tools.count(name) > 1) for name in dict.fromkeys(step.tools)
        ]
        notes = [("▲ compacted ", "fair")] * bool(step.compactions) + [(f"↻{step.retries} ", "fair")] * bool(
            step.retries
        )
        return [*notes, (" ".join(names), "") if names else ("answer" if step.output else "", "muted")]

    def count(amount: int | None) -> Line:
        return [UNKNOWN if amount is None else (units.count(amount), "muted")]

    return [
        Column("Turn.step", 9, lambda step: [(f"{step.turn}.{step.step}", "bold")]),
        Column("Started", 8, lambda step: [(units.local(step.started, "%H:%M:%S"), "muted")], shed=2),
        Column("Took", 7, took, True),
        Column("Tools", 12, used, grow=1),
        Column("Errors", 6, lambda step: [(str(step.errors or ""), "bold bad")], True),
        Column("Output", 6, lambda step: count(step.output), True, shed=3),
        Column("Context", 7, lambda step: count(step.context), True, shed=1),
    ]
