"""Find words in conversations."""

from contextlib import closing

from dsh_tui import api
from dsh_tui.cli.command import Synopsis, flag, option
from dsh_tui.cli.terminal import Terminal
from dsh_tui.display.language import say, say_counted
lazy from dsh_tui.cli.context import Context
lazy from dsh_tui.cli.labels import short_id
lazy from dsh_tui.display import contract
lazy from dsh_tui.display.conversation import hit_line


def synopsis() -> Synopsis:
    return Synopsis(
        summary=say("find words in all conversations, archived ones too"),
        examples=("'rounding error'", "日志 --tools", "--regex 'v\\d+\\.\\d+' --limit 5"),
        options=(
            option("text", metavar="TEXT", nargs="+", help=say("literal and case-blind by default")),
            flag("-e", "--regex", help=say("TEXT is a regular expression")),
            flag("-s", "--case-sensitive", help=say("tell upper from lower case")),
            flag("-t", "--tools", help=say("also search tool input and output")),
            option("-n", "--limit", type=int, default=0, metavar="N", help=say("stop after N hits")),
        ),
    )


def _print_hits(terminal: Terminal, session: api.Session, matches: list[api.Match]) -> None:
    where = say("{project} · archived", project=session.project) if session.archived else session.project
    heading = [(short_id(session.id) + "  ", "accent"), (session.title, "bold"), (f"  {where}", "muted")]
    width = terminal.width
    terminal.show([heading, *(hit_line(each, width) for each in matches)])


def _summary(count: int, *, reached_limit: bool, in_tools: bool) -> str:
    if reached_limit:
        return say_counted("{count:,} hit, and stopped at --limit.", "{count:,} hits, and stopped at --limit.", count)
    if not count and not in_tools:
        return say("0 hits. Add --tools to search tool input and output too.")
    return say_counted("{count:,} hit.", "{count:,} hits.", count)


def run(context: Context) -> None:
    arguments = context.arguments
    terminal = context.terminal
    words = api.SearchWords(" ".join(arguments.text), arguments.regex, arguments.case_sensitive, arguments.tools)
    hits: list[api.Json] = []
    left_out: list[api.Skipped] = []
    count = 0
    reached_limit = False
    with closing(context.host.query(api.Search(words, limit=arguments.limit), terminal.observe)) as parts:
        for found in parts:
            left_out += found.left_out
            count += len(found.matches)
            reached_limit = found.reached_limit
            if not (found.session and found.matches):
                continue
            if terminal.json:
                hits += [contract.hit(found.session, each) for each in found.matches]
            else:
                _print_hits(terminal, found.session, found.matches)
    if terminal.json:
        terminal.answer({"hits": hits, "skipped": contract.skipped(left_out), "reached_limit": reached_limit})
    else:
        terminal.note_left_out(left_out)
        terminal.note(_summary(count, reached_limit=reached_limit, in_tools=arguments.tools))
