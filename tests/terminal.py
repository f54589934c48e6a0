"""A program on a real pseudo-terminal, and the screen that its output makes."""

import contextlib
import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import sys
import termios
import time

import pyte

DSH_TUI = [sys.executable, "-m", "dsh_tui"]


class _Screen(pyte.Screen):
    def select_graphic_rendition(self, *attributes, private=False):
        super().select_graphic_rendition(*attributes)


class Terminal:
    def __init__(self, command, size=(80, 24), env=os.environ, **options):
        self.master, self._slave = pty.openpty()
        self.modes_before = termios.tcgetattr(self._slave)
        self.output, self._fed = bytearray(), 0
        self._screen = _Screen(*size)
        self._stream = pyte.ByteStream(self._screen)
        self.resize(*size)
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            list(map(str, command)),
            stdin=self._slave,
            stdout=self._slave,
            stderr=self._slave,
            env=env,  # inherited, it would have the COLUMNS and LINES that readline exports unseen
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
            **options,
        )

    def __enter__(self):
        return self

    def __exit__(self, *error):
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGTERM)
            with contextlib.suppress(AssertionError):
                self.wait(5)
            self.process.kill()
            self.process.wait()
        self.hang_up()

    def hang_up(self):
        for descriptor in (self.master, self._slave) if self.master else ():
            os.close(descriptor)
        self.master = None

    def resize(self, columns, lines):
        self._screen.resize(lines, columns)
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("HHHH", lines, columns, 0, 0))

    def send(self, keys):
        os.write(self.master, keys.encode())

    def read(self, seconds):
        """Wait that long for output. Returns how many bytes came."""
        if self.master is None:
            time.sleep(seconds)
        elif select.select([self.master], [], [], seconds)[0]:
            self.output += (part := os.read(self.master, 1 << 16))
            return len(part)
        return 0

    def drain(self, seconds):
        deadline, before = time.perf_counter() + seconds, len(self.output)
        while (left := deadline - time.perf_counter()) > 0:
            self.read(left)
        return len(self.output) - before

    @property
    def screen(self):
        fresh, self._fed = bytes(self.output[self._fed :]), len(self.output)
        self._stream.feed(fresh.replace(b"\x1b[>", b"\x1b[?").replace(b"\x1b[<", b"\x1b[?"))  # pyte prints these
        return self._screen

    @property
    def text(self):
        screen = self.screen
        return "\n".join("".join(screen.buffer[y][x].data for x in range(screen.columns)) for y in range(screen.lines))

    def until(self, condition, seconds=30):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, f"it did not happen:\n{self.text}"
            self.read(0.02)

    def expect(self, text, seconds=30):
        self.until(lambda: text in self.text, seconds)
        self.drain(0.03)  # the rest of the same paint

    def wait(self, seconds=20):
        self.until(lambda: self.process.poll() is not None, seconds)
        self.drain(0.05)
        return self.process.returncode

    def is_sane(self):
        """Echo is back, the cursor shows, and the main screen is in front with no mouse reports."""
        switches = ((b"?1049l", b"?1049h"), (b"?25h", b"?25l"), (b"?1000l", b"?1000h"))
        restored = all(self.output.rfind(off) >= self.output.rfind(on) for off, on in switches)
        return restored and termios.tcgetattr(self.master)[:4] == self.modes_before[:4]
