"""What stands in the way of a change. The planners ask, and the executor asks again just before it acts."""

import os
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from dsh_tui import system, units
from dsh_tui.catalog.data_dir import DataDir
from dsh_tui.catalog.session import Session
from dsh_tui.catalog.snapshot import Families, Snapshot
from dsh_tui.changes.locks import OTHER_DISK
from dsh_tui.changes.plan import Obstacle, SkipCode
from dsh_tui.dsh import releases
from dsh_tui.dsh.command_line import command_for, newest_format_of
from dsh_tui.dsh.home import generation_of
from dsh_tui.dsh.storages import id_digest
from dsh_tui.messages import Text, msg
from dsh_tui.settings import Settings

_SEE_DOCTOR = replace(msg("see `{command}`", command="dsh-tui doctor"), action="doctor")  # a remedy, as JSON words it


def is_finished_one_shot(session: Session) -> bool:
    """Nobody can prompt it again."""
    return session.kind == "one-shot" and session.summary.turn_since is None and session.summary.ending is not None


def _has_format_0(logs: list[str]) -> bool:
    return any(generation_of(os.path.basename(log)) == 0 for log in logs)


class Guards:
    """Each check gives its obstacle, or None. Their reasons hold no text of a session: they go to the journal."""

    def __init__(self, snapshot: Snapshot, settings: Settings, now: int) -> None:
        self.snapshot = snapshot
        self.settings = settings
        self.now = now
        self.lockless = next((process for process in snapshot.processes if process.lockless), None)
        self._own_data = DataDir(snapshot.home).root
        self._is_afar: dict[str, bool] = {}  # by project directory

    @cached_property
    def everything(self) -> Families:
        """A family can lie partly in the archive."""
        return Families(self.snapshot.all)

    @cached_property
    def _pinned_roots(self) -> set[str]:
        return {self.everything.root(each).id for each in self.everything.all if each.pinned}

    def family_pin(self, session: Session) -> Obstacle | None:
        if not (self._pinned_roots and self.everything.root(session).id in self._pinned_roots):
            return None
        if session.pinned_in_dsh:
            return Obstacle(msg("pinned in DSH"))
        return Obstacle(msg("pinned") if session.pinned else msg("its family has a pin"))

    def in_use(self, session: Session) -> Obstacle | None:
        if session.holder is not None:
            return Obstacle(msg("in use by process {pid}; quit that DSH first", pid=session.holder))
        if session.writer_unseen:
            quiet = units.age(self.now - session.written)
            return Obstacle(
                msg(
                    "in use: its turn is open and was written to {age} ago, perhaps by a DSH that we cannot see",
                    age=quiet,
                )
            )
        return None

    def on_another_disk(self, directory: str) -> Obstacle | None:
        """Sessions and their originals are moved, never copied."""
        project = os.path.dirname(directory)
        if project not in self._is_afar:
            try:
                is_ours = Path(project).is_relative_to(self._own_data)
                self._is_afar[project] = not is_ours and system.rename_scope(project) != self._own_scope
            except OSError:
                return None
        return Obstacle(OTHER_DISK, SkipCode.OTHER_DISK) if self._is_afar[project] else None

    @cached_property
    def _own_scope(self) -> tuple[int, str]:
        return system.rename_scope(self._own_data if self._own_data.exists() else self._own_data.parent)

    def older_dsh(self, session: Session) -> Text | None:
        """A DSH that cannot read the session's newest generation, and so needs the older ones."""
        for process in self.snapshot.processes:
            if releases.newest_format(process.release) < session.files.generation:
                return process.name
        if self._format_of_program is not None and self._format_of_program < session.files.generation:
            return msg("`{program}` (dsh.program)", program=self.settings.program)
        return None

    @cached_property
    def _format_of_program(self) -> int | None:
        command = command_for(self.settings.program)
        return newest_format_of(command) if command else None

    def parent_unreadable(self, head: Session) -> Obstacle | None:
        """It may be pinned or in use, for all we know."""
        absent = self.everything.root(head).owner if self.snapshot.skipped else None
        return Obstacle(msg("its parent cannot be read")) if absent and self.snapshot.may_hide(absent) else None

    def _lockless_doubt(self) -> Obstacle | None:
        if self.lockless is None:
            return None
        return Obstacle(
            msg("possibly in use by {process}, which takes no locks; quit it first", process=self.lockless.name)
        )

    def possibly_in_use(self, session: Session) -> Obstacle | None:
        return None if session.files.generation or session.archived else self._lockless_doubt()

    def _pinned(self, session: Session) -> Obstacle | None:
        if session.pinned_in_dsh:
            return Obstacle(msg("pinned in DSH; unpin it there first"))
        return Obstacle(msg("pinned; unpin it first")) if session.pinned_here else None

    def _in_sqlite(self, session: Session) -> Obstacle | None:
        marked = self.snapshot.marks.in_sqlite
        return Obstacle(msg("kept by DSH's SQLite backend")) if marked and id_digest(session.id) in marked else None

    def _recent(self, session: Session) -> Obstacle | None:
        window = self.settings.live_window
        if window and self.now - session.written < window:
            return Obstacle(msg("written within the last {age} (live_window)", age=units.age(window)))
        return None

    def _scheduled(self, session: Session) -> Obstacle | None:
        return Obstacle(msg("has an active schedule in DSH")) if session.id in self.snapshot.marks.scheduled else None

    def _damaged(self, session: Session) -> Obstacle | None:
        return Obstacle(msg("its log is damaged; {remedy}", remedy=_SEE_DOCTOR)) if session.damaged else None

    def _torn(self, session: Session) -> Obstacle | None:
        if any(problem.code == "torn" for problem in session.problems):
            return Obstacle(msg("its last write is torn; DSH mends that when it next opens it"))
        return None

    def _parent_in_use(self, head: Session, *, possibly: bool) -> Obstacle | None:
        if is_finished_one_shot(head) or head.archived:
            return None
        for ancestor in self.snapshot.families.ancestors(head):
            if ancestor.holder is not None:
                return Obstacle(msg("its parent is in use by process {pid}; quit that DSH first", pid=ancestor.holder))
            if ancestor.writer_unseen:
                return Obstacle(
                    msg(
                        "its parent is in use: its turn is open and was written to {age} ago, "
                        "perhaps by a DSH that we cannot see",
                        age=units.age(self.now - ancestor.written),
                    )
                )
            if possibly and self.lockless and self.possibly_in_use(ancestor):
                return Obstacle(
                    msg(
                        "its parent is possibly in use by {process}, which takes no locks; quit it first",
                        process=self.lockless.name,
                    )
                )
        return None

    @staticmethod
    def _about(member: Session, head: Session, obstacle: Obstacle) -> Obstacle:
        if member is head:
            return obstacle
        return Obstacle(msg("its subagent {id}: {reason}", id=member.id, reason=obstacle.reason), obstacle.code)

    def against_rule(self, tree: list[Session]) -> Obstacle | None:
        head = tree[0]
        if obstacle := self.family_pin(head) or self.parent_unreadable(head):
            return obstacle
        for each in tree:
            obstacle = (
                self.in_use(each)
                or (not is_finished_one_shot(each) and self.possibly_in_use(each))
                or self._recent(each)
                or self._damaged(each)
                or self._scheduled(each)
                or self._in_sqlite(each)
                or self.on_another_disk(each.key)
            )
            if obstacle:
                return self._about(each, head, obstacle)
        return self._parent_in_use(head, possibly=True)

    def against_removal(self, tree: list[Session], *, for_good: bool) -> Obstacle | None:
        """By hand. To archive what may be loaded costs at worst one failed prompt, unless a turn is open."""
        for each in tree:
            risky = for_good or each.summary.turn_since is not None
            if (
                obstacle := self.in_use(each)
                or self._pinned(each)
                or (risky and self.possibly_in_use(each))
                or self._in_sqlite(each)
                or self.on_another_disk(each.key)
            ):
                return self._about(each, tree[0], obstacle)
        if for_good and self.family_pin(tree[0]):
            return Obstacle(msg("its family has a pin; unpin that first"))
        return self._parent_in_use(tree[0], possibly=False)

    def against_retention(self, tree: list[Session]) -> Obstacle | None:
        live = self.snapshot.families
        for each in tree:
            if each.id in live.by_id or live.children(each.id):
                return Obstacle(msg("part of its family is back in DSH's store"))
            if obstacle := self.family_pin(each) or self.parent_unreadable(each) or self._damaged(each):
                return obstacle
        return None

    def against_restore(self, sessions: list[Session]) -> Obstacle | None:
        for each in sessions:
            name = os.sep + os.path.basename(each.key) + os.sep
            root = str(self.snapshot.home.sessions) + os.sep
            unread = any(skip.path.startswith(root) and name in skip.path + os.sep for skip in self.snapshot.skipped)
            if unread or each.id in self.snapshot.families.by_id:
                return self._about(each, sessions[0], Obstacle(msg("DSH's store already has a session with this id")))
            if obstacle := self.on_another_disk(str(self.snapshot.home.sessions.joinpath(*Path(each.key).parts[-2:]))):
                return obstacle
        return None

    def against_dropping_records(self) -> Obstacle | None:
        unlisted = next((each for each in self.snapshot.skipped if each.unlisted), None)
        return (
            Obstacle(msg("its session may be in {path}, which cannot be read", path=unlisted.path))
            if unlisted
            else None
        )

    def against_rewrite(self, session: Session) -> Obstacle | None:
        """A DSH without locks opens a format 0 log even when a newer generation lies beside it."""
        # One that had it loaded when it was archived goes on with it after a restore.
        reached = not session.archived or any(
            each.lockless and each.started <= session.archived.time for each in self.snapshot.processes
        )
        exposed = reached and _has_format_0([session.files.log, *session.files.superseded])
        return (
            self.in_use(session)
            or (self._lockless_doubt() if exposed else None)
            or self._in_sqlite(session)
            or self.on_another_disk(session.key)
        )

    def against_rewrite_in(self, directory: str) -> Obstacle | None:
        """The same for a directory whose log may be too broken to be listed."""
        if session := self.snapshot.get(directory):
            return self.against_rewrite(session)
        unread = [skip.path for skip in self.snapshot.skipped if os.path.dirname(skip.path) == directory]
        return self._lockless_doubt() if _has_format_0(unread) else self.on_another_disk(directory)

    def against_vacuum(self, session: Session) -> Obstacle | None:
        return (
            self.against_rewrite(session)
            or self._damaged(session)
            or self._torn(session)
            or (None if session.archived else self._recent(session))
        )
