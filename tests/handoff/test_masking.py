import json

import pytest

from dsh_tui.handoff.secrets import MASK, mask

RANDOM = "q7Zx" * 9
LETTERS = "correct" + "horse"
PEM_LINE = "MIIE" + "q7Z/" * 15


def pem(edge):
    return f"-----{edge} RSA PRIVATE" + " KEY-----"


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        *(("see {}.", prefix + RANDOM) for prefix in ("sk-", "sk-proj-", "sk_live_", "ghp_", "xoxb-", "AIza", "hf_")),
        ("id {} here", "AKIA" + "Q7ZX" * 4),
        ("我的密钥{}请保存", "sk-" + RANDOM),
        ("令牌{}。", f"eyJ{RANDOM}.{RANDOM}.{RANDOM}"),
        ("密码：{}，谢谢", "hunter" + "2024"),
        (r'"first line\n{}"', "sk-" + RANDOM),
        ("Authorization: Bearer {}", RANDOM),
        ("authorization: basic {}", RANDOM + "=="),
        ("postgres://app:{}@db/shop", LETTERS),
        ("http://127.0.0.1:3080/?token={}", "qZx_" * 9),
        ("export DEEPSEEK_API_KEY={}", LETTERS),
        ("STRIPE_SECRET_PROD: {}", RANDOM),
        ('password = "{}"', LETTERS),
        (r"{{\"apiKey\": \"{}\"}}", LETTERS),
        ("db_password:    {}", "p4$s&w0rd" + "^x"),
        ("mysql --password={} shop", "hunter" + "2024"),
        ("the password is {}", "hunter" + "2024"),
    ],
)
def test_a_secret_goes_and_the_rest_stays(template, secret):
    assert mask(template.format(secret)) == template.format(MASK)
    assert mask(template.format(MASK)) == template.format(MASK)


@pytest.mark.parametrize("spell", [str, json.dumps, lambda text: text.replace("\n", "\n12: ")])
def test_a_private_key_goes_whole(spell):
    masked = mask(spell("\n".join(["before", pem("BEGIN"), *[PEM_LINE] * 25, "q7Z/==", pem("END"), "after"])))
    assert "q7Z" not in masked
    assert ("before" in masked, "after" in masked, masked.count(MASK)) == (True, True, 1)


@pytest.mark.parametrize(
    "code",
    [
        "token = read_token()",
        "token = tokens[index1]",
        "password: str | None = None",
        'tokenizer = "bert-base-uncased"',
        '"token_type": "bearer"',
        "max_tokens=4096, inputTokens: 12345678",
        'api_key = os.environ["API_KEY"]',
        'password: "${DB_PASSWORD}"',
        "API_KEY=$OTHER_KEY2",
        "postgres://app:${PASSWORD}@db/shop",
        "http://localhost:8080/users/a@b",
        "pip install sk-learn-helpers-v2 task-0123456789abcdef",
        "npm_package_version_major hf_hub_download_url",
        "commit " + "3f2a" * 10,
        f"if text.startswith('{pem('BEGIN')}'):\n    return load(text)",
    ],
)
def test_ordinary_code_is_left_alone(code):
    assert mask(code) == code


@pytest.mark.parametrize("unit", ["token", "token=(", "sk-", "-eyJaaaaaaaa", "://a:", "bearer ", pem("BEGIN")])
def test_a_long_line_of_near_misses_comes_back_unchanged(unit):
    """A pattern that backtracked without bound would never finish this."""
    line = unit * (200_000 // len(unit))
    assert mask(line) == line
