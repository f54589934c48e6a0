"""Charts for a page that cannot wait for them."""

import asyncio
from typing import NamedTuple

from dsh_tui.display.lines import Line
from dsh_tui.messages import Text
from dsh_tui.ui.jobs import Job, Latest
from dsh_tui.ui.shell import Shell
from dsh_tui.ui.widgets.charts import Chart, line_chart, title_of

_REPLOT_SECONDS = 1.0  # for a chart that only grows


class _Order(NamedTuple):
    chart: Chart
    width: int
    height: int
    glyphs: str
    subject: str


class _Plot(NamedTuple):
    order: _Order
    lines: list[Line]


def _plot_all(orders: list[_Order]) -> list[_Plot]:
    return [_Plot(each, line_chart(each.chart, each.width, each.height, each.glyphs)) for each in orders]


class Plotter:
    """Gives a chart's lines at once: the last ones made under its title, while new ones are made in the background."""

    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._worker = Latest(shell.jobs, "charts", rest=_REPLOT_SECONDS)
        self.deliveries = 0
        self._subject = ""  # what the charts are of
        self._on_page: dict[Text, _Order] = {}
        self._waiting: dict[Text, _Order] = {}
        self._made: dict[Text, _Plot] = {}

    @property
    def _may_plot(self) -> bool:
        """Loading plotext holds up the keys for a moment, which during a scan would be a long one."""
        return not self._shell.state.snapshot.scanning

    def new_page(self) -> None:
        self._on_page = {}

    def lines(self, chart: Chart, width: int, height: int) -> list[Line]:
        order = self._on_page[chart.title] = _Order(chart, width, height, self._shell.state.look.glyphs, self._subject)
        made = self._made.get(chart.title)
        if self._may_plot and order not in (made and made.order, self._waiting.get(chart.title)):
            self._waiting[chart.title] = order
            has_only_grown = made is not None and made.order._replace(chart=chart) == order
            self._worker.request(self._plot_waiting, urgent=not has_only_grown)
        fits = made and (made.order.width, made.order.height) == (width, height)
        lines = made.lines if made and fits else [title_of(chart, width)]
        return lines + [[] for _ in range(height - len(lines))]

    async def turn_to(self, subject: str, charts: list[Chart], job: Job) -> None:
        """Plot another subject's charts in the places of those on the page, so that one paint shows them all."""
        if subject == self._subject:
            return
        places = {chart.title: self._on_page.get(chart.title) for chart in charts if self._may_plot}
        orders = [
            place._replace(chart=chart, subject=subject) for chart in charts if (place := places.get(chart.title))
        ]
        plots = await job.call(lambda observer: _plot_all(orders)) if orders else []
        self._subject = subject
        self._waiting = {}
        self._keep(plots)

    async def _plot_waiting(self, job: Job) -> None:
        self._keep(await asyncio.to_thread(_plot_all, list(self._waiting.values())))

    def _keep(self, plots: list[_Plot]) -> None:
        for plot in plots:
            title = plot.order.chart.title
            if plot.order.subject == self._subject:
                self._made[title] = plot
            if self._waiting.get(title) is plot.order:
                del self._waiting[title]
        self.deliveries += 1
