import contextlib
import threading

import pytest
from hosting import serve_command

from dsh_tui.api import Trigger
from dsh_tui.hosts.local import LocalHost
from dsh_tui.hosts.remote import RemoteHost
from dsh_tui.settings import SettingsFile


@pytest.fixture
def closing():
    """A host is closed after the test, or sooner if the test waits for an update that never comes."""
    with contextlib.ExitStack() as stack:

        def adopt(host):
            stack.callback(host.close)
            watchdog = threading.Timer(30, host.close)
            watchdog.start()
            stack.callback(watchdog.cancel)
            return host

        yield adopt


@pytest.fixture
def open_local(home, closing):
    return lambda **options: closing(LocalHost(str(home.root), SettingsFile(home.config), Trigger.KEY, **options))


@pytest.fixture
def open_remote(home, closing):
    return lambda **options: closing(RemoteHost(serve_command(home), Trigger.KEY, **options))


@pytest.fixture(params=["local", "remote"])
def open_host(request, open_local, open_remote):
    return open_local if request.param == "local" else open_remote


@pytest.fixture
def host(open_host):
    return open_host()
