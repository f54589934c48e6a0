from tests.cleanup.furnishing import tree


def test_marked_sessions_move_after_a_question_and_come_back(home, app_on, tmp_path, monkeypatch):
    (tmp_path / "shop").mkdir()
    monkeypatch.chdir(tmp_path)
    home.session("a", title="Parent")
    home.session("b", parent="a")
    home.session("c", title="Second")
    before = tree(home.sessions)

    async def journey(user):
        await user.press("*", "M")
        await user.see("Move to the directory /home/dev/webshop")
        await user.press("ctrl+u")
        await user.type("sho")
        await user.press("enter")
        await user.see("is not a directory", "Move to the directory sho")
        await user.press("p", "enter")
        await user.see("Move 3 sessions.", "/home/dev/webshop →")
        assert tree(home.sessions) == before
        await user.answer("y")
        await user.see("Moved 3 sessions. To undo, press u")
        assert {each.header.cwd for each in user.app.state.snapshot.all} == {str(tmp_path.resolve() / "shop")}
        await user.press("u")
        await user.until(lambda: user.app.state.snapshot.find("a").header.cwd == "/home/dev/webshop")
        await user.finish()

    app_on(journey, size=(120, 30))
    assert tree(home.sessions) == before


def test_cancelling_the_question_leaves_nothing_behind(home, app_on):
    home.session("a")
    before = tree(home.sessions)

    async def journey(user):
        await user.press("M", "ctrl+u", "~", "enter")
        await user.answer("escape")
        await user.finish()
        await user.until(lambda: not any((home.root / "dsh-tui/work").iterdir()))

    app_on(journey)
    assert tree(home.sessions) == before
