"""Say what automatic cleanup would take, before it is let loose."""

from dsh_tui import units
from dsh_tui.cleanup.forecast import Forecast, forecast
from dsh_tui.cli.context import Context
from dsh_tui.cli.looking import short_id
from dsh_tui.display import outcomes
from dsh_tui.errors import NoHome
from dsh_tui.settings import Settings
from dsh_tui.text import one_line, shorten

_MOST_ARCHIVED_NAMED = 20


def show_forecast(context: Context, before: Settings | None, after: Settings) -> Forecast | None:
    """None if there is no home to look at."""
    try:
        found = forecast(context.scan(), before, after, units.now())
    except NoHome:
        return None
    note, archived = context.terminal.note, found.archive.subjects
    for sentence in outcomes.forecast_sentences(found):
        note(sentence)
    for verb, subjects in (("delete", found.delete.subjects), ("archive", archived[:_MOST_ARCHIVED_NAMED])):
        for each in subjects:
            note(f"  {verb:8}{short_id(each.id)}  {shorten(one_line(each.title), 50)}")
    if more := archived[_MOST_ARCHIVED_NAMED:]:
        note(f"  and {len(more):,} more to archive")
    return found
