"""Write a file for the user without losing the one that was there."""

import contextlib
import filecmp
import itertools
import os
import shutil
import time
from collections.abc import Iterable
from pathlib import Path

from dsh_tui.dsh.home import Home, encode_id
from dsh_tui.errors import Failure, NoPlace, Refused
from dsh_tui.files import open_private
from dsh_tui.messages import Text, counted, msg

HANDOFF_NAME = "HANDOFF.md"


def destination(home: Home, directory: str | None, output: str | None, name: str = HANDOFF_NAME) -> Path:
    if output:
        path = Path(os.path.abspath(os.path.expanduser(output)))
        path = path / name if path.is_dir() or output.endswith(("/", os.sep)) else path
    elif directory and os.path.isabs(directory) and os.path.isdir(directory):
        path = Path(directory, name)
    elif directory:
        raise NoPlace(
            msg(
                "there is no place for {name}: its working directory, {directory}, does not exist here",
                name=name,
                directory=directory,
            )
        )
    else:
        raise NoPlace(msg("there is no place for {name}: it has no working directory", name=name))
    if not path.parent.is_dir():
        raise Failure(msg("the directory {path} does not exist", path=str(path.parent)))
    if path.is_dir():
        raise Failure(msg("{path} is a directory; name another file", path=str(path)))
    if home.loose and path.suffix != ".md" and path.exists() and path.resolve().is_relative_to(home.root.resolve()):
        raise Refused(msg("{path} is among the logs that are being read; name another file", path=str(path)))
    if not home.loose and path.parent.resolve().is_relative_to(home.sessions.resolve()):
        raise Refused(msg("a file inside DSH's sessions directory can stop DSH from starting; choose another place"))
    return path


def keep_earlier(path: Path) -> Path | None:
    """Copy an existing file to a dated name beside it."""
    if not path.is_file():
        return None
    stamp = time.strftime("%Y%m%d-%H%M%S", time.localtime(path.stat().st_mtime))
    copies = itertools.chain([stamp], (f"{stamp}-{number}" for number in itertools.count(2)))
    names = (path.with_name(f"{path.stem}.{copy}{path.suffix}") for copy in copies)
    kept = next(name for name in names if not os.path.lexists(name))
    shutil.copy2(path, kept)
    return kept


def write(path: Path, parts: Iterable[bytes]) -> Path | None:
    """Returns where the earlier file went, if there was one that differed."""
    if path.exists() and not path.is_file():  # a pipe or a device
        with path.open("wb") as stream:
            stream.writelines(parts)
        return None
    draft = path.with_name(f".dsh-tui-{os.urandom(6).hex()}.tmp")
    try:
        with open_private(draft, "xb") as file:
            file.writelines(parts)
        kept = None if path.is_file() and filecmp.cmp(draft, path, shallow=False) else keep_earlier(path)
        draft.replace(path)
    except OSError as error:
        if error.filename in (None, str(draft)):
            raise Failure(
                msg("{path} cannot be written: {cause}", path=str(path), cause=error.strerror or str(error))
            ) from None
        raise
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
    return kept


def export_name(session_id: str, format_name: str) -> str:
    return f"{encode_id(session_id)[:100]}.{format_name}"


def file_notes(kept: Path | None, masked: int) -> list[Text]:
    notes: list[Text] = []
    if kept:
        notes.append(msg("The earlier file is kept as {path}.", path=str(kept)))
    if masked:
        notes.append(
            counted(
                "Masked {count:,} value that looked like a key or token.",
                "Masked {count:,} values that looked like keys or tokens.",
                masked,
            )
        )
    return notes
