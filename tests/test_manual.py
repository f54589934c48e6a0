import os
import re
import shlex
from pathlib import Path

from dsh_tui.cli.arguments import build_parser
from dsh_tui.cli.command_list import COMMANDS
from dsh_tui.display.actions import GROUPS, Keymap

ROOT = Path(__file__).parent.parent


def key_table():
    keymap, rows = Keymap({}), ["| Keys | Action | Does |", "|---|---|---|"]
    for group in GROUPS:
        rows.append(f"| **{group.title}** | | |")
        rows += [
            f"| {' '.join(f'`{key}`' for key in keymap.keys(each.id))} | `{each.id}` | {each.help} |"
            for each in group.actions
        ]
    return "\n".join(rows) + "\n"


def test_the_manuals_key_table_is_the_action_list():
    """Run with UPDATE_SNAPSHOTS=1 to write it anew."""
    page = ROOT / "docs/app.md"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        page.write_text(re.sub(r"\| Keys \|.*\n(\|.*\n)*", lambda _: key_table(), page.read_text("utf-8")), "utf-8")
    assert key_table() in page.read_text("utf-8")


def test_every_link_leads_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page.name, target)


def test_every_example_in_the_help_parses():
    for name, command in COMMANDS.items():
        examples = command.module().synopsis().examples
        assert examples
        for example in examples:
            words = shlex.split(re.split(r" [|>]+ ", example)[0])
            assert build_parser(COMMANDS.values()).parse_args([name, *words]).command == name
