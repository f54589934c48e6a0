"""The names and options that mean a secret, and how surely each does."""

import re
from enum import Enum, auto
from typing import NamedTuple

_PASSWORD = r"pass(?:word|wd|phrase|code)?|pwd?|psw|密码|密碼|口令"
_KEY = r"(?:api|access|private|account|signing|app|auth|master|encryption|license|ssh|client)[_ -]?key"
_OTHER = r"secret|token|credentials?|cookie|auth(?:orization|(?!or|en))|密钥|密鑰|秘钥|密匙|私钥|令牌|凭证|凭据|授权码"
_CORE = re.compile(rf"(?=[acelmpst\u4e00-\u9fff])(?:({_PASSWORD})|{_KEY}|{_OTHER})|(?-i:_KEY)", re.IGNORECASE)
_ABBREVIATIONS = ("pass", "pwd", "pw", "psw")
_HAVE_OTHER_USES = (*_ABBREVIATIONS, "token", "cookie", "credential", "credentials", "authorization", "_key")
_DIRECTIVES = ("requirepass", "masterauth", "rootpw", "bindpw")  # of Redis and OpenLDAP
_LONGEST_LEAD = 62

_PREFIX = re.compile(r"[A-Za-z0-9_.-]{0,60}")
_SUFFIX = re.compile(r"(?:\w|-(?=\w)){0,40}+", re.ASCII)
_DOTTED_SUFFIX = re.compile(r"\.[a-z]{1,20}(?= ?=[^=])")  # as in a file of properties
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# As in SECRET_KEY_BASE, password2 and STRIPE_SECRET_PROD.
_SAME_THING = re.compile(
    r"(?:[_.-]?(?:key|base|id|value|hash|str(?:ing)?|confirm(?:ation)?|new|old|prod(?:uction)?|dev|test|staging|live"
    r"|\d{1,2})){0,3}",
    re.IGNORECASE,
)
_SETS_OFF = re.compile(r"[\d_.-]|(?<=[a-z])[A-Z]")

_ABOUT_IT_WORDS = """type kind name names file files path dir url uri endpoint length len size count counts limit budget
    min max usage used rate cost price ids index prefix suffix pattern regex format policy rules strength field input
    label placeholder hint prompt text title message msg error errors header param column var env arn ref command cmd
    stdin fd source provider store manager method mode scheme algorithm encoder encoding rounds attempts version ttl
    timeout age lifetime expiry expires expired expiration at in ms seconds minutes hours days required enabled
    disabled valid visible protected reset changed authentication auth domain scope status mgr handler helper service"""
_ABOUT_IT = frozenset(_ABOUT_IT_WORDS.split())  # a name that ends so, as token_type does, holds no secret itself
_OF_A_MODEL = frozenset(
    {"max", "min", "num", "per", "total", "count", "first", "last", "eos", "bos", "pad", "unk", "sep"}
)
_OTHER_PASSES_WORDS = """by com encom sur tres over under low high band all multi sub one single first second last next
    max num per render get ask"""
_OTHER_PASSES = frozenset(_OTHER_PASSES_WORDS.split())


class Certainty(Enum):
    SURE = auto()  # whatever it is given is a secret
    LIKELY = auto()  # unless that is a number or a plain word
    UNLIKELY = auto()  # only if that is long and random


class Name(NamedTuple):
    lead: str  # the last of the text before it
    prefix: str
    core: str
    suffix: str
    end: int
    is_password: bool

    @property
    def whole(self) -> str:
        return self.prefix + self.core + self.suffix

    @property
    def is_chinese(self) -> bool:
        return not self.core.isascii()

    @property
    def is_option(self) -> bool:
        return self.prefix.startswith("-") and not self.prefix.startswith("--no-")

    @property
    def is_directive(self) -> bool:
        return self.whole.lower() in _DIRECTIVES

    @property
    def has_other_uses(self) -> bool:
        return self.core.lower() in _HAVE_OTHER_USES


def _word_before(name: Name) -> str:
    words = _WORD.findall(name.prefix)
    return words[-1].lower() if words else ""


def _is_part_of_something_else(name: Name) -> bool:
    """Such as bypass, renderPass, or the letters that base64 happens to have."""
    core = name.core.lower()
    if core not in _ABBREVIATIONS:
        return False
    is_spelt_oddly = name.core not in (core, core.upper(), core.title())
    is_in_noise = name.prefix[-1:].isalnum() and len(name.prefix) > 24 and name.prefix[-24:].isalnum()
    return is_spelt_oddly or is_in_noise or (core == "pass" and _word_before(name) in _OTHER_PASSES)


def certainty_of(name: Name) -> Certainty | None:
    core = name.core.lower()
    if _is_part_of_something_else(name):
        return None
    if name.is_directive:
        return Certainty.SURE
    if core == "auth":
        return None if name.suffix else Certainty.LIKELY
    if core == "token" and _word_before(name) in _OF_A_MODEL:
        return Certainty.UNLIKELY
    if _SAME_THING.fullmatch(name.suffix):
        return Certainty.SURE
    words = _WORD.findall(name.suffix)
    is_longer_word = not (name.is_chinese or _SETS_OFF.match(name.core + name.suffix, len(name.core)))
    if is_longer_word or (words and words[-1].lower() in _ABOUT_IT):
        return Certainty.UNLIKELY
    return Certainty.LIKELY if name.has_other_uses else Certainty.SURE


def _name_around(core: re.Match[str]) -> Name:
    text = core.string
    lead = text[max(0, core.start() - _LONGEST_LEAD) : core.start()]
    backwards = _PREFIX.match(lead.replace("\\n", "  ")[::-1])
    prefix = backwards[0][::-1] if backwards else ""
    dotted = _DOTTED_SUFFIX.match(text, core.end()) if prefix.endswith(".") else None
    found = dotted or _SUFFIX.match(text, core.end())
    suffix = found[0] if found else ""
    if not core[0].isascii() and len(suffix) > 2:  # Chinese needs no space before its value
        suffix = ""
    return Name(
        lead=lead.removesuffix(prefix),
        prefix=prefix,
        core=core[0],
        suffix=suffix,
        end=core.end() + len(suffix),
        is_password=bool(core[1]),
    )


def next_name(text: str, position: int) -> tuple[Name, int] | None:
    """The first from there on, and where to look for the one after it."""
    core = _CORE.search(text, position)
    return (_name_around(core), core.end()) if core else None
