"""Give a model a price of the user's own, or take it back."""

from datetime import date

from dsh_tui import units
from dsh_tui.api.host import Observer
from dsh_tui.api.requests import SetPrice
from dsh_tui.catalog.periods import parse_day
from dsh_tui.catalog.prices import PriceBook, applies
from dsh_tui.catalog.routes import routes
from dsh_tui.changes.plan import Outcome, Subject
from dsh_tui.errors import BadSettings, BadUsage, NoHome, describe
from dsh_tui.hosts.preparation import Preparation, Prepared
from dsh_tui.hosts.set_setting import SAVING
from dsh_tui.messages import Text, counted, msg
from dsh_tui.settings import Price, Settings
from dsh_tui.settings.price_editing import check_pattern, edit_price


def _amount(name: str, typed: str, settings: Settings) -> float:
    try:
        return units.parse_money(typed, settings.currency)
    except ValueError as error:
        raise BadUsage(
            msg('{name} must be {allowed}, not "{typed}"', name=name, allowed=describe(error), typed=typed)
        ) from None


def _rates(request: SetPrice, settings: Settings) -> list[float]:
    """A cached token costs what an uncached one does, unless the user says less."""
    if not (request.input and request.output):
        raise BadUsage(msg("rates need both the input's and the output's, for a million tokens"))
    miss = _amount("input", request.input, settings)
    hit = _amount("cache-read", request.cache_read, settings) if request.cache_read else miss
    rates = [hit, miss, _amount("output", request.output, settings)]
    return [*rates, _amount("cache-write", request.cache_write, settings)] if request.cache_write else rates


def _fields(request: SetPrice, settings: Settings) -> dict[str, object]:
    has_rates = bool(request.input or request.output or request.cache_read or request.cache_write)
    if [has_rates, bool(request.like), request.free].count(True) != 1:
        raise BadUsage(msg("a price is one of three: rates, like another model, or free"))
    fields: dict[str, object] = {}
    if request.since:
        fields["since"] = parse_day(request.since, date.today())
    if request.free:
        fields["free"] = True
    elif has_rates:
        fields[settings.currency.lower()] = _rates(request, settings)
    elif PriceBook(settings).knows(request.like):
        fields["like"] = request.like.strip()
    else:
        raise BadUsage(msg('there is no price for "{model}" to go by', model=request.like))
    if request.times:
        fields["times"] = _amount("times", request.times.strip("x×"), settings)
    return fields


def _matches(job: Preparation, pattern: str) -> list[str]:
    try:
        snapshot = job.bench.snapshot(job.observer)
    except NoHome:
        return []
    used = routes(snapshot, PriceBook(job.bench.settings.current), units.now())
    return [f"{each.provider}/{each.model}" for each in used if applies(Price(pattern), each.provider, each.model)]


def _reach(matches: list[str]) -> Text:
    if not matches:
        return msg("It matches no model in use.")
    names = ", ".join(matches)
    return counted(
        "It matches {count:,} model: {names}.", "It matches {count:,} models: {names}.", len(matches), names=names
    )


def set_price(job: Preparation, request: SetPrice) -> Prepared:
    file = job.bench.settings
    file.reload()
    if file.error:  # its currency may not be the one in force
        raise BadSettings(file.error)
    pattern = request.pattern if request.remove else check_pattern(request.pattern)
    fields = None if request.remove else _fields(request, file.current)
    edit_price(file.path, pattern, fields)
    matches = _matches(job, pattern)
    done = [Subject(id=pattern, facts={"matches": matches})]
    path = str(file.path)

    def outcome(said: Text, *, dry_run: bool) -> Outcome:
        notes = [said] if request.remove else [said, _reach(matches)]
        return Outcome(action="set", done=done, skipped=[], notes=notes, dry_run=dry_run, facts={"path": path})

    def run(observer: Observer) -> Outcome:
        with SAVING:
            edit_price(file.path, pattern, fields).write()
            file.reload()
        if request.remove:
            return outcome(msg('Removed the price of "{name}" from {path}.', name=pattern, path=path), dry_run=False)
        return outcome(msg('Set the price of "{name}" in {path}.', name=pattern, path=path), dry_run=False)

    would = msg('Would change the price of "{name}" in {path}.', name=pattern, path=path)
    return Prepared(preview=outcome(would, dry_run=True), run=run)
