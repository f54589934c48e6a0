"""Which release of DSH the doctor judges by."""

import re
from typing import Literal

from msgspec import Struct

from dsh_tui.catalog.snapshot import Snapshot
from dsh_tui.dsh import releases
from dsh_tui.dsh.command_line import command_for, release_of
from dsh_tui.errors import BadUsage
from dsh_tui.messages import Message, msg

type Basis = Literal["named", "running", "installed", "logs", "nothing"]


class Release(Struct, frozen=True):
    name: str = releases.LATEST
    basis: Basis = "nothing"

    @property
    def is_beyond_our_rules(self) -> bool:
        return releases.version(self.name) > releases.version(releases.LATEST)

    @property
    def explanation(self) -> Message:
        name = self.name
        said = {
            "named": msg("Judged by DSH {release}.", release=name),
            "running": msg("Judged by DSH {release}, which runs on this home.", release=name),
            "installed": msg("Judged by DSH {release}, which is installed (dsh.program).", release=name),
            "logs": msg("Judged by DSH {release}, going by the format of the logs.", release=name),
            "nothing": msg("Judged by DSH {release}, since nothing shows which one this home uses.", release=name),
        }[self.basis]
        if not self.is_beyond_our_rules:
            return said
        return msg(
            "{judged} The latest rules that we know are those of {latest}, so events that we do not know pass.",
            judged=said,
            latest=releases.LATEST,
        )


def named(typed: str) -> Release:
    if typed == "latest":
        return Release(releases.LATEST, "named")
    if not re.fullmatch(r"v?\d{1,4}\.\d{1,4}(\.\d{1,4}[A-Za-z+-]?[\w.+-]*)?", typed, re.ASCII):
        raise BadUsage(
            msg("{typed} is not a release of DSH; give one such as {latest}", typed=typed, latest=releases.LATEST)
        )
    return Release(typed.removeprefix("v"), "named")


def in_use(snapshot: Snapshot, program: str) -> Release:
    """The newest that the home is known to use."""
    known = [Release(process.release, "running") for process in snapshot.processes if process.release]
    if (command := command_for(program)) and (installed := release_of(command)):
        known.append(Release(installed, "installed"))
    if formats := [session.header.format for session in snapshot.all]:
        newest = max(formats)
        if not any(releases.newest_format(each.name) >= newest for each in known):
            known.append(Release(releases.writer_of(newest), "logs"))
    return max(known, key=lambda each: releases.version(each.name), default=Release())
