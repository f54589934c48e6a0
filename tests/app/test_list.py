import os

from dsh_tui.demo.writer import Call, usage
from dsh_tui.ui.app import Next
from dsh_tui.units import DAY, HOUR

WIDE = (160, 48)


def three(home):
    home.session("old", age=9 * DAY, turns=3, title="Oldest work", cwd="/srv/billing")
    home.session("mid", age=DAY, turns=9, title="Middle work")
    home.session("new", age=HOUR, title="Newest work")


def test_an_empty_home_says_where_we_looked_and_offers_the_demo(home, app_on):
    async def journey(user):
        await user.see("There are no sessions in", "To try the demo, press m")
        assert str(home.sessions) in user.words.replace(" ", "")
        await user.press("m")
        assert user.app.return_value is Next.DEMO

    app_on(journey)


def test_a_live_session_appears_moves_and_crashes(home, app_on, hold):
    async def journey(user):
        writer = home.writer("live", age=0)
        lock = hold(writer)
        writer.title("Live work")
        writer.start_turn("Go")
        writer.answer(usage(1000, 9000, 500), calls=[Call("bash", {"command": "make"})], ms=0)
        writer.flush()
        await user.see("1 running", "● bash", "Live work", "Total 10,500")
        writer.end_step()
        writer.start_step()
        writer.flush()
        await user.see("● thinking", "1 step")
        lock.close()
        await user.see("✕ crashed", "0 running", "Live work crashed: DSH ended")

    app_on(journey, WIDE)


def test_filter_narrows_as_it_is_typed_and_esc_clears_it(home, app_on):
    three(home)

    async def journey(user):
        await user.type("/project:bill")
        await user.see("1 of 3", "Oldest work")
        assert "Middle" not in user.text
        await user.type(" age>")
        await user.type("x")
        await user.see("age needs a duration", "Oldest work")
        await user.press("backspace", "1", "d", "enter")
        await user.see("/project:bill age>1d")
        await user.press("escape")
        await user.see("Sessions · 3 ·", "Middle work")

    app_on(journey)


def test_every_column_sorts_in_both_directions(home, app_on, hold):
    def session(title, age, cwd, model, prompt, cached, window, filler=0):
        writer = home.writer(title, age, cwd=cwd)
        writer.model, writer.window = model, window
        writer.title(f"{title} work")
        for _ in range(2):
            writer.exchange(os.urandom(filler).hex(), "Done", usage(prompt - cached, cached, 0))
        return writer

    session("Apple", 2 * DAY, "/c", "my-own-model", 5000, 5000, 7000, filler=3000)
    hold(session("Berry", 3 * DAY, "/a", "deepseek-flash", 90_000, 0, 1_000_000))
    failed = session("Cherry", DAY, "/b", "deepseek-v4-flash", 20_000, 19_900, 50_000, filler=900)
    failed.start_turn("Go")
    failed.end_turn("error", "SERVER")
    orders = {
        "state": "CBA", "title": "ABC", "project": "BCA", "model": "BCA", "health": "BAC", "ctx": "ACB",
        "tokens": "BCA", "cost": "BCA", "size": "ACB", "age": "CAB", "activity": "CAB",
    }  # fmt: skip

    async def journey(user):
        def order():
            return "".join(title[0] for title in user.order_of("Apple work", "Berry work", "Cherry work"))

        for column, expected in orders.items():
            await user.press("s")
            await user.see(f"by {column}")
            assert order() == expected, column
            await user.press("S")
            assert order() == expected[::-1], column

    app_on(journey)


def test_subagents_fold_under_their_parent_with_family_totals(home, app_on):
    home.session("parent", title="Parent")
    child = home.session("child", parent="parent", title="Child")
    home.session("grandchild", parent="child", title="Grandchild")

    async def journey(user):
        assert "▸2 Parent" in user.text and "3.1k" in user.line("Parent") and "Child" not in user.text
        child.exchange("More", "Done", usage(1000, 0, 0))
        await user.until(lambda: "4.2k" in user.line("Parent"))
        await user.press("o")
        assert "1.1k" in user.line("▾2 Parent") and "3.1k" in user.line("└ ▸1 Child")
        await user.press("j", "o")
        await user.see("└ Grandchild")

    app_on(journey)


def test_subagents_whose_headers_form_a_loop_are_still_listed(home, app_on):
    home.session("a", parent="b", title="First")
    home.session("b", parent="a", title="Second")
    home.session("c", parent="c", title="Third")

    async def journey(user):
        await user.press("o", "j", "o", "j", "o")
        await user.see("First", "Second", "Third")

    app_on(journey)


def test_the_cursor_follows_its_session_and_pause_freezes_the_list(home, app_on):
    three(home)

    async def journey(user):
        await user.press("j")
        home.session("newer", age=0, title="Fresh work")
        await user.see("Fresh work")
        await user.press("y")
        assert user.app.clipboard == "mid"
        await user.press("P")
        home.session("newest", age=0, title="Unseen work")
        await user.see("5 in DSH", "paused")
        assert "Unseen work" not in user.text
        await user.press("P")
        await user.see("Unseen work")

    app_on(journey)


def test_the_mouse_selects_sorts_and_switches(home, app_on):
    three(home)

    async def click(user, part):
        y, line = next((y, line) for y, line in enumerate(user.text.splitlines()) if part in line)
        await user.pilot.click(offset=(line.index(part) + 1, y))

    async def journey(user):
        await click(user, "Oldest work")
        await user.see("Oldest work · billing")
        await click(user, "Steps")
        await user.see("Turn.step")
        await click(user, "Title")
        await user.see("by title")
        await click(user, "2 Usage")
        await user.see("By day")

    app_on(journey, WIDE)


def test_help_and_the_palette_list_what_applies(home, app_on):
    three(home)

    async def journey(user):
        await user.press("?")
        await user.see("Where you were", "Archive, with subagents", "Pinned here; pinned in DSH")
        await user.press("escape", ":")
        await user.type("pin or unp")
        await user.see("pin p Pin or unpin")
        await user.press("enter")
        await user.see("1 pinned")

    app_on(journey, WIDE)


def test_an_approval_raises_one_toast_and_a_key_goes_there(home, app_on, hold):
    three(home)
    received = home.root.parent / "received"
    home.config.write_text(f'[alerts]\ncommand = "cat >> {received}"\n')

    async def journey(user):
        await user.press("2")
        writer = home.writer("asker", age=0)
        hold(writer)
        writer.title("$(touch gotcha)")
        writer.start_turn("Go")
        writer.answer(usage(10, 0, 5), calls=[Call("bash", {"command": "rm -r build"})], ms=0)
        writer.ask_approval()
        writer.flush()
        await user.see("waits for approval to use bash", "1 needs you")
        await user.press("!")
        await user.see("DSH waits for your approval to use bash")
        await user.until(lambda: received.exists() and received.read_text())
        assert received.read_text().count("\n") == 1 and '"title":"$(touch gotcha)"' in received.read_text()

    app_on(journey)


def test_typing_on_and_back_narrows_the_rows_of_the_moment(home, app_on):
    home.session("a", title="red apple")
    home.session("b", title="red berry")

    async def journey(user):
        await user.type("/red ap")
        await user.see("1 of 2")
        home.session("c", title="red cherry")
        await user.see("1 of 3")
        await user.press("backspace", "backspace")
        await user.see("3 of 3")

    app_on(journey)
