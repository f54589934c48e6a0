"""The process at the other end of a connection: starting it, ending it, and saying what became of it."""

import contextlib
import io
import shlex
import subprocess
import threading
from collections.abc import Sequence

from dsh_tui import __version__
from dsh_tui.errors import Failure, describe
from dsh_tui.hosts import wire
from dsh_tui.messages import Text, msg

_LONGEST_GREETING = 200
_STDERR_TAIL_BYTES = 2000
_EXIT_SECONDS = 2.0


class Peer:
    def __init__(self, argv: Sequence[str]) -> None:
        self.command = shlex.join(argv)
        try:
            self._process = subprocess.Popen(
                argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE
            )
        except OSError as error:
            raise Failure(
                msg("`{command}` cannot be started: {reason}", command=self.command, reason=describe(error))
            ) from error
        assert self._process.stdin and self._process.stdout
        self.outbox = wire.Outbox(self._process.stdin)
        self.incoming = self._process.stdout
        self._stderr_tail = b""
        self._listener = threading.Thread(target=self._keep_stderr_tail, name="peer's stderr", daemon=True)
        self._listener.start()

    def read_greeting(self) -> bool:
        """False if it ends without a word."""
        line = self.incoming.readline(_LONGEST_GREETING)
        if line in (wire.GREETING, b""):
            return bool(line)
        if line.startswith(wire.GREETING_START):
            raise Failure(
                msg(
                    "it is dsh-tui {theirs} and this is {ours}; both must be the same version",
                    theirs=_text(line.removeprefix(wire.GREETING_START)),
                    ours=__version__,
                )
            )
        raise Failure(
            msg(
                "it printed “{line}” in place of dsh-tui's greeting; a login script must not write to stdout",
                line=_text(line),
            )
        )

    def how_it_ended(self) -> Text:
        """Once its output has."""
        if self._exits_within(_EXIT_SECONDS):
            return msg("it exited with status {status}", status=self._process.returncode)
        return msg("it closed its output")

    def last_words(self) -> str:
        """The end of its stderr. A child of it, such as ssh's master connection, can hold that open."""
        self._listener.join(_EXIT_SECONDS / 4)
        return _text(self._stderr_tail)

    def end(self, patience: float) -> None:
        """The end of its input tells a host to go, and so does SIGTERM."""
        self.outbox.close()
        if not self._exits_within(patience):
            self._process.terminate()
            if not self._exits_within(patience):
                self._process.kill()
                self._process.wait()

    def _exits_within(self, seconds: float) -> bool:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(seconds)
        return self._process.returncode is not None

    def _keep_stderr_tail(self) -> None:
        assert isinstance(self._process.stderr, io.BufferedReader)
        with self._process.stderr as stderr:
            while said := stderr.read1():
                self._stderr_tail = (self._stderr_tail + said)[-_STDERR_TAIL_BYTES:]


def _text(said: bytes) -> str:
    return said.decode("utf-8", "replace").strip()
