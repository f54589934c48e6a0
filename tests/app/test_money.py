"""Cost in the app: the header, the form for a price, the report, and what the app remembers."""

from dsh_tui import units
from dsh_tui.api import Inventory, Snapshot
from dsh_tui.demo.writer import usage
from dsh_tui.settings import SettingsFile
from dsh_tui.ui.store import Store
from dsh_tui.ui.styles import Colours

NOW = 1_799_668_800_000  # 2027-01-11 12:00 UTC


def spend(home, session_id, ago, dollars, model="m"):
    writer = home.writer(session_id)
    writer.clock = NOW - ago
    writer.model = model
    writer.title(f"Title of {session_id}")
    writer.exchange("Go", "Done", usage(dollars * 1_000_000, 0, 0))
    writer.backdate()


def test_the_header_has_today_the_rate_and_the_month_also_at_80_columns(home, app_on):
    home.config.write_text('[budget]\nmonth = 150\n[[cost.prices]]\nmodel = "m"\nusd = [1, 1, 1]\n')
    spend(home, "a", 5 * units.DAY, 57)
    spend(home, "b", 3 * units.HOUR, 2)
    spend(home, "c", 20 * units.MINUTE, 2)

    async def wide(user):
        await user.see("today $4.00 · $2.00/h · Jan $61 of $150, heading for $180")

    async def narrow(user):
        await user.see("today $4.00 · $2.00/h · Jan $61 of $150 → $180", "$57.00")

    app_on(wide, (120, 24), clock=lambda: NOW)
    app_on(narrow, clock=lambda: NOW)


def test_an_unpriced_row_opens_a_form_and_its_price_applies_at_once(home, app_on):
    spend(home, "a", units.HOUR, 3)

    async def journey(user):
        await user.see("today unpriced", "$ price")
        await user.press("$")
        await user.see("m has no price yet", "deepseek-official/m")
        await user.press("enter", *"two", "enter", "enter", "8", "enter", "x")
        await user.see('must be an amount such as 150 or 0.4, not "two"')
        await user.press("k", "k", "enter", "ctrl+u", "2", "enter", "x")
        await user.see("today $6.00", "Title of a", "It matches 1 model")

    app_on(journey, clock=lambda: NOW)


def test_a_month_is_that_month_and_its_report_is_the_commands(home, app_on, tmp_path, monkeypatch):
    spend(home, "a", 20 * units.DAY, 3, model="deepseek-flash")
    spend(home, "b", units.HOUR, 3, model="deepseek-flash")

    async def journey(user):
        await user.press("2", "/", *"2026-12", "enter", "+")
        await user.see("2026-12-01 to 2026-12-31", "By day and model")
        await user.press("e", "ctrl+u", *str(tmp_path / "report.md"), "enter")
        await user.see("Wrote")

    app_on(journey, clock=lambda: NOW)
    words = ("usage", "--markdown", "--by", "day,model", "--since", "2026-12", "--until", "2026-12")
    assert (tmp_path / "report.md").read_text() == home.run(*words)[1]


def test_the_app_remembers_its_sort_and_zoom(home, app_on):
    home.session("a")

    async def first(user):
        await user.see("Overview")
        await user.press("s", "s", "S", "z")

    async def second(user):
        await user.see("by title, reversed", "Model")
        assert "Overview" not in user.words

    app_on(first, (160, 24))
    app_on(second, (160, 24))


def test_the_cost_is_whole_as_soon_as_the_scan_is(home, hold):
    writer = home.writer("a", age=0)
    writer.exchange("Go", "Done", usage(1_000_000, 0, 0))
    writer.start_turn("More")
    writer.flush()
    hold(writer)
    whole = home.catalog().refresh()
    unread = Inventory(Snapshot(whole.home, scanning=(0, 1)), serial=1)
    options = {"colours": Colours.MANY, "clock": units.now, "read_only": False, "is_demo": False}
    store = Store(SettingsFile(home.config), unread, **options)
    store.take(Inventory(whole, serial=2))
    assert whole.stats.any_live and store.state.glance.last_hour.priced_tokens == 1_000_000
