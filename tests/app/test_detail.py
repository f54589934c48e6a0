import math

import pytest

from dsh_tui.demo.writer import Call, usage
from dsh_tui.ui.widgets.charts import Chart, Series, line_chart

WIDE = (160, 48)
OUTPUT = "".join(f"line {number}\n" for number in range(200)) + "needle at the end"


def worked(home, turns=4):
    writer = home.writer("work")
    writer.window = 10_000
    writer.title("Long work")
    for turn in range(1, turns + 1):
        calls = [Call("bash", {"command": f"make {turn}"}, OUTPUT if turn == 2 else "ok", failed=turn == 3, ms=500)]
        writer.exchange(f"Prompt {turn}", f"Answer {turn}", usage(1300, 5200, 100), calls)
        if turn == 3:
            writer.compact("The story so far", 3000, usage(500, 0, 70))
    writer.backdate()
    return writer


def test_the_overview_has_health_context_tokens_and_latency(home, app_on):
    worked(home)

    async def journey(user):
        await user.see("62 Fair", "−20 context 65% full", "−6 compactions 1", "−12 cache 80% hits", "6.5k of 10k")
        await user.see("Uncached input 10,900", "Cache read 41,600", "of it reasoning not reported", "Total 53,370")
        await user.see("of it compaction 570", "LLM 8.0s", "Tools 2.0s", "Total active 10.0s", "To first token 250ms")
        await user.press("]")
        await user.see("Turns between compactions", "now", "average 1.0", "average 2.0", "turn 4", "step 8")
        assert "▲" in user.text
        await user.press("]", "]")
        await user.see("Top tools by tokens", "Top tools by time", "2.0s 100% 4 1")

    app_on(journey, WIDE)


def test_enter_on_a_step_goes_to_it_in_the_transcript(home, app_on):
    worked(home, turns=40)

    async def journey(user):
        await user.press("enter", "]", "]")
        await user.see("40.2", "40.1")
        assert user.order_of("40.2", "40.1") == ["40.2", "40.1"]
        await user.press("G", "k", "k", "enter")
        await user.see("Prompt 2", "● bash make 2", "201 lines")
        assert "Prompt 40" not in user.text

    app_on(journey)


def test_find_reaches_into_folded_output(home, app_on):
    worked(home)

    async def journey(user):
        await user.press("t")
        await user.see("Answer 4", "Compaction")
        assert "needle" not in user.text
        await user.type("/NEEDLE")
        await user.press("enter")
        await user.see("needle at the end", "1 of 1 matching")
        await user.press("enter")
        await user.lose_sight_of("needle at the end")

    app_on(journey)


def test_the_transcript_follows_until_the_user_scrolls(home, app_on):
    writer = worked(home, turns=10)

    async def journey(user):
        await user.press("t")
        await user.see("Answer 10")
        writer.exchange("Again", "Followed", usage(1, 0, 1))
        await user.see("Followed")
        await user.press("g")
        writer.exchange("Again", "Not followed", usage(1, 0, 1))
        await user.until(lambda: user.app.view.detail.transcript.entries[-1].text == "Not followed")
        assert "Prompt 1" in user.text and "Not followed" not in user.text
        await user.press("G")
        await user.see("Not followed")

    app_on(journey)


def test_search_opens_the_transcript_at_the_hit(home, app_on):
    worked(home)
    chinese = home.session("zh", title="中文")
    chinese.exchange("请修复日志解析", "好的", usage(1, 0, 1))
    home.run("archive", "zh")

    async def journey(user):
        await user.type("f日志")
        await user.press("enter")
        await user.see("1 hit", "请修复日志解析")
        await user.press("enter")
        await user.see("❯ You", "1 of 1 matching")
        await user.press("escape", "escape", "escape")
        await user.type("/needle")
        await user.press("enter")
        await user.see("Nothing was found")
        await user.press("i")
        await user.see("needle at the end")

    app_on(journey)


def test_a_regular_expression_that_never_ends_can_be_cancelled(home, app_on):
    home.session("a").exchange("a" * 60 + "!", "Done", usage(1, 0, 1))

    async def journey(user):
        await user.type("fnothing")
        await user.press("enter", "R")
        await user.finish()
        await user.type("/(a+)+$")
        await user.press("enter")
        await user.see("Searching")
        await user.pilot.pause(1)
        await user.press("escape")
        await user.finish()
        assert "0 hits" in user.text

    app_on(journey)


def test_usage_groups_and_shows_a_rows_sessions(home, app_on):
    worked(home)
    home.session("gone", cwd="/srv/other")
    home.run("delete", "gone", "--yes")

    async def journey(user):
        await user.press("2")
        await user.see("54k tokens", "Estimated at prices of")
        await user.press("b", "b", "b")
        await user.see("By project", "/srv/other")
        await user.press("j", "enter")
        await user.see("gone deleted")
        await user.press("escape", "k", "enter", "enter")
        await user.see("Long work · webshop")
        await user.press("2", "[")
        await user.see("Nothing in this period")
        await user.type("/soon")
        await user.press("enter")
        await user.see('"soon" is not a day')

    app_on(journey)


@pytest.mark.parametrize("values", [[1], [0, 0], [1, math.nan, math.inf, None, 3], list(range(20_000))])
@pytest.mark.parametrize("glyphs", ["braille", "blocks", "ascii"])
def test_a_chart_fills_its_space_whatever_the_values(values, glyphs):
    lines = line_chart(Chart("Title", "end", (Series("", "accent", values),)), 40, 9, glyphs)
    assert len(lines) == 9 and any(role == "accent" for line in lines[1:7] for _, role in line)


def test_the_app_works_without_plotext(home, app_on, monkeypatch):
    worked(home)

    class Missing:
        def __getattr__(self, name):
            raise ImportError("plotext")

    monkeypatch.setattr("dsh_tui.ui.widgets.charts.plotext", Missing())

    async def journey(user):
        await user.see("Charts need plotext", "Total 53,370")

    app_on(journey, WIDE)


def test_matches_are_stepped_through_and_the_detail_can_be_zoomed_and_paged(home, app_on):
    worked(home, turns=40)

    async def journey(user):
        await user.press("tab", "z")
        await user.lose_sight_of("by activity")
        await user.press("t", "g")
        await user.see("Prompt 1 ")
        await user.press("pagedown", "pagedown")
        await user.lose_sight_of("Prompt 1 ")
        await user.press("pageup", "pageup")
        await user.see("Prompt 1 ")
        await user.press("/", *"make", "enter")
        await user.see("1 of 40 matching")
        await user.press("n", "n", "N")
        await user.see("2 of 40 matching")
        await user.press("z")
        await user.see("by activity")

    app_on(journey, WIDE)


def test_search_can_mind_case_and_usage_can_chart_cost_over_another_period(home, app_on):
    worked(home)

    async def journey(user):
        await user.press("f", *"prompt", "enter")
        await user.see("4 hits")
        await user.press("C")
        await user.see("case-sensitive", "Nothing was found")
        await user.press("2", "c", "w", "w", "w")
        await user.see("Cost · the beginning to today")

    app_on(journey, WIDE)
