"""Secrets that show only by the name or the option that they are given to, however short they are."""

import re
from collections.abc import Iterator

type Span = tuple[int, int]

_PASSWORD = r"pass(?:word|wd|phrase|code)?|pwd|psw|密码|密碼|口令"
_KEY = r"(?:api|access|private|account|signing|app|auth|master|encryption|license|ssh|client)[_ -]?key"
_OTHER = r"secret|token|credentials?|cookie|authorization|密钥|秘钥|密匙|私钥|令牌|凭证|凭据|授权码"
_NAME = re.compile(rf"(?=[acelmpst\u4e00-\u9fff])(?:({_PASSWORD})|{_KEY}|{_OTHER})|(?-i:_KEY)", re.IGNORECASE)
# After the name's core, as in SECRET_KEY_BASE, password2 and STRIPE_SECRET_PROD; not as in token_type or tokenizer.
_ENDING = re.compile(
    r"(?:[_.-]?(?:key|base|id|value|hash|str(?:ing)?|confirm(?:ation)?|new|old|prod(?:uction)?|dev|test|staging|live"
    r"|\d{1,2})){0,3}(?![A-Za-z0-9_])",
    re.IGNORECASE,
)
_ANY_ENDING = re.compile(r"\w{1,20}+", re.ASCII)
_NAME_SO_FAR = re.compile(r"-{0,2}[A-Za-z0-9_.-]{0,60}\Z")
_NO_SECRET_BEFORE = re.compile(r"(?:max|min|num|per|total|count|first|last|eos|bos|pad|unk|sep)[_-]?\Z", re.IGNORECASE)

_QUOTE = r"\\{0,3}[\"'`]"
_TYPE = r"(?:str|string|String|bytes|&str|SecretStr|Optional\[str\])(?: \| None)?"
_BECOMES = re.compile(
    rf"(?:{_QUOTE}\]?|\*\*|\)|）)?[ \t]{{0,20}}(?::[ \t]*{_TYPE}[ \t]*=|:=|=>|===?|[:=：＝])"
    r"(?:\*\*(?=\s))?[ \t　]{0,20}"
)
# As in a list of variables, where a field `name` is followed by a field `value`.
_AS_NEXT_FIELD = re.compile(rf"(?:{_QUOTE})?,?(?:\s|\\n){{1,30}}(?:{_QUOTE})?value(?:{_QUOTE})?: ?")
_IN_WORDS = re.compile(r" (?:is|was)(?: now)?:? | ?(?:(?:设置?|修改|改|换|重置)?[为成]|就?是)[:：]? ?")
_SCHEME = re.compile(rf"(?:{_QUOTE})?(?:basic|bearer|token) ", re.IGNORECASE)
_SPACES = re.compile(r" {1,9}")
_ELEMENT = re.compile(r">([^<\n]{1,400})</")

_QUOTED = re.compile(
    r"""[bru]?(?:(\\{1,3}["'])(.{0,2000}?)\1|(["'`])((?:\\.|[^\\\n]){0,2000}?)\3)"""
    r"|[“「‘](.{1,200}?)[”」’]"
)
_ENDS_BARE = r"\\[nrt\"'\\]|[;&,]\w[\w ]{0,30}=|[\"'`](?!\w)"  # an escape, the next of several settings, a quote
_BARE = re.compile(rf"(?![(\[{{<=:,;)|>\"'`])(?:(?!{_ENDS_BARE})[!-~¡-ɏ])++")
_CHINESE = re.compile(r"[\u4e00-\u9fff][^\s，。；、！？）\"'`\\]{0,60}")
_REST_OF_LINE = re.compile(r"(?: (?![#/])[^\s\\]++){0,12}+(?=[ \t]*(?:$|#|\\n))", re.MULTILINE)
_BEGINS_LINE = re.compile(r"(?:^|\n|\\n)(?:\d+: ?)?[ \t-]*\Z")
_CLOSERS = ",;.)}]"

_PLACEHOLDER = re.compile(r"\[masked\].*|\$[A-Z_][A-Z\d_]*|\$[{(].*|\$env:.*|\{.*\}|<.*>|%\w+%|%s|\*+|…|\.\.\.|\s*")
_CODE = re.compile(
    r"(?:null|nil|none|true|false|undefined|str|string|int|bool|boolean|bytes|number|any|await|new|async|lambda)\Z"
    r"|(?:self|this|os|process|args|config|settings|options|opts|req|request|props|env|data|user)\??\.[a-z_]"
    r"|[a-z_][\w.]*(?:\(|\[|<[a-z])[\w.,=*()\[\]<>'\"]*\Z",
    re.IGNORECASE,
)
_ORDINARY_WORDS = """a an the not no now in on to for of too also still only just being always never empty missing wrong
    invalid incorrect correct valid required optional expired set unset stored saved used sent passed read hashed
    encrypted needed provided given weak strong long short what that this it as or and"""
_ORDINARY = frozenset(_ORDINARY_WORDS.split())
_LOOKS_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z]).{8,}")


def _quoted(text: str, at: int) -> Span | None:
    found = _QUOTED.match(text, at)
    return found.span(found.lastindex or 0) if found else None


def _bare(text: str, at: int) -> Span | None:
    found = _BARE.match(text, at)
    value = found[0].rstrip(_CLOSERS) if found else ""
    return (at, at + len(value)) if value and not _CODE.match(value) else None


def _assigned(text: str, at: int, may_have_spaces: bool = False) -> Span | None:
    if _SCHEME.match(text, at):  # what follows it goes by its shape
        return None
    if span := _quoted(text, at):
        return span
    if text.startswith(('"', "'"), at):  # its closing quote may have been cut off
        at += 1
    span = _bare(text, at)
    rest = _REST_OF_LINE.match(text, span[1]) if span and may_have_spaces else None
    return (span[0], rest.end()) if span and rest else span


def _mentioned(text: str, at: int, is_sure: bool) -> Span | None:
    """After words or a mere space, where what follows is as often prose."""
    if is_sure and (span := _quoted(text, at)):
        return span
    if span := _bare(text, at):
        value = text[span[0] : span[1]]
        is_secret = value.lower() not in _ORDINARY if is_sure else _LOOKS_RANDOM.match(value)
        return span if is_secret and not value.startswith("-") else None
    return None


def _is_name(core: str, before: str) -> bool:
    if core.lower() in ("pass", "pwd", "psw"):  # only as a word of its own: not bypass, and not the shell's PWD
        is_own_word = not before[-1:].isalpha() or (core[0].isupper() and before[-1].islower())
        return is_own_word and (core, before) != ("PWD", "")
    return not _NO_SECRET_BEFORE.search(before)


def _value_of(name: re.Match[str]) -> Span | None:
    text = name.string
    core = name[0]
    is_password = bool(name[1])
    lead = text[max(0, name.start() - 62) : name.start()]
    so_far = _NAME_SO_FAR.search(lead.replace("\\n", "  "))
    before = so_far[0] if so_far else ""
    if not _is_name(core, before):
        return None
    ending = _ENDING.match(text, name.end())
    if ending is None and core.isascii():
        return _long_value(text, name.end())
    at = ending.end() if ending else name.end()
    if becomes := _BECOMES.match(text, at) or _AS_NEXT_FIELD.match(text, at):
        if (core, before, becomes[0].strip()) == ("PASS", "", ":"):  # as a test runner says
            return None
        if is_password and (chinese := _CHINESE.match(text, becomes.end())):
            return chinese.span()
        is_yaml = becomes[0].strip() == ":" and _BEGINS_LINE.search(lead.removesuffix(before))
        return _assigned(text, becomes.end(), may_have_spaces=bool(is_yaml and is_password) or core.lower() == "cookie")
    if element := _ELEMENT.match(text, at):
        return element.span(1)
    if words := _IN_WORDS.match(text, at):
        return _mentioned(text, words.end(), is_sure=core.lower() != "pass" and (is_password or not core.isascii()))
    spaces = _SPACES.match(text, at)
    is_option = before.startswith("-") and not before.startswith("--no-")
    is_sure = is_option or not core.isascii() or ((before + core).isupper() and before.endswith("_"))
    return _mentioned(text, spaces.end() if spaces else at, is_sure) if spaces or not core.isascii() else None


def _long_value(text: str, at: int) -> Span | None:
    """A name that only begins like a secret's needs a value that looks like one."""
    ending = _ANY_ENDING.match(text, at)
    becomes = _BECOMES.match(text, ending.end()) if ending else None
    span = _assigned(text, becomes.end()) if becomes else None
    value = text[span[0] : span[1]] if span else ""
    return span if re.fullmatch(r"[\w+/=-]{20,}", value) and _LOOKS_RANDOM.match(value) else None


def named_values(text: str) -> Iterator[Span]:
    """In order, and with no overlap."""
    position = 0
    while name := _NAME.search(text, position):
        position = name.end()
        if span := _value_of(name):
            position = span[1]
            if not _PLACEHOLDER.fullmatch(text, *span):
                yield span
