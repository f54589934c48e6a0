"""How the sections and charts of a session's report are laid out on the detail's pages."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import accumulate

from dsh_tui import units
from dsh_tui.api import Report, Session, Step
from dsh_tui.display import report
from dsh_tui.display.language import say
from dsh_tui.display.lines import UNKNOWN, Column, Line, side_by_side
from dsh_tui.messages import Text, counted, msg
from dsh_tui.ui.views.detail.plotter import Plotter
from dsh_tui.ui.widgets.charts import Chart, Series

type Section = Callable[[report.Subject, int], list[Line]]

_GAP = 3
_LEAST_CHART = 7


def _per_turn(title: Text, counts: list[int]) -> Chart:
    averages = [total / turn for turn, total in enumerate(accumulate(counts), 1)]
    label = msg("average {average:.1f}", average=averages[-1]) if averages else msg("average")
    series = Series("", "accent", counts), Series(label, "second", averages)
    return Chart(title, msg("turn {number}", number=len(counts)), series)


def _context_and_health(window: int | None, details: Report) -> Chart:
    steps = [step for step in details.steps if step.ms is not None]
    scale = window or max((step.context or 0 for step in steps), default=0) or 1
    context = [None if step.context is None else min(100, 100 * step.context / scale) for step in steps]
    series = (
        Series(msg("context %") if window else msg("% of peak"), "accent", context),
        Series(msg("health"), "good", [each.health for each in steps]),
    )
    marks = tuple(x for x, step in enumerate(steps, 1) if step.compactions)
    return Chart(msg("Context and health"), msg("step {number}", number=len(steps)), series, top=100, marks=marks)


def charts_of(session: Session, details: Report) -> list[Chart]:
    between = details.turns_between_compactions
    return [
        _context_and_health(session.summary.window, details),
        Chart(
            msg("Turns between compactions"),
            msg("now"),
            (Series("", "fair", between if len(between) > 1 else []),),
            empty=counted("No compaction in {count:,} turn.", "No compaction in {count:,} turns.", between[0]),
        ),
        _per_turn(msg("Tool calls per turn"), [turn.calls for turn in details.turns]),
        _per_turn(msg("Steps per turn"), [turn.steps for turn in details.turns]),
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


def _chart_grid(plotter: Plotter, charts: list[Chart], width: int, height: int, *, across: int) -> list[Line]:
    rows = [charts[at : at + across] for at in range(0, len(charts), across)]
    wide = (width + _GAP) // across - _GAP
    tall = max(_LEAST_CHART, (height + 1) // len(rows) - 1)
    return _stacked([side_by_side([plotter.lines(chart, wide, tall) for chart in row], wide, _GAP) for row in rows])


def overview(subject: report.Subject, charts: list[Chart], plotter: Plotter, width: int, height: int) -> list[Line]:
    plotter.new_page()
    health, context, tokens = report.health, report.context, report.tokens
    figures = _columns(subject, width, 33, ([[health, context, tokens]], [[health, context], [tokens]]))
    top = report.status(subject, width)
    if height > 20:
        top.append([])
    top += _stacked([figures, report.latency(subject, width)])
    bottom = report.facts(subject, width)
    room = height - len(top) - len(bottom) - 2
    if room < _LEAST_CHART or not charts:
        return _stacked([top, bottom])
    if room > 2 * _LEAST_CHART + 2 and width >= 66:
        middle = _stacked(
            [
                plotter.lines(charts[0], width, room // 2),
                _chart_grid(plotter, charts[1:3], width, room - room // 2 - 1, across=2),
            ]
        )
    else:
        middle = plotter.lines(charts[0], width, room)
    return _stacked([top, middle, bottom])


def trends(charts: list[Chart], plotter: Plotter, width: int, height: int) -> list[Line]:
    plotter.new_page()
    tall_enough = height >= 4 * (_LEAST_CHART + 2)
    across = 1 if width < 66 or (tall_enough and width < 110) else 2
    return _chart_grid(plotter, charts, width, height, across=across)


def tools(subject: report.Subject, width: int) -> list[Line]:
    rankings = report.tools_by_tokens, report.tools_by_time
    ranked = _columns(subject, width, 58, ([rankings], [rankings[:1], rankings[1:]]))
    return _stacked([ranked, report.cache_misses(subject, width)])


def _tools_used(step: Step) -> Line:
    line: Line = []
    if step.compactions:
        line.append((f"▲ {say('compacted')} ", "fair"))
    if step.retries:
        line.append((f"↻{step.retries} ", "fair"))
    if step.tools:
        names = [f"{name}×{count}" if count > 1 else name for name, count in Counter(step.tools).items()]
        line.append((" ".join(names), ""))
    elif step.output:
        line.append((say("answer"), "muted"))
    return line


def _tokens(amount: int | None) -> Line:
    return [UNKNOWN if amount is None else (units.count(amount), "muted")]


def step_columns(now: Callable[[], int], is_live: Callable[[Step], bool]) -> list[Column[Step]]:
    def took(step: Step) -> Line:
        if step.ms is not None:
            return [(units.duration(step.ms), "")]
        return [(units.age(max(0, now() - step.started)) + "…", "accent")] if is_live(step) else [UNKNOWN]

    return [
        Column("step", msg("Turn.step"), 9, lambda step: [(f"{step.turn}.{step.step}", "bold")]),
        Column("started", msg("Started"), 8, lambda step: [(units.local(step.started, "%H:%M:%S"), "muted")], shed=2),
        Column("took", msg("Took"), 7, took, right=True),
        Column("tools", msg("Tools"), 12, _tools_used, grow=1),
        Column("errors", msg("Errors"), 6, lambda step: [(str(step.errors or ""), "bold bad")], right=True),
        Column("output", msg("Output"), 6, lambda step: _tokens(step.output), right=True, shed=3),
        Column("context", msg("Context"), 7, lambda step: _tokens(step.context), right=True, shed=1),
    ]
