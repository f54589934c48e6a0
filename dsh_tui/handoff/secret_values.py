"""Where a value ends, and whether it could be a secret. Every repeat is bounded, so the time is linear in the text."""

import base64
import re

type Span = tuple[int, int]

QUOTE = r"\\{0,3}[\"'`]"
BREAK = r"(?:\r?\n|(?:\\r)?\\n)(?:\d{1,7}: ?)?"  # also inside JSON, and with the line number that DSH's `read` adds

_TRIPLE_QUOTED = re.compile(r"""[bru]?((?:\\{0,3}["']){3})(?<=\"\"\"|'''|"\\")([\s\S]{1,4000}?)\1""")
_QUOTED = re.compile(
    r"""[bru]?(?:(\\{1,3}["'])(.{0,2000}?)\1|(["'`])((?:\\.|[^\\\n]){0,2000}?)\3)"""
    r"|[“「『‘«](.{1,200}?)[”」』’»]"
)
_OPENING_QUOTES = re.compile(r"\"\"\"|'''|[\"']")
_ENDS_BARE = r"\\[nrt\"'\\]|[;&,]\w[\w ]{0,30}=|[\"'`](?!\w)"  # an escape, the next of several settings, a quote
# Any script but Chinese, which runs on into the sentence; and no typographic punctuation or box drawing.
_IN_BARE = r"[^\s\x00-\x1f\x7f\u2000-\u206f\u2190-\u25ff\u3000-\u303f\u4e00-\u9fff\uff00-\uff0f\uff1a-\uff20]"
_BARE = re.compile(rf"(?![(\[{{<=:,;)|>\"'`])(?:(?!{_ENDS_BARE}){_IN_BARE})++")
_ENOUGH_TO_JUDGE = 200
_CLOSERS = ",;.)}]"
_CHINESE = re.compile(r"[\u4e00-\u9fff][^\s，。；、！？）,;\"'`\\]{0,60}")
_REST_OF_LINE = re.compile(r"(?: {1,3}(?![#/])[^\s\\]{1,200}+){0,30}+(?=[ \t\r]{0,80}(?:$|#|\\[rn]))", re.MULTILINE)
_EXPRESSION = re.compile(r" (?:if|or|and|as|[-+*%?|&]{1,2}) |\(")

_BLOCK_START = re.compile(rf"(?P<style>[|>][-+\d]{{0,2}})?[ \t]{{0,20}}(?={BREAK})")
_LINE = re.compile(rf"{BREAK}(?P<indent>[ \t]{{0,80}}+)(?:- )?(?P<text>(?!\s)(?:(?!\\[rn])[^\r\n]){{1,2000}})")
_NO_SCALAR = re.compile(r"[#{\[]|\S{1,200}:(?:\s|\Z)")
_MOST_LINES = 100

_VARIABLE = re.compile(r"\$[A-Z_][A-Z\d_]*")
_PLACEHOLDER = re.compile(r"\[masked\].*|\$[{(].*|\$env:.*|\{.*\}|<.*>|%\w+%|%s|\*+|…|\.\.\.|\s*")
_CODE = re.compile(
    r"(?:null|nil|none|true|false|undefined|str|string|int|bool|boolean|bytes|number|any|await|new|async|lambda):?\Z"
    r"|(?:self|this|os|process|args|config|settings|options|opts|req|request|props|env|data|user)\??\.[a-z_]"
    r"|[a-z_][\w.]*(?:\(|\[|<[a-z])[\w.,=*()\[\]<>'\"]*\Z",
    re.IGNORECASE,
)
_ORDINARY_WORDS = """a an the not no now in on to for of too also still only just being always never empty missing wrong
    invalid incorrect correct valid required optional expired set unset stored saved used sent passed read hashed
    encrypted needed provided given weak strong long short what that this it as or and yes off enabled disabled is was
    has must should will can from with before after when if but something variable"""
_ORDINARY = frozenset(_ORDINARY_WORDS.split())
_ORDINARY_CHINESE = re.compile(
    r"什么|啥|多少|哪|怎|如何|否|不|没|无|未|空|错|正确|对的|必|可|需|应|请|在|从|由|用[于来户]|通过|见|被|已|一[个串种样]|这|那"
    r"|你|我|明文|加密|哈希|随机|默认|至少|长度|功|.*[的吗呢吧了]\Z"
)
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])(?!\w+://).{8,}")


def quoted(text: str, at: int) -> Span | None:
    found = _TRIPLE_QUOTED.match(text, at) or _QUOTED.match(text, at)
    return found.span(found.lastindex or 0) if found else None


def bare(text: str, at: int) -> Span | None:
    """Only its start, if it is very long: `whole` gives the rest once it is known to be a secret."""
    found = _BARE.match(text, at, at + _ENOUGH_TO_JUDGE)
    value = found[0].rstrip(_CLOSERS) if found else ""
    return (at, at + len(value)) if value and not _CODE.match(value) else None


def whole(text: str, span: Span) -> Span:
    start, end = span
    may_go_on = _ENOUGH_TO_JUDGE - 20 < end - start <= _ENOUGH_TO_JUDGE
    found = _BARE.match(text, start) if may_go_on else None
    return (start, max(end, found.end())) if found else span


def chinese(text: str, at: int) -> Span | None:
    found = _CHINESE.match(text, at)
    return found.span() if found else None


def unclosed(text: str, at: int) -> Span | None:
    """Its closing quote may have been cut off."""
    opening = _OPENING_QUOTES.match(text, at)
    return bare(text, opening.end()) if opening else None


def to_end_of_line(text: str, span: Span) -> Span:
    rest = _REST_OF_LINE.match(text, span[1])
    return (span[0], rest.end()) if rest else span


def is_expression(value: str) -> bool:
    return _EXPRESSION.search(value) is not None


def below(text: str, at: int, indent: int | None) -> Span | None:
    """On the next lines: YAML's scalar under a key with that `indent`, or else a line that is a secret by itself."""
    start = _BLOCK_START.match(text, at)
    first = _LINE.match(text, start.end()) if start else None
    if not (start and first):
        return None
    if indent is None or len(first["indent"]) <= indent:
        return first.span("text") if re.fullmatch(r"[^\s:=(/]+", first["text"]) and is_random(first["text"]) else None
    if not start["style"] and _NO_SCALAR.match(first["text"]):
        return None
    if not start["style"] and (span := quoted(text, first.start("text"))):
        return span
    last = first
    for _ in range(_MOST_LINES):
        line = _LINE.match(text, last.end())
        if not line or len(line["indent"]) < len(first["indent"]):
            break
        last = line
    return first.start("text"), last.end()


def is_placeholder(text: str, span: Span) -> bool:
    is_literal = text.endswith("'", 0, span[0])  # a shell expands nothing there
    return bool(_PLACEHOLDER.fullmatch(text, *span) or (not is_literal and _VARIABLE.fullmatch(text, *span)))


def is_ordinary(value: str) -> bool:
    """Whether it reads as the rest of a sentence."""
    return value.lower() in _ORDINARY or _ORDINARY_CHINESE.match(value) is not None


def is_random(value: str) -> bool:
    return _RANDOM.match(value) is not None


def is_long_and_random(value: str) -> bool:
    return re.fullmatch(r"(?!/)[\w+/=-]{20,}", value, re.ASCII) is not None and is_random(value)


def is_encoded_login(value: str) -> bool:
    """`user:password` in base64, as Docker and npm keep it."""
    try:
        return re.fullmatch(rb"[!-~]+:[ -~]+", base64.b64decode(value, validate=True)) is not None
    except ValueError:
        return False
