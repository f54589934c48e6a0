import pytest

from dsh_tui import settings, units
from dsh_tui.demo.home import Demo
from dsh_tui.errors import Refused
from dsh_tui.handoff import agent
from dsh_tui.projection import health, state


@pytest.fixture
def demo(tmp_path):
    with Demo(tmp_path / "demo", units.now()) as demo:
        yield demo


@pytest.fixture
def home(demo, home_at):
    return home_at(demo.home.root)


def titled(home, title):
    (session,) = (each for each in home.listed().values() if each["title"] == title)
    return session


def test_it_shows_every_state_tier_kind_and_format(home):
    sessions = home.listed().values()
    assert {each["state"] for each in sessions} == set(state.StateName) - {state.StateName.DAMAGED}
    assert {each["activity"] for each in sessions} >= {"bash", "thinking", "approval", "question"}
    assert {each["health"]["tier"] for each in sessions if each["health"]} == {name for _, name in health.TIERS}
    assert {each["kind"] for each in sessions} == {"main", "fork", "one-shot", "continuable"}
    assert {each["format"] for each in sessions} == {0, 3, 4}
    assert any(each["cost"]["unpriced_tokens"] for each in sessions)
    assert [len(home.listed(term)) for term in ("is:pinned", "is:hidden", "is:orphan", "is:flagged")] == [1, 1, 1, 1]
    assert len(home.json("usage", "--since", "30d")["rows"]) > 15
    assert max(each["last_active"] for each in sessions) <= units.iso(units.now())


def test_the_showcase_has_something_for_every_chart(home):
    session = home.json("show", titled(home, "Audit every module")["id"])
    assert (session["state"], session["health"]["tier"], session["compactions"]) == ("running", "sub-healthy", 5)
    assert len(set(session["series"]["steps_per_turn"])) > 4
    assert len(session["tools"]) > 4
    assert session["cache_misses"]["breaks"]


def test_every_feature_has_something_to_work_on(home, tmp_path):
    assert home.json("handoff", titled(home, "Port the importer to streaming")["id"])["done"][0]["path"].startswith(
        str(home.root)
    )
    assert home.json("search", "日志")["hits"]
    for words in (("vacuum", "--all"), ("prune",), ("prune", "--group", "records"), ("undo",)):
        assert home.json(*words, "--dry-run")["done"], words
    home.run("doctor", "--repair")
    assert titled(home, "Deduplicate late events")["problems"] == []
    assert home.json("restore", *home.listed("--archived"))["done"]


def test_it_is_the_same_each_time_and_stays_inside_its_root(tmp_path):
    def build():
        Demo(root, 1_800_000_000_000)
        logs = {path.relative_to(root): path.read_bytes() for path in root.glob("sessions/*/*/*")}
        return logs, root.rename(root.with_name(f"demo{len(list(tmp_path.iterdir()))}"))

    root = tmp_path / "demo"
    assert build()[0] == build()[0]
    assert [path for path in (tmp_path / "user").rglob("*") if path.is_file()] == []


def test_the_users_own_dsh_never_hears_of_it(tmp_path, home_at, monkeypatch):
    calls = []
    monkeypatch.setenv(settings.URL_VARIABLE, "http://127.0.0.1:1/?token=x")
    monkeypatch.setattr("dsh_tui.dsh.web.Web.call", lambda *call: calls.append(call))
    catalog = home_at(Demo(tmp_path / "demo", units.now()).home.root).catalog()
    chosen = settings.SettingsFile(tmp_path / "config.toml", without_dsh=True).current
    session = next(iter(catalog.refresh().live.values()))
    with pytest.raises(Refused, match="made up"):
        agent.write_by_agent(catalog, chosen, session, tmp_path / "HANDOFF.md", str)
    with pytest.raises(Refused, match="made up"):
        agent.reopen(catalog, chosen, session, str(tmp_path), tmp_path / "HANDOFF.md", str)
    assert calls == []


def test_its_locks_last_only_while_it_is_entered(demo, home):
    assert home.listed("is:loaded")
    demo.__exit__()
    assert home.listed("is:loaded") == {}


def test_a_few_sessions_keep_working_and_then_rest(demo, home, monkeypatch):
    class Hurry:
        """Time passes at once, and the demo is stopped when it has nothing left to wait for."""

        now = units.now()

        def wait(self, seconds=None):
            self.now += round((seconds or 0) * 1000)
            return seconds is None

    before, clock = home.listed(), Hurry()
    monkeypatch.setattr(units, "now", lambda: clock.now)
    monkeypatch.setattr("dsh_tui.demo.home._LIVE_TURNS", 12)
    demo.run(clock)
    grown = [each for key, each in home.listed().items() if each["bytes"] > before[key]["bytes"]]
    assert [(each["state"], each["problems"]) for each in grown] == [("idle", [])] * 4
    assert all(each["tokens"]["total"] > before[each["id"]]["tokens"]["total"] for each in grown)
    assert "approval/decided" in home.run("export", titled(home, "Audit every module")["id"], "--format", "jsonl")[1]
