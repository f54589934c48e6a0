"""Mask what looks like a key or a token, in text that is likely to be committed or pasted."""

import re

MASK = "[masked]"

_NAME = r"(?:api[_-]?key|secret|passw(?:or)?d|passphrase|(?:access|private|account|signing)[_-]?key|token|credentials?)"
# Each pattern's last group that took part is the secret; without groups, the whole match is.
_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?!-----END )[\s\S]){0,20000}(?:-----END [A-Z ]{1,50}-----)?",
        r"(?<![A-Za-z0-9])(?:sk|rk|pk)[-_](?=[\w-]{0,200}?[\dA-Z])[A-Za-z0-9_-]{16,}",
        r"(?<![A-Za-z0-9])(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|hf_|npm_|pypi-AgE|AIza|ya29\.)[\w-]{16,}",
        r"(?<![A-Za-z0-9])(?:AKIA|ASIA|LTAI|AKID)[A-Za-z0-9]{12,}",
        r"(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}",
        r"(?i:authorization[\"']?\s?[:=]\s?[\"']?(?:basic|token)|bearer) +"
        r"((?=[\w.~+/=-]{0,200}?[\d=A-Z])[\w.~+/=-]{12,})",
        r"://[^\s/:@]{0,100}:([^\s/@]{3,200})@",
        rf"(?i:{_NAME}\w{{0,20}})\\?[\"']? ?(?:[:=]|=>) ?\\?[\"']([^\s\"'\\]{{6,}})\\?[\"']",
        # Unquoted, it takes a digit or the look of a variable's line, or `token = read_token()` would go too.
        rf"(?i:{_NAME}(?:_?(?:key|id))?)[\"']?(?: ?[:=] ?| )"
        r"((?=[^\s\"']{0,200}?\d)(?=[^\s\"']{0,200}?[A-Za-z])[\w.~+/=@#%!*-]{8,}+)(?![(\[])",
        r"(?:KEY|SECRET|TOKEN|PASSWORD|PASSWD)=([^\s\"'$<(\[{`][^\s\"'`]{5,})",
    )
]


def mask(text: str) -> str:
    def hide(found: re.Match[str]) -> str:
        start, end = found.span(found.lastindex or 0)
        return found.string[found.start() : start] + MASK + found.string[end : found.end()]

    for pattern in _PATTERNS:
        text = pattern.sub(hide, text)
    return text
