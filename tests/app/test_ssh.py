"""Through a real OpenSSH server, which each test starts on the loopback interface."""

import base64
import contextlib
import getpass
import json
import os
import queue
import shlex
import shutil
import socket
import subprocess
import threading
import time
from pathlib import Path

import psutil
import pytest

from dsh_tui.demo.writer import Call, usage
from dsh_tui.units import DAY
from tests.terminal import DSH_TUI, Terminal

SSHD = shutil.which("sshd", path=f"{os.defpath}:/usr/sbin:/usr/local/sbin")
pytestmark = pytest.mark.skipif(not (SSHD and shutil.which("ssh")), reason="needs OpenSSH's server and client")


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


class Server:
    def __init__(self, directory, home):
        self._directory, self._home = directory, home
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        for key in ("host", "client"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", directory / key], check=True)
        passed_on = (
            "HOME",
            "XDG_CACHE_HOME",
            "XDG_CONFIG_HOME",
            "TMPDIR",
            "LANG",
            "COLORTERM",
            "DSH_TUI_SAME_CONTAINER",
        )
        settings = {
            "ListenAddress": f"127.0.0.1:{self.port}",
            "HostKey": directory / "host",
            "AuthorizedKeysFile": directory / "client.pub",
            "SetEnv": " ".join(f"{name}={os.environ[name]}" for name in passed_on),
            "PidFile": "none",
            **dict.fromkeys(
                ("StrictModes", "PermitUserRC", "PasswordAuthentication", "PrintMotd", "PrintLastLog"), "no"
            ),
        }
        (directory / "config").write_text("".join(f"{key} {value}\n" for key, value in settings.items()))
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)  # Debian's sshd drops its privileges there
        self.process = subprocess.Popen([SSHD, "-D", "-f", directory / "config", "-E", directory / "log"])
        wait_for(lambda: (directory / "log").exists() and "listening" in (directory / "log").read_text())

    def command(self, *words, before=(), tty=True, port=None):
        options = ["StrictHostKeyChecking=no", f"UserKnownHostsFile={self._directory}/known", "IdentitiesOnly=yes"]
        options += ["LogLevel=ERROR", "BatchMode=yes", "IdentityAgent=none"]
        remote = shlex.join(map(str, [*before, *DSH_TUI, *words, "--home", self._home.root]))
        client = ["ssh", "-F", os.devnull, "-i", self._directory / "client", "-p", str(port or self.port)]
        return [
            *client,
            *(f"-o{each}" for each in options),
            "-t" if tty else "-T",
            f"{getpass.getuser()}@127.0.0.1",
            remote,
        ]


@pytest.fixture
def server(tmp_path, home):
    (tmp_path / "ssh").mkdir()
    started = Server(tmp_path / "ssh", home)
    yield started
    started.process.terminate()
    started.process.wait()


def copied(text):
    return b";" + base64.b64encode(text.encode()) + b"\x07"


def test_the_app_draws_resizes_and_copies(home, server):
    home.session("session-a")
    with Terminal(server.command()) as terminal:
        terminal.expect("Title of session-a")
        assert "Overview" not in terminal.text
        terminal.resize(160, 48)
        terminal.expect("Uncached input")
        terminal.send("y")
        terminal.until(lambda: b"\x1b]52;c" + copied("session-a") in terminal.output)
        terminal.send("q")
        assert terminal.wait() == 0 and terminal.is_sane()


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
def test_copy_and_notifications_cross_tmux(home, server, tmp_path, hold):
    writer = home.session("session-a", age=0)
    (tmp_path / "tmux.conf").write_text("set -g set-clipboard on\nset -gq allow-passthrough on\n")
    home.config.write_text("[alerts]\nterminal = true\n")
    tmux = ["tmux", "-u", "-S", tmp_path / "tmux", "-f", tmp_path / "tmux.conf"]
    try:
        with Terminal(server.command("--config", home.config, before=[*tmux, "new-session"])) as terminal:
            terminal.until(lambda: b"session-a" in terminal.output)
            terminal.send("y")
            terminal.until(lambda: copied("session-a") in terminal.output)
            hold(writer)
            writer.clock = int(time.time() * 1000)
            writer.start_turn("Go")
            writer.end_turn("error", "SERVER", "it broke")
            terminal.until(
                lambda: b"\x1b]9;dsh-tui: Title of session-a ended in an error: it broke\x07" in terminal.output
            )
            terminal.send("q")
            assert terminal.wait() == 0
    finally:
        subprocess.run([*tmux, "kill-server"], capture_output=True)


def test_json_needs_no_terminal(home, server):
    home.session("a")
    answer = subprocess.run(server.command("list", "--json", tty=False), capture_output=True, check=True)
    assert [each["tokens"]["total"] for each in json.loads(answer.stdout)["value"]["sessions"]] == [1050]


@pytest.mark.parametrize("how", ["prune", "vacuum", "prune in the app", "vacuum in the app"])
def test_a_dropped_connection_loses_nothing_and_leaves_no_process(home, server, how):
    for number in range(150):
        home.session(f"p{number}", age=30 * DAY, format=0)
        writer = home.session(f"c{number}", age=30 * DAY, parent=f"p{number}", format=0)
        writer.exchange("Read it", "Done", usage(1, 0, 1), [Call("read", {}, os.urandom(20_000).hex())])
        writer.backdate()
    figures = {key: (each["tokens"], each["steps"]) for key, each in home.listed().items()}
    words = {"prune": ["prune"], "vacuum": ["vacuum", "--all"]}.get(how, [])
    with Terminal(server.command(*words)) as terminal:
        if not words:
            terminal.expect("300 in DSH")
            terminal.send("V" if "vacuum" in how else "3")
        if how == "prune in the app":
            terminal.expect("300 → 0 sessions")
            terminal.send("x")
            terminal.expect("y Archive")
            terminal.drain(0.4)
            terminal.send("y")
        under_way = "dsh-tui/archive/*" if "prune" in how else "dsh-tui/work/*/*.zstd"
        remote = set()

        def is_under_way():
            terminal.read(0)
            remote.update(psutil.Process(server.process.pid).children(recursive=True))
            return any(home.root.glob(under_way))

        wait_for(is_under_way)
        terminal.process.kill()
    wait_for(lambda: not any(map(is_running, remote)))
    assert remote and not (home.root / "dsh-tui/intent.json").exists() and not any(home.root.glob("dsh-tui/work/*"))
    live, archived = home.listed(), home.listed("--archived")
    assert {key: (each["tokens"], each["steps"]) for key, each in (live | archived).items()} == figures
    assert all((f"p{number}" in live) == (f"c{number}" in live) for number in range(150))


def is_running(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@contextlib.contextmanager
def slow_link(port, delay=0.075, bytes_a_second=125_000):
    """150 ms there and back, at 1 Mbit/s."""

    def carry(source, target):
        line, free = queue.SimpleQueue(), 0

        def deliver():
            with contextlib.suppress(OSError):
                for due, packet in iter(line.get, None):
                    time.sleep(max(0, due - time.monotonic()))
                    target.sendall(packet)
                target.shutdown(socket.SHUT_WR)

        threading.Thread(target=deliver, daemon=True).start()
        with contextlib.suppress(OSError):
            while packet := source.recv(1400):
                free = max(free, time.monotonic()) + len(packet) / bytes_a_second
                line.put((free + delay, packet))
        line.put(None)

    def connect():
        with listener.accept()[0] as near, socket.create_connection(("127.0.0.1", port)) as far:
            threading.Thread(target=carry, args=(near, far), daemon=True).start()
            carry(far, near)
            time.sleep(1)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=connect, daemon=True).start()
        yield listener.getsockname()[1]


def test_holding_j_needs_well_under_a_megabit(home, server):
    for number in range(100):
        home.session(f"s{number:02}", age=(1 + number) * DAY, turns=1 + number % 7)
    with slow_link(server.port) as port, Terminal(server.command(port=port), (160, 48)) as terminal:
        terminal.expect("Context and health")
        terminal.drain(0.5)
        before = len(terminal.output)
        for _ in range(90):  # three seconds of a key that repeats 30 times a second
            terminal.send("j")
            terminal.drain(1 / 30)
        terminal.expect("Title of s90 · webshop")
        assert len(terminal.output) - before < 3 * 125_000 / 2
