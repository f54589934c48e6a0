"""Tell a greeting from a task."""

import re

_PHRASES = (
    r"hi+|hello+|hey+|hiya|howdy|yo|greetings|good (?:morning|afternoon|evening|day)|morning|there|again|ok(?:ay)?",
    r"deepseek|dsh|thanks?(?: you)?|test(?:ing)?|ping|nice to meet you|what'?s up|how(?:'s| is) it going",
    r"how are you(?: doing)?(?: today)?|are you (?:there|ready|working|online|awake)|(?:anyone|anybody|you) there",
    r"can you (?:hear|help) me|who are you|what are you|(?:what|which) model are you|what can you do",
    r"[你您]好|哈[喽啰罗]|嗨|嘿|喂|(?:早上|上午|中午|下午|晚上)好|早安?|你?在[吗么嘛]|你?在不在|有人吗|测试(?:一下)?|谢谢",
    r"你是谁|你是(?:什么|哪个)模型|你(?:能|会|可以)(?:做|干)些?什么|介绍一?下你?自己|[呀啊哇吗]",
)
_SMALL_TALK = re.compile(rf"(?:(?:{'|'.join(_PHRASES)})(?![a-z])|[\W\d_])*+", re.IGNORECASE)


def is_small_talk(prompt: str) -> bool:
    return len(prompt) < 100 and _SMALL_TALK.fullmatch(prompt) is not None
