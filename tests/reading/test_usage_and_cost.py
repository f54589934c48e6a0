"""Usage adds up, and each cost here was worked out by hand from the price list."""

import csv
import time
from datetime import date

import pytest

from dsh_tui.catalog.periods import Period, parse_period
from dsh_tui.catalog.usage import GROUPINGS
from dsh_tui.demo.writer import usage
from dsh_tui.errors import BadUsage
from dsh_tui.units import MINUTE
from tests.reading.logs import PER_REQUEST, READ, SPENT, request


def estimate(amount, currency, unpriced):
    return {"amount": amount, "currency": currency, "unpriced_tokens": unpriced, "assumed_tokens": 0}


def by_key(home, *words):
    return {row["key"]: row["tokens"]["total"] for row in home.json("usage", *words)["rows"]}


@pytest.mark.parametrize(
    ("model", "moment", "dollars"),
    [
        ("deepseek-flash", "2026-11-04 00:59:59.999", 0.753),  # a Wednesday: 0.003 + 0.15 + 0.60
        ("deepseek-flash", "2026-11-04 01:00", 1.506),
        ("deepseek-flash", "2026-11-04 03:59:59.999", 1.506),
        ("deepseek-flash", "2026-11-04 04:00", 0.753),
        ("deepseek-flash", "2026-11-04 05:59:59.999", 0.753),
        ("deepseek-flash", "2026-11-04 06:00", 1.506),
        ("deepseek-flash", "2026-11-04 09:59:59.999", 1.506),
        ("deepseek-flash", "2026-11-04 10:00", 0.753),
        ("deepseek-flash", "2026-11-07 02:00", 0.753),  # Saturday
        ("deepseek-flash", "2026-11-09 02:00", 1.506),  # Monday
        ("deepseek-flash", "2026-10-01 02:00", 0.753),  # National Day, a Thursday
        ("deepseek-v4-flash", "2026-08-14 02:00", 0.4228),  # flat: 0.0028 + 0.14 + 0.28
        ("deepseek-v4-flash", "2026-08-16 15:59:59.999", 0.4228),
        ("deepseek-v4-flash", "2026-08-16 16:00", 0.887),  # 0.007 + 0.22 + 0.66
        ("deepseek-v4-flash", "2026-08-22 02:00", 1.774),  # the last Saturday with peak hours
        ("deepseek-v4-flash", "2026-08-23 02:00", 0.887),
        ("deepseek-v4-flash", "2026-09-09 23:59:59.999", 0.887),
        ("deepseek-v4-flash", "2026-09-10 00:00", 0.753),
        ("deepseek-v4-pro", "2026-08-16 15:59", 1.308625),  # 0.003625 + 0.435 + 0.87
        ("deepseek-v4-pro", "2026-11-04 02:00", 5.324),  # twice 0.022 + 0.66 + 1.98
    ],
)
def test_each_request_has_the_price_of_its_own_time(home, model, moment, dollars):
    request(home.writer("a"), moment, model=model)
    cost = estimate(pytest.approx(dollars), "USD", unpriced=0)
    assert home.listed()["a"]["cost"] == home.json("usage")["total"]["cost"] == cost


def test_an_unknown_model_is_unpriced_until_the_user_gives_a_price(home):
    writer = home.writer("a")
    request(writer, "2026-11-04 12:00", provider="gateway", model="coder")
    assert home.listed()["a"]["cost"]["amount"] is None
    assert "unpriced" in home.run("usage")[1]
    request(writer, "2026-11-04 13:00", provider="deepseek-official", model="deepseek-flash")
    assert home.listed()["a"]["cost"] == estimate(0.753, "USD", unpriced=3_000_000)
    home.config.write_text('[[cost.prices]]\nmodel = "coder"\nprovider = "gateway"\nusd = [1, 2, 4]\n')
    assert home.listed()["a"]["cost"] == estimate(7.753, "USD", unpriced=0)


def test_yuan_are_not_converted_from_dollars_without_a_rate(home):
    home.config.write_text('[cost]\ncurrency = "CNY"\n')
    writer = home.writer("a")
    request(writer, "2026-08-01 12:00", model="deepseek-v4-flash")
    request(writer, "2026-11-04 02:00")
    assert home.listed()["a"]["cost"] == estimate(10.04, "CNY", unpriced=3_000_000)


@pytest.mark.parametrize(
    ("zone", "before", "after"),
    [
        ("Asia/Shanghai", "2026-05-31 15:59:59.999", "2026-05-31 16:00"),
        ("Asia/Kathmandu", "2026-05-31 18:14:59.999", "2026-05-31 18:15"),
        ("America/Los_Angeles", "2026-06-01 06:59:59.999", "2026-06-01 07:00"),
    ],
)
def test_a_session_is_split_at_local_midnight_and_by_model(home, monkeypatch, zone, before, after):
    monkeypatch.setenv("TZ", zone)
    time.tzset()
    writer = home.writer("a", format=0)
    request(writer, before, usage(1, 0, 0))
    request(writer, after, usage(20, 0, 0), model="deepseek-v4-pro")
    assert by_key(home) == {"2026-05-31": 1, "2026-06-01": 20}
    assert by_key(home, "--by", "week") == {"2026-W22": 1, "2026-W23": 20}
    assert by_key(home, "--by", "month") == {"2026-05": 1, "2026-06": 20}
    assert by_key(home, "--by", "model") == {"deepseek-flash": 1, "deepseek-v4-pro": 20}
    june = home.json("usage", "--since", "2026-06", "--until", "2026-06")
    assert (june["total"]["tokens"]["total"], june["previous"]["tokens"]["total"]) == (20, 1)


def test_history_survives_every_cleanup(home):
    for name in ("archived", "deleted", "vacuumed"):
        writer = home.session(name, turns=9, format=0, cwd=f"/work/{name}")
        writer.compact("So far", 10, SPENT)
        writer.backdate()
    home.session("child", parent="deleted")

    def every_grouping():
        values = [home.json("usage", "--by", grouping) for grouping in GROUPINGS]
        return [each | {"rows": [row | {"title": None} for row in each["rows"]]} for each in values]  # a title can go

    before = every_grouping()
    assert {each["total"]["tokens"]["total"] for each in before} == {31 * PER_REQUEST}
    for change in (
        ("vacuum", "vacuumed"),
        ("undo",),
        ("archive", "archived", "deleted"),
        ("vacuum", "--all"),
        ("delete", "deleted", "--yes"),
        ("restore", "archived"),
    ):
        assert home.json(*change)["done"]
        assert every_grouping() == before, change


def test_a_deleted_session_that_comes_back_from_a_backup_counts_once(home):
    writer = home.session("a")
    content = writer.path.read_bytes()
    home.json("delete", "a", "--yes")
    writer.directory.mkdir(parents=True)
    writer.path.write_bytes(content)
    writer.exchange("More", "Done", SPENT)
    assert home.json("usage")["total"]["tokens"]["total"] == 2 * PER_REQUEST


def test_cache_breaks_have_a_cause_and_a_cost(home):
    writer, warm, cold = home.writer("a"), usage(0, 100_000, 0), usage(100_000, 0, 0)
    request(writer, "2026-11-07 12:00", cold)
    writer.exchange("Go", "Done", warm)
    writer.compact("So far", 10, warm)
    writer.exchange("Go", "Done", cold)
    writer.clock += 45 * MINUTE
    writer.exchange("Go", "Done", cold)
    writer.model = "deepseek-v4-pro"
    writer.exchange("Go", "Done", cold)
    misses = home.json("show", "a")["cache_misses"]
    causes = [(each["turn"], each["cause"]) for each in misses["breaks"]]
    assert causes == [(3, "compaction"), (4, "a pause of 45m"), (5, "changed model")]
    assert misses["cost"]["amount"] == pytest.approx(0.1 * (2 * (0.15 - 0.003) + 0.66 - 0.022))


@pytest.mark.parametrize("format", [0, 4])
def test_latency_and_tools(home, format):
    writer = home.writer("a", format=format)
    writer.start_turn("Go")
    writer.answer(SPENT, calls=[READ], ms=2000)
    approval = writer.ask_approval()
    writer.clock += 5000
    writer.event("approval/decided", {"id": approval})
    writer.end_step()
    writer.end_turn()
    shown = home.json("show", "a")
    assert shown["latency"] == {
        "llm_ms": 2000, "tool_ms": 5040, "total_ms": 7040, "first_token_ms": 500, "tokens_per_second": 50 / 1.5,
    }  # fmt: skip
    assert [(tool["name"], tool["calls"], tool["ms"]) for tool in shown["tools"]] == [("read", 1, 40)]


def test_csv_holds_no_formula_and_no_escape(home):
    home.session("a", cwd='=HYPERLINK("x"),\x1b[2J\n')
    (row,) = csv.DictReader(home.run("usage", "--by", "project", "--csv")[1].splitlines())
    assert (row["project"], row["total"], row["reasoning"]) == ('\'=HYPERLINK("x"),\ufffd[2J', "1050", "")


@pytest.mark.parametrize(
    ("typed", "first", "last"),
    [
        ("7d", date(2026, 12, 27), date(2026, 12, 27)),
        ("yesterday", date(2027, 1, 1), date(2027, 1, 1)),
        ("2024-02", date(2024, 2, 1), date(2024, 2, 29)),
        ("2026/3/9", date(2026, 3, 9), date(2026, 3, 9)),
    ],
)
def test_days_as_people_type_them(typed, first, last):
    assert parse_period(typed, typed, date(2027, 1, 2)) == Period(first, last)


@pytest.mark.parametrize(("since", "until"), [("01/02/2026", None), ("7", None), ("202611", None), ("today", "7d")])
def test_an_ambiguous_or_backward_period_is_refused(since, until):
    with pytest.raises(BadUsage):
        parse_period(since, until, date(2027, 1, 2))
