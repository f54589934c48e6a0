"""Today's cost, budgets, and usage by every grouping."""

import time
from datetime import datetime

import pytest
from markdown_it import MarkdownIt

from dsh_tui import settings, units
from dsh_tui.catalog.budget_alerts import BudgetAlerts
from dsh_tui.demo.writer import usage
from tests.reading.logs import request

A_DOLLAR = usage(1_000_000, 0, 0)
PRICE = '[[cost.prices]]\nmodel = "m"\nusd = [1, 1, 1]\n'


def at(moment):
    return round(datetime.fromisoformat(f"{moment}Z").timestamp() * 1000)


def spend(home, session_id, *moments, model="m", provider="p", **header):
    writer = home.writer(session_id, **header)
    for moment in moments:
        request(writer, moment, A_DOLLAR, model=model, provider=provider)
    return writer


@pytest.fixture
def january(home, monkeypatch):
    """Ten days into it, with $1 spent before it, $2 earlier in it, and $3 today."""
    monkeypatch.setattr(units, "now", lambda: at("2027-01-11 00:00") + 12 * units.HOUR)
    home.config.write_text(PRICE)
    spend(home, "old", "2026-12-31 23:59", "2027-01-01 00:00", "2027-01-10 23:59", cwd="/w/api")
    spend(home, "new", "2027-01-11 00:00", "2027-01-11 10:59", "2027-01-11 11:30", cwd="/w/shop", provider="q")
    return home


def test_a_status_line_has_every_field_and_money_with_its_sign(january):
    january.json("config", "budget.month", "150")
    line = "{cost_today} {cost_per_hour} {cost_month} {cost_month_end} {budget_month} [{budget_day}] {{{active}}}"
    assert january.run("status", "--format", line)[1] == "$3.00 $1.00 $5.00 $14.76 $150.00 [] {2}\n"
    every = " ".join(f"{{{name}}}" for name in january.json("status"))
    assert january.run("status", "--format", every)[0] == 0


@pytest.mark.parametrize("field", ["{cost}", "{running.real}", "{0}", "{", "{running:>5}"])
def test_a_bad_field_is_named(january, field):
    status, out, err = january.run("status", "--format", field)
    assert (status, out) == (2, "") and f'"{field}"' in err


def test_today_begins_at_local_midnight_and_counts_deleted_sessions(january, monkeypatch):
    january.json("delete", "old", "--yes")
    monkeypatch.setenv("TZ", "Asia/Shanghai")
    time.tzset()
    assert january.json("status")["cost_today"]["amount"] == 4


@pytest.mark.parametrize(
    ("key", "amount", "status"),
    [
        ("day", "3.01", 0),
        ("day", "2.99", 4),
        ("month", "$6", 0),
        ("month", "4", 4),
        ("session", "4", 0),
        ("session", "2", 4),
    ],
)
def test_the_check_fails_when_a_budget_is_exceeded(january, key, amount, status):
    january.json("config", f"budget.{key}", amount)
    assert january.run("usage", "--check-budget")[0] == status


def test_the_check_says_what_has_no_price(january):
    january.json("config", "budget.day", "100")
    spend(january, "dark", "2027-01-11 09:00", model="unheard-of")
    assert "without 1.0M unpriced tokens" in january.run("usage", "--check-budget")[1]
    assert january.json("usage", "--check-budget")["budgets"][0]["cost"]["unpriced_tokens"] == 1_000_000


@pytest.mark.parametrize(("typed", "amount"), [("1,500", 1500), ("１５０", 150), ("150 USD", 150), ("off", 0)])
def test_a_budget_as_people_type_it(typed, amount):
    assert settings.parse({"budget.month": typed}).month_budget == amount


@pytest.mark.parametrize("typed", ["1,5", "¥150", "lots", "inf", "1e3"])
def test_a_doubtful_budget_is_refused(home, typed):
    status, _, err = home.run("config", "budget.month", typed)
    assert status == 2 and typed in err and home.config.read_text() == ""


@pytest.mark.parametrize("key", ["day", "month", "session"])
def test_a_budget_raises_one_alert_at_each_mark(home, key):
    home.config.write_text(f"[budget]\n{key} = 5\n{PRICE}")
    chosen, catalog, alerts = settings.load(home.config), home.catalog(), BudgetAlerts()
    spend(home, "parent", "2027-01-11 10:00")
    child = spend(home, "child", parentSession="parent", origin="subagent")
    told = []
    for minute in range(1, 8):
        moment = f"2027-01-11 10:{minute:02}"
        request(child, moment, A_DOLLAR, model="m")
        told += [str(each.message) for each in alerts.check(catalog.refresh(), at(moment), chosen)]
    assert [each.partition("$")[2] for each in told] == [
        "4.00, 80% of its budget of $5.00",
        "5.00, 100% of its budget of $5.00",
    ]
    assert BudgetAlerts().check(catalog.refresh(), at("2027-01-11 10:09"), chosen) == []


def costs(home, *words):
    return {row["key"]: row["cost"]["amount"] for row in home.json("usage", *words)["rows"]}


def test_usage_by_every_grouping_in_pairs_and_filtered(january):
    assert costs(january, "--by", "provider") == {"p": 3, "q": 3}
    assert costs(january, "--by", "hour", "project:shop", "--since", "today") == {
        f"2027-01-11 {hour}:00": 1 for hour in ("00", "10", "11")
    }
    assert costs(january, "--by", "project,month") == {
        "/w/api / 2026-12": 1,
        "/w/api / 2027-01": 2,
        "/w/shop / 2027-01": 3,
    }
    assert costs(january, "--by", "session", "provider:q") == {"new": 3}
    assert january.run("usage", "--by", "project,model", "--csv")[1].startswith("project,model,sessions")
    assert '"colour"' in january.run("usage", "--by", "project,colour")[2]


def test_a_filtered_total_says_that_deleted_sessions_are_left_out(january):
    january.json("delete", "old", "--yes")
    assert "deleted sessions are left out" in january.run("usage", "project:api")[1]
    assert january.json("usage", "project:api")["without_deleted"]


def test_the_list_is_filtered_and_sorted_by_cost(january):
    spend(january, "cheap", "2027-01-11 09:00")
    request(spend(january, "partly", "2027-01-11 09:00"), "2027-01-11 09:01", A_DOLLAR, model="unheard-of")
    assert sorted(january.listed("cost>$2")) == ["new", "old"]
    assert list(january.listed("cost<2")) == ["cheap"]
    assert list(january.listed("--sort", "cost", "--reverse"))[-1] in ("new", "old")
    assert list(january.listed("--sort", "tokens"))[2:] == ["partly", "cheap"]


def test_the_heat_map_says_what_peak_hours_cost_extra(home):
    spend(home, "a", "2026-11-04 02:00", "2026-11-04 12:00", "2026-11-07 02:00", model="deepseek-flash")
    value = home.json("usage", "--heatmap")
    assert {row["key"]: row["cost"]["amount"] for row in value["rows"]} == {"2 / 2": 0.3, "2 / 12": 0.15, "5 / 2": 0.15}
    assert value["peak_extra"] == 0.15
    assert "peak hours cost $0.15 extra, 25% of all" in home.run("usage", "--heatmap")[1]


def test_the_report_rounds_money_and_keeps_log_text_inert(january):
    writer = spend(january, "odd", *["2027-01-11 09:00"] * 4, model="m")
    writer.title("a | [x](http://e.invalid) <b>\\| `` password=hunter2hunter2")
    writer.flush()
    report = january.run("usage", "--markdown", "--since", "today", "--by", "session")[1]
    page = MarkdownIt("commonmark").enable("table").render(report)
    assert "<a " not in page and "<b>" not in page and "hunter2" not in page
    assert "| This period | 7 | 7.0M | 0% | $7.00 |" in report
    assert "The period before, 2027-01-10 to 2027-01-10 | 1 |" in report
    assert report.partition("dearest")[2].index("$4.00") < report.partition("dearest")[2].index("$3.00")
