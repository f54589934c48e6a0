"""Tell a greeting from a task."""

import re

_PHRASES = (
    r"hi+|hello+|hey+|hiya|howdy|yo|greetings|good (?:morning|afternoon|evening|day)|morning|there|again|ok(?:ay)?",
    r"deepseek|dsh|thanks?(?: you)?|test(?:ing)?|ping|nice to meet you|what'?s up|how(?:'s| is) it going",
    r"how are you(?: doing)?(?: today)?|how(?:'s| is) your day|how are things|hope you(?:'re| are) (?:doing )?well|sup",
    r"(?:are |r )?(?:you|u) (?:still )?(?:t?here|around|ready|working|online|awake|alive|available|free|busy|up)",
    r"(?:is )?(?:anyone|anybody) (?:t?here|around|home)|got a (?:minute|moment|sec(?:ond)?)|(?:a )?quick question",
    r"buddy|bud|pal|mate|man|dude|bro|(?:my )?friend|folks|everyone|assistant|bot|please|excuse me|heya",
    r"i need (?:some )?help",
    r"can you (?:hear|help) me|who are you|what are you|(?:what|which) model are you|what can you do",
    r"[你您]好|哈[喽啰罗]|嗨|嘿|喂|(?:早上|上午|中午|下午|晚上)好|早安?|你?在[吗么嘛]|你?在不在|有人吗|测试(?:一下)?|谢谢",
    r"你是谁|你是(?:什么|哪个)模型|你(?:能|会|可以)(?:做|干)些?什么|介绍一?下你?自己|[呀啊哇吗呢哈]",
    r"请问|打扰(?:一下|了)?|[你您]?还?在(?:线|忙)?[吗么嘛]|有空吗|能听到吗|能?帮我?个忙|大家好|朋友|兄弟|老[哥铁]|助手",
    r"(?:1+|123\d*+)(?!\S?\d)",  # as typed to see if it works; any other number is about something
)
_SMALL_TALK = re.compile(rf"(?:(?:{'|'.join(_PHRASES)})(?![a-z])|[\W_])*+", re.IGNORECASE)


def is_small_talk(prompt: str) -> bool:
    return len(prompt) < 100 and _SMALL_TALK.fullmatch(prompt) is not None
