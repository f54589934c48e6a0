"""Who wrote a message that the model sees in the user's role."""

import re

PERSON = "user"

_COMPACTION = ("compact", "compact-checkpoint", "compact-basic", "dsh-compaction-basic")
_LONGEST_MARKER = 300
# A bridge signs what a person typed with a name of its own. Any other name stays context: a plugin's text must not
# pass for an order of the user's.
_BRIDGE_WORDS = """im human messenger feishu lark wechat weixin wecom dingtalk qq qqbot onebot telegram slack
    discord whatsapp imessage sms"""
_BRIDGES = frozenset(_BRIDGE_WORDS.split())


def author(name: str, has_form: bool) -> str:
    """`PERSON`, or the name of what injected the message. Only context declares a form, such as a notice."""
    if has_form or _BRIDGES.isdisjoint(re.split(r"[^a-z0-9]+", name.lower())):
        return name
    return PERSON


def takes_back(source: str, text: str) -> bool:
    """Whether a message that replaces others withdraws them. What sums them up leaves them in force."""
    return source == PERSON or (source not in _COMPACTION and len(text) <= _LONGEST_MARKER)
