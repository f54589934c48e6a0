import json

import pytest

from dsh_tui.handoff.secrets import MASK, mask

RANDOM = "q7Zx" * 9
LETTERS = "correct" + "horse"
NAMES = [
    "ADMIN_PASSWORD",
    "MINIMAX_API_KEY",
    "adminPassword",
    "SUPER_SECRET",
    "FIRST_PASSWORD",
    "DB_PASSWORD_REPLICA",
    "PASSWORD_ADMIN",
    "passwordAdmin",
    "API_KEY_OPENAI",
    "SERVICE_ACCOUNT_TOKEN",
    "DEVELOPER_TOKEN",
    "adminToken",
    "DBPASS",
    "dbpass",
    "DB_PW",
    "dbPw",
]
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
        *(("see {}.", prefix + RANDOM) for prefix in ("tvly-", "nvapi-", "AKLT", f"SG.{RANDOM}.")),
        ("zhipu {} here", "3f2a" * 8 + "." + "q7Zx" * 4),
        ("https://api.telegram.org/bot{}/getMe", "1234567890:AA" + RANDOM[:33]),
        ("https://hooks.slack.com/services/{}", f"T0001/B0002/{RANDOM}"),
        ("https://open.feishu.cn/open-apis/bot/v2/hook/{}", "3f2a3f2a-3f2a-3f2a-3f2a-3f2a3f2a3f2a"),
        *(
            (template, secret)
            for secret in (LETTERS, "83920174", "x", "p@ss9word", "ab!c#")
            for template in (
                "password={}",
                "log in with password: {}, then wait",
                "  password: {}\n  port: 5432",
                "DB_PASS={} ./run",
                "dbPass = {}",
                "PGPASSWORD={} psql",
                "ENV MYSQL_PWD {}",
                "export GITHUB_TOKEN={}",
                "STRIPE_KEY={}",
                "x-api-key: {}",
                "client_secret={}&grant_type=code",
                "Server=db;Pwd={};User Id=app",
                "**Password:** {}",
                "<password>{}</password>",
                "- name: DB_PASSWORD\n  value: {}",
                "my password is {}",
                "postgres://app:{}@db:5432/shop?mail=a@b",
                "app:{}@tcp(db:3306)/shop",
                "mysql -u root -p{} shop",
                "mysqldump -h db \\\n  -p{} shop",
                "sshpass -p {} ssh host",
                "redis-cli -h db -a {} ping",
                "curl -s -u user:{} https://example.invalid",
                "curl --user=user:{} https://example.invalid",
                "tool --password {} --verbose",
                "tool --api-key={} --verbose",
                "数据库密码：{}，谢谢",
                "密码是{}请保存",
                "口令为 {}",
                "密钥 {}",
                "令牌={}",
                r"first\npassword={}\nlast",
                *(f"{name}={{}}" for name in NAMES),
                "Driver=sql;UID=sa;PWD={};Database=shop",
                "PWD={}",
                "requirepass {}\nport 6379",
                "masterauth {}",
                "  auth_pass {}\n",
                "keytool -list -storepass {} -keystore a.jks",
                "machine example.invalid login me password {}",
                "define('DB_PASSWORD','{}');",
                'props.setProperty("db.password", "{}")',
                '["tool", "--password", "{}"]',
                'get(url, auth=("me", "{}"))',
                '<add key="Password" value="{}"/>',
                '<add value="{}" key="DbPassword"/>',
                '<property name="password">{}</property>',
                "<name>db.password</name>\n<value>{}</value>",
                "<password><![CDATA[{}]]></password>",
                '{{"name":"DB_PASSWORD","value":"{}"}}',
                "DB_PASSWORD ?= {}",
                "password ||= '{}'",
                "db.password.replica={}",
                "密码改成了 {}",
                "密码已经重置为{}，请登录",
                "数据库密码{}",
                "the password was changed to {}",
                "set the admin password to {} please",
            )
        ),
        *(
            (template, "correct horse, battery")
            for template in (
                'password = "{}"',
                "{{'passwd': '{}', 'user': 'app'}}",
                r"{{\"password\": \"{}\"}}",
                'password: str = "{}"',
                'os.environ["API_KEY"] = "{}"',
                "db:\n  password: {}\n  port: 1",
                "mysql -p'{}' shop",
                'curl -u "user:{}" url',
                "tool --token '{}'",
                "CREATE USER app IDENTIFIED BY '{}';",
                "密码：“{}”",
                'password = """{}"""',
                "secret = '''{}'''",
                r"password = \"\"\"{}\"\"\"",
                'password = (\n    "{}"\n)',
                '{{"password":\n  "{}"}}',
                "db:\n  password:\n    {}\n  port: 1",
                "db:\n  token: >-\n    {}\n  port: 1",
                r"db:\n  password: |\n    {}\n  port: 1",
                "7:   password:\n8:     {}\n9:   port: 1",
                "db.password = {}\ndb.port = 1",
                "db.password={}\r\ndb.port=1",
                "[jwt]\nsecret = {}",
            )
        ),
        *(
            (template, secret)
            for secret in ("芝麻开门", "пароль", "κωδικός7", "ひらけごま")
            for template in ("密码：{}。", "密码是{}", "密钥：{}", "口令改成了 {}，谢谢", "API_KEY={}", "password: {}")
        ),
        *((template, "$UPER123") for template in ("password='{}'", "mysql -p'{}'", "tool --token '{}'")),
        ("postgres://app:{}@db", "$Uper123"),
        ('{{"auths": {{"hub": {{"auth": "{}"}}}}}}', "dXNlcjpwYXNz"),
        ("_auth={}", "dXNlcjpwYXNz"),
        ("token_github = {}", "abc123xyz"),
        ("MAX_TOKEN={}", RANDOM),
        ("token={} next", RANDOM * 100),
        ('password = """{}"""', "two\nlines"),
        ("secret: |\n  {}\nport: 1", "two\n  lines"),
        ("Password:\n{}\nWelcome", "hunter" + "2024"),
        ("redis://:{}@cache", "a/b"),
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
        "max_tokens: 4096, max_token=512, --max-tokens 100, tokens = 12",
        "bypass=1 compass: north PWD=/home/dev passed: 12",
        "mysql -u root -p shop; mkdir -p out; ssh -p 22 host",
        "docker login --password-stdin registry",
        "curl -u $USER:$TOKEN url",
        "connect(password=self.password, token=None)",
        "the password is wrong, so the token is not sent",
        "密码是什么？请输入密码。Token：在网站上生成",
        "--- PASS: TestTotals; Expand-Archive $zip -Path out; credentials = ctx.get('credentials')",
        "PASSWORD_MIN_LENGTH=8 PASSWORD_FILE=/run/secrets/db_password1 secretName: shop TOKEN_LIMIT_SOFT=4096",
        "maxToken: 5, eos_token='</s>', token_budget = 100, tokenStream = lexer, PASS_RATE=0.9, renderPass = main",
        "OLDPWD=/home/dev lowpass=3 author: Ada, auth: basic, AUTH_USER=ada USE_AUTH=yes",
        "if not password:\n    raise Missing",
        "password:\n  type: string\ntoken:\nport: 1",
        "Password:\nSorry, try again.",
        'fields = ["password", "email"]; add_argument("--password", "-p")',
        '<label for="password">Password</label>',
        "  proxy_pass http://127.0.0.1:8080;",
        "src/password.py:12: import os",
        "密码是错误的，密码为空，密码是否正确，密码重置成功，密钥：请在控制台生成",
        "send the password to Ada",
        "listening on http://localhost:8080 as dev@example.invalid",
        f"if text.startswith('{pem('BEGIN')}'):\n    return load(text)",
    ],
)
def test_ordinary_code_is_left_alone(code):
    assert mask(code) == code


@pytest.mark.parametrize(
    "unit",
    [
        *(
            "token",
            "token=(",
            "sk-",
            "-eyJaaaaaaaa",
            "://a:",
            "bearer ",
            pem("BEGIN"),
            "curl ",
            "mysql ",
            "密码",
            "pass",
        ),
        *("token_type=", "auth=", "pw_", "password:\n", "<token>", "token=a(", 'token_type="""'),
    ],
)
def test_a_long_line_of_near_misses_comes_back_unchanged(unit):
    """A pattern that backtracked without bound would never finish this."""
    line = unit * (200_000 // len(unit))
    assert mask(line) == line
