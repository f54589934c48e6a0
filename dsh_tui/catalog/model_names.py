"""A model's own name, under what a gateway has put around it."""

import re
from collections.abc import Iterator

_LONGEST = 200
_HOST = re.compile(r".*/|[a-z]+:(?=[a-z]+-)|(?:[a-z]{2,6}\.){0,1}(?:anthropic|openai|deepseek|moonshotai|minimax)\.")
# None of these makes it another model. `-mini`, `-pro`, `-preview` or `:free` would.
_SUFFIX = re.compile(
    r"(?:\[\w+\]"  # a window, as [1m]
    r"|:(?:nitro|floor|exacto|online|thinking|latest|cloud)|-v\d:\d"
    r"|-(?:latest|thinking|low|medium|high|xhigh)"
    r"|[-@](?:20\d\d-?|2\d)?(?:0[1-9]|1[0-2])-?(?:0[1-9]|[12]\d|3[01])"  # the day of its release
    r")$"
)


def folded(name: str) -> str:
    """Gateways write `claude-sonnet-4.6` for `claude-sonnet-4-6`."""
    return re.sub(r"[._ ]", "-", name.strip().lower())


def plainer_names(model: str) -> Iterator[str]:
    """Folded, from the fullest to the barest, so that the first one that has a price is the right one."""
    name = model[:_LONGEST].strip().lower()
    yield folded(name)
    if host := _HOST.match(name):
        name = name[host.end() :]
        yield folded(name)
    while suffix := _SUFFIX.search(name):
        name = name[: suffix.start()]
        yield folded(name)
