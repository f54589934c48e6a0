"""Secrets that show by their own shape, or by their place in a URL or a command line.

Where a pattern has groups, the last that took part is the secret. Every repeat that can fail is bounded, so the time
is linear in the text.
"""

_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"  # of a word, also after an escape in JSON
_INSIDE_KEY = r"(?:(?!-----END)[\s\S]){0,120}?"  # line breaks, line numbers, headers
_PRIVATE_KEY = (
    rf"-----BEGIN [A-Z ]{{0,30}}PRIVATE KEY(?: BLOCK)?-----(?>{_INSIDE_KEY}[A-Za-z0-9+/]{{40,}}=*)++"
    rf"(?:{_INSIDE_KEY}-----END [A-Z ]{{1,50}}-----)?"
)
_PREFIXED = (
    r"[sr]k[-_](?=[\w-]{0,60}?[A-Za-z0-9]{12})(?=[\w-]{0,200}?[\dA-Z])[\w-]{16,}",
    r"(?:gh[pousr]|hf|npm|gsk|whsec)_[A-Za-z0-9]{24,}",
    r"(?:github_pat_|glpat-|xox[a-z]-|xapp-|xai-|pypi-AgE|AIza|ya29\.|tvly-|nvapi-)(?=[\w-]{0,200}?[\dA-Z])[\w-]{16,}",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"(?:LTAI|AKID)[A-Za-z0-9]{12,}",  # Aliyun, Tencent
    r"AKLT[\w+/-]{16,}=*",  # Volcengine
    r"SG\.[\w-]{16,100}+\.[\w-]{16,}",  # SendGrid
    r"eyJ[\w-]{8,400}+\.[\w-]{8,8000}+\.[\w-]{8,}",
)
_ZHIPU = rf"{_START}[0-9a-f]{{32}}\.[A-Za-z0-9]{{16}}(?![A-Za-z0-9])"
_TELEGRAM = r"(?<!\d)\d{6,12}:(?=[\w-]{0,34}[A-Z])[\w-]{30,50}(?![\w-])"
_WEBHOOKS = (
    r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{16,})",
    r"/open-apis/bot/(?:v2/)?hook/([\w-]{16,})",  # Feishu
    r"discord(?:app)?\.com/api/webhooks/([\w/-]{16,})",
)

_NO_TEMPLATE = r"(?!\$[{(]|[{<]|%\w{1,60}%|%[s(]|\[masked\])"
_NO_PLACEHOLDER = rf"{_NO_TEMPLATE}(?!\$[A-Z_][A-Z\d_]{{0,60}}(?!\w))"  # a shell expands no variable in single quotes
_URL_TEXT = r"[^\s\"'`<>\\]"
_IN_URLS = (
    # Up to the last @ before the path; or, if it is no port, past a slash to the first.
    rf"://[^\s/:@]{{0,100}}:{_NO_PLACEHOLDER}"
    rf"(?:((?:(?!/){_URL_TEXT}){{1,200}})@|(?![\d/]{{1,6}}(?<=/)|\d{{1,5}}\b)((?:(?!://){_URL_TEXT}){{1,200}}?)@)",
    rf"(?<=\w):{_NO_PLACEHOLDER}((?:(?!:){_URL_TEXT}){{1,200}})@(?:tcp|unix)\(",
    r"[?&](?i:key|sig|signature|sendkey)=([\w.%~-]{20,})",
)

_WORD = rf"""(?:\\?"{_NO_PLACEHOLDER}([^"\n]{{1,200}}?)\\?"|'{_NO_TEMPLATE}([^'\n]{{1,200}})'"""
_WORD += rf"""|{_NO_PLACEHOLDER}([^\s"'`\\;|&-][^\s"'`\\]*+))"""
_SAME_COMMAND = r"\b(?:[^\n|;&\\]|\\\r?\n|\\(?![n\r\n])){0,400}?\s"
_IN_COMMANDS = (
    rf"(?:mysql[a-z]{{0,6}}|mariadb(?:-dump)?|7za?|unrar){_SAME_COMMAND}-p{_WORD}",
    rf"(?:sshpass|mongo(?:sh|dump|restore|export|import)?|(?:docker|podman|az|oc) login){_SAME_COMMAND}-p ?{_WORD}",
    rf"(?:redis|valkey)-cli{_SAME_COMMAND}-a {_WORD}",
    rf"(?:sqlcmd{_SAME_COMMAND}-P ?|(?:zip|mosquitto_[ps]ub){_SAME_COMMAND}-P ){_WORD}",
    rf"ldap[a-z]{{3,7}}{_SAME_COMMAND}-w {_WORD}",
    rf"(?:curl{_SAME_COMMAND}(?:-[A-Za-z]{{0,5}}?[uU] ?|--(?:proxy-)?user[ =])|https?(?= ){_SAME_COMMAND}-a )"
    rf"""(?:\\?"[^\s:"]{{0,100}}:{_NO_PLACEHOLDER}([^"\n]{{1,200}}?)\\?"|'[^\s:']{{0,100}}:([^'\n]{{1,200}})'"""
    rf"""|[^\s:"']{{0,100}}:{_WORD})""",
    r"(?i:identified (?:with \w{1,40} )?by ?|password(?: ?\( ?| ))'([^'\n]{1,200})'(?!\w)",  # SQL
    rf"(?:machine \S{{1,200}}|default)\s{{1,20}}login \S{{1,200}}\s{{1,20}}password {_WORD}",  # .netrc
    rf"""[aA]uth ?[=(] ?\(?(?:"[^"\n]{{1,100}}"|'[^'\n]{{1,100}}'), ?(?=["']){_WORD}\)""",
    rf"""value=(?=\\?"){_WORD} (?:key|name)=\\?"[\w.:-]{{0,60}}(?i:password|pwd|secret|token|api_?key)\\?["]""",
)
_BEARER = (
    r"""(?i:authorization\\{0,3}["']?[ \t]{0,9}[:=][ \t]{0,9}\\{0,3}["']?(?:basic|token|bearer)) {1,9}"""
    r"([\w.~+/=-]++)"
    r"|(?i:bearer) {1,9}(?=[\w.~+/=-]{1,200}?[\d=A-Z])([\w.~+/=-]{12,})"
)

PATTERNS = (
    _PRIVATE_KEY,
    rf"(?=[sgrhnwxpyetALS]){_START}(?:{'|'.join(_PREFIXED)})",
    rf"(?=[0-9a-f]{{6}})(?:{_ZHIPU}|{_TELEGRAM})",
    *_WEBHOOKS,
    rf"(?=[aAbB])(?:{_BEARER})",
    *_IN_URLS,
    *_IN_COMMANDS,
)
