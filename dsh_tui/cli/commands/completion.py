"""Print a shell's completion script."""

lazy import shtab

from dsh_tui.cli.command import Synopsis, option
from dsh_tui.display.language import in_english, say
lazy from dsh_tui.cli.context import Context


def synopsis() -> Synopsis:
    return Synopsis(
        summary=say("print a shell's completion script"),
        examples=("bash >> ~/.bash_completion", "zsh > ~/.zfunc/_dsh-tui"),
        options=(option("shell", choices=("bash", "zsh", "tcsh"), help=say("the shell")),),
    )


def run(context: Context) -> None:
    if context.terminal.json:
        with in_english():
            context.terminal.answer({"script": _script(context)})
    else:
        context.terminal.write(_script(context).encode() + b"\n")


def _script(context: Context) -> str:
    return shtab.complete(context.whole_parser(), context.arguments.shell)
