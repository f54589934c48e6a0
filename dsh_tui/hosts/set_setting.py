"""Change a setting. What that lets automatic cleanup do is shown first."""

import threading
from collections.abc import Iterator

from dsh_tui import settings, units
from dsh_tui.api.host import Observer
from dsh_tui.api.requests import Consent, SetSetting
from dsh_tui.changes.plan import Outcome, Subject, rehearse
from dsh_tui.cleanup.forecast import Forecast, cleans, forecast
from dsh_tui.errors import NoHome, Refused
from dsh_tui.hosts.preparation import Preparation, Prepared
from dsh_tui.messages import Message, Text, counted, msg

SAVING = threading.Lock()


def _amount(subjects: list[Subject]) -> Message:
    size = units.size(sum(each.bytes for each in subjects))
    return counted("{count:,} session ({size})", "{count:,} sessions ({size})", len(subjects), size=size)


def _sentences(found: Forecast) -> Iterator[Text]:
    if archived := found.archive.subjects:
        yield msg("The rules would now archive {sessions}.", sessions=_amount(archived))
    else:
        yield msg("The rules would now archive nothing.")
    if retention := found.settings.archive_retention:
        yield msg(
            "What has been in the archive for {span} is deleted for good (archive_retention): now {sessions}.",
            span=units.spelt_out(retention),
            sessions=_amount(found.delete.subjects),
        )
    if found.starts_vacuuming:
        yield msg("Every log that is not in use is vacuumed, now and at each start, and its original is kept.")
    if not cleans(found.settings):
        yield msg("The rules take nothing by themselves while cleanup.auto is off or cleanup.dry_run is on.")


def _outcome(edit: settings.Edit, typed: str | None, *, dry_run: bool) -> Outcome:
    shown = settings.presentable(edit.key, typed)
    reading = settings.reading_of(edit.key, edit.result) if edit.result else None
    value: Text = msg("its default") if typed is None else str(shown) or msg("nothing")
    if reading:
        value = msg("{value}, read as {reading},", value=value, reading=reading)
    if dry_run:
        note = msg("Would set {key} to {value} in {path}.", key=edit.key, value=value, path=str(edit.path))
    else:
        note = msg("Set {key} to {value} in {path}.", key=edit.key, value=value, path=str(edit.path))
    done = Subject(id=edit.key, reason=reading or "", facts={"value": shown, "read_as": reading and str(reading)})
    return Outcome(action="set", done=[done], skipped=[], notes=[note], dry_run=dry_run, facts={"path": str(edit.path)})


def _forecast(job: Preparation, edit: settings.Edit, before: settings.Settings | None) -> Forecast | None:
    """Mending any fault in the file lets a paused cleanup go on."""
    if edit.result is None or (before and not edit.key.startswith("cleanup.")):
        return None
    if (refusal := job.bench.catalog.refusal) and cleans(edit.result):
        raise Refused(msg("{refusal}; what cleanup would take cannot be shown from loose logs", refusal=refusal))
    try:
        return forecast(job.bench.snapshot(job.observer), before, edit.result, units.now())
    except NoHome:
        return None


def set_setting(job: Preparation, request: SetSetting) -> Prepared:
    file = job.bench.settings
    file.reload()
    before = None if file.error else file.current
    edit = settings.edit(file.path, request.key, request.typed, file.check)

    def run(observer: Observer) -> Outcome:
        with SAVING:  # the file may have changed while the user was reading
            settings.edit(file.path, request.key, request.typed, file.check).write()
            file.reload()
        return _outcome(edit, request.typed, dry_run=False)

    preview = _outcome(edit, request.typed, dry_run=True)
    if (found := _forecast(job, edit, before)) is None:
        return Prepared(preview=preview, run=run)
    turns_on = found.cleans_more and not cleans(before)
    return Prepared(
        preview=preview,
        run=run,
        consent=Consent.REQUIRED if found.deletes_more else Consent.ASK if found.needs_consent else Consent.NONE,
        question=msg("Turn on automatic cleanup?") if turns_on else msg("Change {key}?", key=edit.key),
        warnings=list(_sentences(found)),
        consequences=[rehearse(found.delete), rehearse(found.archive)],
    )
