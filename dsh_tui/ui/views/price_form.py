"""A form for the price of one model. It makes the same request as `prices set`."""

from functools import partial
from typing import Any, ClassVar, NamedTuple

from msgspec.structs import asdict, replace
from textual.binding import BindingType

from dsh_tui.api import Bucket, SetPrice
from dsh_tui.display.language import say, tr
from dsh_tui.display.lines import Column, Line, widest, wrap
from dsh_tui.messages import Text, msg
from dsh_tui.ui import changing
from dsh_tui.ui.bindings import bind
from dsh_tui.ui.jobs import Job
from dsh_tui.ui.shell import Shell
from dsh_tui.ui.views.view import View
from dsh_tui.ui.widgets.key_bar import Hints
from dsh_tui.ui.widgets.panel import Panel, title_line
from dsh_tui.ui.widgets.prompt import PromptRequest
from dsh_tui.ui.widgets.table import Table


class _Field(NamedTuple):
    name: str  # in `SetPrice`
    label: Text
    help: Text


_FIELDS = (
    _Field("pattern", msg("For"), msg("A name, in which * is wild")),
    _Field("input", msg("Input"), msg("For a million uncached tokens")),
    _Field("output", msg("Output"), msg("For a million tokens of output")),
    _Field("cache_read", msg("Cache read"), msg("For a million; else as input")),
    _Field("cache_write", msg("Cache write"), msg("For a million; else as input")),
    _Field("like", msg("Or like"), msg("A model whose price it takes")),
    _Field("times", msg("Times"), msg("A markup, such as 1.1")),
    _Field("free", msg("Or free"), msg("A subscription, or local")),
    _Field("since", msg("Since"), msg("Its first day; else always")),
)


class PriceForm(View):
    ID = "price"
    BINDINGS: ClassVar[list[BindingType]] = bind("open", "run")

    def __init__(self, shell: Shell) -> None:
        columns: list[Column[_Field]] = [
            Column("field", "", widest(each.label for each in _FIELDS), lambda each: [(tr(each.label), "bold")]),
            Column("value", msg("Value"), 28, self._value_cell, grow=1),
            Column("help", msg("Meaning"), 30, lambda each: [(tr(each.help), "muted")], grow=1),
        ]
        self._table = Table(columns, key=lambda each: each.name, inputs=lambda: self._request)
        super().__init__(shell, Panel(self._table, title=self._title, head=self._head))
        self._request = SetPrice(pattern="")
        self._now: Text = ""

    def open(self, bucket: Bucket) -> None:
        self._request = SetPrice(pattern=f"{bucket.provider}/{bucket.model}")
        self._now = msg("{model} has no price yet.", model=bucket.model)
        if quote := self.state.prices.quote(replace(bucket, time=self.state.now)):
            self._now = msg(
                "{model} is now taken to cost {input:.4g} for input and {output:.4g} for output.",
                model=bucket.model,
                input=quote.rates.miss,
                output=quote.rates.output,
            )
        self._table.show(_FIELDS, follow=False)
        self.move(1)

    def _title(self) -> Line:
        return title_line(msg("Price"), self.state.prices.currency)

    def _head(self, width: int) -> list[Line]:
        advice = msg("Give its rates, or a model that it is like, or make it free.")
        return [*wrap(self._now, width), *wrap(advice, width, "muted"), []]

    def _value_cell(self, field: _Field) -> Line:
        value = asdict(self._request)[field.name]
        if not value:
            return [("–", "faint")]
        return [(say("yes") if value is True else value, "bold accent")]

    def hints(self) -> Hints:
        return {"open": msg("change"), "run": msg("save"), "back": ""}

    def _fill(self, field: _Field, value: Any) -> None:
        self._request = replace(self._request, **{field.name: value})
        self.move(1)

    def action_open(self) -> None:
        if (field := self._table.current) is None:
            return
        value = asdict(self._request)[field.name]
        if isinstance(value, bool):
            self._fill(field, not value)
        else:
            self.shell.prompt(
                PromptRequest(label=field.label, value=value, accepted=lambda typed: self._fill(field, typed.strip()))
            )

    def action_run(self) -> None:
        self.shell.jobs.start(changing.SETTING, partial(self._save, self._request), about=self._request)

    async def _save(self, request: SetPrice, job: Job) -> None:
        async with job.proposing(request) as proposal:
            outcome = await changing.confirm(self.shell, job, proposal)
        self.shell.adopt()
        if self.display:
            self.shell.go_back()
        self.shell.tell(" ".join(map(tr, outcome.notes)))
