"""Mask what looks like a key or a token, in text that is likely to be committed or pasted.

Every repeat that can fail is bounded, so the time is linear in the text.
"""

import re

from dsh_tui.text import plural

MASK = "[masked]"

_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"  # of a word, also after an escape in JSON
_QUOTE = r"\\{0,3}[\"'`]"
_NAME = (
    r"(?i:api[_ -]?key|secret|passw(?:or)?d|passphrase|(?:access|private|account|signing|app|auth)[_-]?key"
    r"|token|credentials?|密码|密钥|令牌)"
)
_NAME_ENDING = r"(?i:[_-]?(?:key|key_base|id|value|\d{1,2}))?"
_BECOMES = rf"(?:{_QUOTE})?[ \t]{{0,20}}(?::=|=>|[:=：是])[ \t]{{0,20}}"
_BARE = r"[^\s\"'`,;()\[\]{}<>\\\x80-\U0010ffff]"
_QUOTED = r"(?![$%{<\[])[^\s\"'`\\]"  # and no placeholder
_MIXED = rf"(?={_BARE}{{0,100}}?\d)(?={_BARE}{{0,100}}?[A-Za-z])"
_INSIDE_KEY = r"(?:(?!-----END)[\s\S]){0,120}?"  # line breaks, line numbers, headers

_PRIVATE_KEY = (
    rf"-----BEGIN [A-Z ]{{0,30}}PRIVATE KEY(?: BLOCK)?-----(?>{_INSIDE_KEY}[A-Za-z0-9+/]{{40,}}=*)++"
    rf"(?:{_INSIDE_KEY}-----END [A-Z ]{{1,50}}-----)?"
)
_KNOWN_SHAPES = (
    r"[sr]k[-_](?=[\w-]{0,60}?[A-Za-z0-9]{12})(?=[\w-]{0,200}?[\dA-Z])[\w-]{16,}",
    r"(?:gh[pousr]|hf|npm|gsk|whsec)_[A-Za-z0-9]{24,}",
    r"(?:github_pat_|glpat-|xox[a-z]-|xapp-|xai-|pypi-AgE|AIza|ya29\.)(?=[\w-]{0,200}?[\dA-Z])[\w-]{16,}",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"(?:LTAI|AKID)[A-Za-z0-9]{12,}",
    r"eyJ[\w-]{8,400}+\.[\w-]{8,8000}+\.[\w-]{8,}",
)
# Where a pattern has groups, the last that took part is the secret.
_PATTERNS = (
    _PRIVATE_KEY,
    rf"(?=[sgrhnwxpyeAL]){_START}(?:{'|'.join(_KNOWN_SHAPES)})",
    rf"(?i:authorization{_BECOMES}(?:{_QUOTE})?(?:basic|token)|bearer) {{1,9}}"
    r"(?=[\w.~+/=-]{1,200}?[\d=A-Z])([\w.~+/=-]{12,})",
    r"://[^\s/:@]{0,100}:(?![$%{<\[])([^\s/@]{3,200})@",
    r"[?&](?i:token|key|sig|signature|access_token)=([\w.%~-]{20,})",
    rf"{_NAME}(?:{_NAME_ENDING}{_BECOMES}{_QUOTE}({_QUOTED}[^\s\"'`\\]{{5,400}})(?={_QUOTE})"
    # Unquoted, it takes a digit, or `token = read_token` would go too.
    rf"|{_NAME_ENDING}(?:{_BECOMES}| is | ){_MIXED}((?![$%]){_BARE}{{8,400}}+)(?![(\[])"
    rf"|\w{{1,20}}{_BECOMES}(?:{_QUOTE})?{_MIXED}([\w+/=-]{{20,}}))",
    r"(?:_KEY|SECRET|TOKEN|PASSWORD|PASSWD)=([^\s\"'$<(\[{`\\][^\s\"'`\\]{5,})",
)


def _hide(found: re.Match[str]) -> str:
    start, end = found.span(found.lastindex or 0)
    return found.string[found.start() : start] + MASK + found.string[end : found.end()]


def mask(text: str) -> str:
    for pattern in _PATTERNS:
        text = re.sub(pattern, _hide, text, flags=re.ASCII)  # compiled at first use, off the screen's thread
    return text


def count(before: str, after: str) -> int:
    return after.count(MASK) - before.count(MASK)


def describe(masked: int) -> str:
    return f"{plural(masked, 'value')} that looked like {'a key or token' if masked == 1 else 'keys or tokens'}"
