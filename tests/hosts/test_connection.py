"""What only a remote host can meet: a cut connection, and a peer that is not what it should be."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from hosting import contents, eventually, held_locks, named, serve_command, snapshot_of, vacuumable

from dsh_tui import __version__, api
from dsh_tui.api import Trigger, ask
from dsh_tui.changes import locks
from dsh_tui.errors import BadUsage, Failure, Refused
from dsh_tui.hosts import wire
from dsh_tui.hosts.encoding import decode, encode
from dsh_tui.hosts.remote import RemoteHost
from dsh_tui.units import DAY, now

CLIENT = """import sys, time
from dsh_tui.api import Selection, Trigger, Vacuum
from dsh_tui.hosts.remote import RemoteHost
RemoteHost(sys.argv[1:], Trigger.KEY).prepare(Vacuum(Selection(ids=["wordy"])))
print("prepared", flush=True)
time.sleep(60)
"""


def python(code):
    return [sys.executable, "-c", code]


def server_of(home):
    (server,) = [child for child in psutil.Process().children() if str(home.root) in child.cmdline()]
    return server


def has_exited(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_client_killed_between_prepare_and_commit_leaves_no_lock_and_no_change(home):
    vacuumable(home)
    before = contents(home)
    with subprocess.Popen([*python(CLIENT), *serve_command(home)], stdout=subprocess.PIPE) as client:
        try:
            assert client.stdout.readline() == b"prepared\n"
            assert held_locks(home) == ["owner.lock"]
            assert contents(home) != before
            (server,) = psutil.Process(client.pid).children()
        finally:
            client.kill()
    eventually(lambda: has_exited(server))
    assert (held_locks(home), contents(home)) == ([], before)


@pytest.mark.parametrize("last_bytes", [b"\0\0\0\x09half", b"exit\n"], ids=["half a frame", "no frame"])
def test_input_that_breaks_off_commits_nothing(home, last_bytes):
    vacuumable(home)
    before = contents(home)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(serve_command(home), **pipes) as server:
        assert server.stdout.readline() == wire.GREETING
        outbox = wire.Outbox(os.fdopen(os.dup(server.stdin.fileno()), "wb"))
        outbox.send(wire.Hello(0, Trigger.KEY, read_only=False))
        outbox.send(wire.Prepare(1, api.Vacuum(named("wordy")), dry_run=False))
        outbox.close()
        replies = iter(lambda: wire.receive(server.stdout, wire.Reply), None)
        result = next(reply for reply in replies if isinstance(reply, wire.Result) and reply.call == 1)
        assert decode(result.value, api.Proposal).preview.done
        server.stdin.write(last_bytes)
        server.stdin.close()
        assert all(isinstance(reply, wire.Ended) for reply in replies)
    assert (held_locks(home), contents(home)) == ([], before)


def test_a_host_that_dies_fails_every_call_with_the_cause(home, open_remote):
    home.session("s")
    host = open_remote()
    updates = host.watch(api.Watch(cleaning=api.Cleaning.NEVER))
    next(updates)
    proposal = host.prepare(api.Archive(named("s")))
    told = []
    with locks.changing(home.catalog().data_dir), ThreadPoolExecutor(1) as pool:
        commit = pool.submit(host.commit, proposal.id, told.append)
        eventually(lambda: told)
        server_of(home).kill()
        with pytest.raises(Failure, match=r"(?s)how far the change got.*is lost: it exited with status -9"):
            commit.result()
    with pytest.raises(Failure, match="is lost"):
        list(updates)
    with pytest.raises(Failure, match="is lost"):
        snapshot_of(host)
    host.discard(proposal.id)


def test_a_host_that_is_told_to_stop_tidies_up_and_says_so(home, open_remote):
    vacuumable(home)
    before = contents(home)
    host = open_remote()
    host.prepare(api.Vacuum(named("wordy")))
    updates = host.watch(api.Watch(cleaning=api.Cleaning.NEVER))
    next(updates)
    server = server_of(home)
    server.terminate()
    with pytest.raises(Failure, match="stopped at its own end"):
        list(updates)
    eventually(lambda: has_exited(server))
    assert (held_locks(home), contents(home)) == ([], before)


@pytest.mark.parametrize(
    ("command", "says"),
    [
        (["./no-such-program"], "`./no-such-program` cannot be started: No such file"),
        (["sh", "-c", "./no-such-program serve --stdio"], "status 127; its last words were: .*not found"),
        (["sh", "-c", "echo Welcome to the box; cat"], "it printed “Welcome to the box”"),
        (["sh", "-c", "echo dsh-tui serving, version 0.0.1; cat"], f"dsh-tui 0.0.1 and this is {__version__};"),
        (["sh", "-c", f"echo dsh-tui serving, version {__version__}; echo Goodbye; cat"], "not a frame.*Good"),
        (python("import sys; sys.exit('noise' * 100_000 + ' the end')"), "status 1; .*noise the end$"),
    ],
    ids=["no command", "no dsh-tui", "banner", "version", "no frame", "much stderr"],
)
def test_a_stranger_is_named(command, says):
    with pytest.raises(Failure, match=says) as caught:
        RemoteHost(command, Trigger.KEY)
    assert len(str(caught.value.message)) < 3000


def test_a_silent_peer_is_given_up_and_ended():
    before = psutil.Process().children()
    with pytest.raises(Failure, match=r"has not answered in 0\.2 seconds"):
        RemoteHost(["sleep", "60"], Trigger.KEY, patience=0.2)
    assert psutil.Process().children() == before


def test_a_host_that_is_served_read_only_stays_so(home, closing):
    host = closing(RemoteHost(serve_command(home, "--read-only"), Trigger.KEY, read_only=False))
    assert host.read_only
    with pytest.raises(Refused):
        host.prepare(api.Purge())


def test_serve_is_not_for_a_person(home):
    assert home.run("serve")[0] == BadUsage.status
    keyboard, terminal = os.openpty()
    with open(keyboard, "rb"), open(terminal, "rb") as stdin:
        done = subprocess.run(serve_command(home), stdin=stdin, capture_output=True, timeout=20)
    assert (done.returncode, done.stdout) == (BadUsage.status, b"")
    assert b"not to a terminal" in done.stderr


def test_an_unknown_question_fails_alone(open_remote):
    class Unheard(api.Query[int], frozen=True):
        pass

    host = open_remote()
    with pytest.raises(BadUsage, match="Unheard"):
        ask(host, Unheard())
    assert ask(host, api.WeighBackups()) == 0


NOISY_HOST = """import subprocess, sys
from pathlib import Path
from dsh_tui.hosts.local import LocalHost
from dsh_tui.hosts.server import serve_stdio
from dsh_tui.settings import SettingsFile

class Noisy(LocalHost):
    def query(self, query, observer):
        print("A stray line", flush=True)
        subprocess.run(["sh", "-c", "echo Another; cat"])
        return super().query(query, observer)

    def prepare(self, *arguments, **options):
        raise KeyError("oops")

serve_stdio(lambda hello: Noisy(sys.argv[1], SettingsFile(Path(sys.argv[2])), hello.trigger))
"""


def test_stray_output_and_a_bug_leave_the_connection_whole(home, closing):
    host = closing(RemoteHost([*python(NOISY_HOST), str(home.root), str(home.config)], Trigger.KEY))
    with pytest.raises(Failure, match="a bug: KeyError: 'oops'"):
        host.prepare(api.Purge())
    assert ask(host, api.WeighBackups()) == 0


def in_the_slower_form(value, kind):
    decoded, _ = decode(encode((value, "\ud83d")), tuple[kind, str])
    return decoded


def test_every_answer_equals_the_local_one(home, open_local, open_remote, tmp_path):
    """Field by field, so that nothing is lost or changes its type on the way."""
    wordy = vacuumable(home)
    home.session("old", age=30 * DAY, cwd=str(tmp_path))
    home.session("child", age=30 * DAY, parent="old")
    home.session("put-away")
    damaged = home.session("damaged", turns=3)
    damaged.path.write_bytes(damaged.path.read_bytes() + bytes(4096))
    damaged.backdate()
    local, remote = open_local(), open_remote()
    local.commit(local.prepare(api.Archive(named("put-away"))).id)
    local = open_local()
    key, old = str(wordy.directory), snapshot_of(local).find("old").key

    assert snapshot_of(remote) == snapshot_of(local)
    for query in (
        api.ReadReport(str(damaged.directory)),
        api.ReadSession(key),
        api.Search(api.SearchWords("Answer")),
        api.Export(key, api.ExportFormat.MARKDOWN),
        api.DraftHandoff(key),
        api.ReadJournal(),
        api.Diagnose(),
        api.PlanCleanup(now=now(), with_records=True),
    ):
        *_, expected = local.query(query)
        *_, actual = remote.query(query)
        assert actual == expected == in_the_slower_form(expected, wire.result_type(type(query))), query
    for request in (
        api.Pin(named("old")),
        api.Archive(named("old", "unknown")),
        api.Restore(named("put-away")),
        api.Delete(named("old")),
        api.Move(str(home.root.parent), named("old")),
        api.Prune(),
        api.Vacuum(api.Selection()),
        api.Purge(),
        api.Repair(ask(local, api.Diagnose()).findings),
        api.Undo(),
        api.SetSetting("cleanup.main_idle", "1d"),
        api.WriteHandoff(old),
    ):
        expected = local.prepare(request, dry_run=True)
        assert remote.prepare(request, dry_run=True) == expected == in_the_slower_form(expected, api.Proposal), request
        assert in_the_slower_form(request, api.Request) == request
