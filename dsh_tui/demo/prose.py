"""What the demo's projects contain, and what is said while working on them."""
# ruff: noqa: E501  (a sample reads best in one piece)

from typing import NamedTuple


class Voice(NamedTuple):
    """`{file}` and `{test}` stand for one of the project's files and for its test command."""

    follow_ups: tuple[tuple[str, str], ...]  # a prompt and its answer
    thoughts: tuple[str, ...]
    remarks: tuple[str, ...]
    todos: tuple[str, ...]
    summary: str


class Project(NamedTuple):
    name: str
    voice: Voice
    files: dict[str, str]
    test: str
    passing: str  # one line of the test run, for test number `{n}`
    failure: str
    commands: tuple[tuple[str, str], ...]  # with their output


ENGLISH = Voice(
    follow_ups=(
        (
            "Add a test that would have caught this.",
            "Added one for `{file}`. It fails before the change and passes now.",
        ),
        ("Does the same mistake appear anywhere else?", "Once more, in `{file}`. I fixed it the same way."),
        ("Keep the public interface as it is, other teams call it.", "I put the old signature back in `{file}`."),
        (
            "Run the whole suite, not only the fast tests.",
            "`{test}` passes. One test was flaky: it read the clock twice.",
        ),
        (
            "That diff is too big to review. Split it.",
            "It is now two commits: a plain move, then the change to `{file}`.",
        ),
        ("What happens when the input is empty?", "It failed deep inside `{file}`. Now it returns early, with a test."),
        ("No new dependencies, please.", "Removed. The standard library covers what `{file}` needs in six lines."),
        ("Go on with the next item.", "Done with `{file}`:\n\n- one unchecked error\n- two unused helpers removed"),
        ("Why is CI red when it passes here?", "CI runs in UTC, and `{file}` assumed local time. It takes a zone now."),
        ("Make the error message say what to do.", "It now names the bad value and the allowed range. See `{file}`."),
        ("Is this safe to deploy before the migration?", "Yes. `{file}` accepts both shapes, so the order is free."),
        ("Measure it before you change more.", "Most of the time goes to `{file}`: 410 ms of 520 ms per request."),
        ("Undo the rename, the old name was clearer.", "Reverted in `{file}` and in its three callers."),
        ("Add a line to the changelog.", "Added under *Unreleased*, with a note about the changed default."),
    ),
    thoughts=(
        "I should read {file} before changing anything, since the callers may rely on the current behaviour.",
        "The failure points at {file}, but that may only be where it surfaces. Check who passes the value in.",
        "The smallest fix is a guard in {file}. That would hide the cause, so look one level up first.",
        "Two things changed at once. Running the tests now tells me which of them matters.",
        "This looks right for the common case. The boundary needs a test of its own.",
        "A search will show whether this pattern was copied elsewhere.",
    ),
    remarks=("Let me look at `{file}`.", "Now the tests.", "That narrows it down.", "Checking the callers.", "", ""),
    todos=(
        "Map the code involved",
        "Reproduce each fault with a test",
        "Fix the causes",
        "Check the callers",
        "Run the full suite",
        "Update the changelog",
    ),
    summary=(
        "## Intent\n{prompt}\n\n## Progress\n{finding}\n\n## Files\n{files}\n\n"
        "## Constraints\n- Keep the public interface.\n- No new dependencies.\n\n"
        "## Next step\nFinish `{file}`, then run `{test}`."
    ),
)

CHINESE = Voice(
    follow_ups=(
        ("补一个能复现这个问题的测试。", "已为 `{file}` 补上测试：修改前失败，修改后通过。"),
        ("其他地方有没有同样的问题？", "`{file}` 里还有一处，已用同样的方法修复。"),
        ("不要改对外接口，别的服务在用。", "好的，`{file}` 已恢复原来的函数签名。"),
        ("输入为空的时候会怎么样？", "原来会在 `{file}` 里越界，现在直接返回空结果。"),
        ("把全部测试跑一遍。", "`{test}` 全部通过，没有数据竞争。"),
        ("先测一下性能再改。", "七成时间花在 `{file}` 的内存分配上，复用缓冲区后快了一倍。"),
    ),
    thoughts=(
        "先读一下 {file}，确认调用方依赖哪些行为。",
        "报错出现在 {file}，但根源可能在上游，先看是谁传入的。",
        "常见情况没问题，边界条件需要单独测试。",
    ),
    remarks=("我先看一下 `{file}`。", "现在运行测试。", "范围缩小了。", ""),
    todos=("梳理相关代码", "用测试复现问题", "修复根本原因", "运行全部测试", "更新文档"),
    summary="## 目标\n{prompt}\n\n## 进展\n{finding}\n\n## 文件\n{files}\n\n## 下一步\n改完 `{file}`，然后运行 `{test}`。",
)

WEBSHOP = Project(
    "webshop",
    ENGLISH,
    {
        "shop/cart.py": "def total(lines):\n    return sum(line.price * line.quantity for line in lines)\n",
        "shop/checkout.py": "def place_order(cart, card):\n    reserve(cart.lines)\n    return charge(card, cart.total)\n",
        "shop/coupons.py": "def discount(coupon, amount):\n    return min(amount, amount * coupon.percent // 100)\n",
        "shop/search.py": "def find(query, page=1):\n    return index.match(query.casefold())[(page - 1) * 20 :][:20]\n",
        "shop/stock.py": "def reserve(lines):\n    for line in lines:\n        levels[line.sku] -= line.quantity\n",
    },
    "pytest -v",
    "tests/test_orders.py::test_order_total[case{n}] PASSED",
    "FAILED tests/test_cart.py::test_rounding - assert Decimal('19.98') == Decimal('19.99')",
    (
        ("ruff check shop", "All checks passed!"),
        ("git diff --stat", " shop/cart.py     | 14 +++++++---\n shop/checkout.py |  6 ++--\n 2 files changed"),
        ("mypy shop", "Success: no issues found in 41 source files"),
    ),
)
BILLING = Project(
    "billing-api",
    ENGLISH,
    {
        "src/invoice.ts": "export function total(items: Item[]) {\n  return items.reduce((sum, i) => sum + i.cents, 0);\n}\n",
        "src/webhooks.ts": "export async function receive(event: Event) {\n  await handlers[event.type](event);\n}\n",
        "src/tax.ts": "export function vat(cents: number, rate: number) {\n  return Math.round(cents * rate);\n}\n",
        "db/0042_plans.sql": "ALTER TABLE plans\n  ADD COLUMN currency char(3) NOT NULL DEFAULT 'EUR';\n",
    },
    "npm test",
    " ✓ src/invoice.test.ts > prorates a plan change on day {n}",
    " FAIL src/webhooks.test.ts > ignores a repeated event\nAssertionError: expected 2 charges to be 1",
    (("npx tsc --noEmit", "(no output)"), ("git status --short", " M src/invoice.ts\n?? src/tax.test.ts")),
)
PIPELINE = Project(
    "data-pipeline",
    ENGLISH,
    {
        "etl/importer.py": "def load(path):\n    for batch in read_batches(path, 50_000):\n        warehouse.copy(batch)\n",
        "etl/dedupe.py": "def latest(rows):\n    return {row.key: row for row in sorted(rows, key=by_time)}.values()\n",
        "models/revenue.sql": "select day, sum(net_cents) / 100.0 as revenue\nfrom orders group by day\n",
    },
    "make check",
    "partition {n:03} of orders ... row counts match",
    "ERROR partition 017 of orders: expected 48,211 rows, found 48,209",
    (("du -sh exports", "3.4G\texports"), ("make lint", "12 models checked, no warnings")),
)
INFRA = Project(
    "infra",
    ENGLISH,
    {
        "deploy/api.yaml": "replicas: 3\nreadinessProbe:\n  periodSeconds: 5\n",
        "ci/build.sh": 'set -eu\ndocker build --tag "api:$(git rev-parse --short HEAD)" .\n',
        "alerts/latency.yaml": "alert: SlowCheckout\nexpr: checkout_p99_seconds > 2\nfor: 10m\n",
    },
    "make validate",
    "manifest {n} is valid",
    "deploy/api.yaml: the memory limit is below the request",
    (("shellcheck ci/build.sh", "(no output)"), ("make plan", "Plan: 1 to add, 2 to change, 0 to destroy.")),
)
HANDBOOK = Project(
    "handbook",
    ENGLISH,
    {
        "guide/install.md": "# Install\nDownload the archive and unpack it.\n",
        "guide/release.md": "# Release\nTag the commit, then wait for the build.\n",
    },
    "make linkcheck",
    "link {n} ... ok",
    "guide/install.md:14: broken link to ../setup.md",
    (("make html", "Built 38 pages in 1.9 s"),),
)
LOGHUB = Project(
    "loghub",
    CHINESE,
    {
        "parser/line.go": "// Parse 解析一行日志。\nfunc Parse(line []byte) (Entry, error) { return split(line, ' ') }\n",
        "store/index.go": "// Add 把日志写入倒排索引。\nfunc (i *Index) Add(e Entry) { i.terms.Insert(e.Words()) }\n",
        "api/query.go": "// Query 按时间倒序返回结果。\nfunc Query(q string) []Entry { return index.Find(q) }\n",
    },
    "go test -race -v ./...",
    "--- PASS: TestParse/样例_{n} (0.00s)",
    "--- FAIL: TestParse/多行堆栈 (0.00s)\n    line_test.go:58: 期望 1 条，实际 7 条",
    (("go vet ./...", "(no output)"), ("go test -bench Parse ./parser", "BenchmarkParse-8  2841906  418 ns/op")),
)
PROJECTS = (WEBSHOP, BILLING, PIPELINE, INFRA, HANDBOOK, LOGHUB)

APPROVAL_COMMAND = "make deploy ENV=staging"
QUESTION = "Should old links redirect, or keep working as they are?"
RATE_LIMITED = "429 Too many requests; try again later"
OVERFLOW = "The request exceeds the model's context window"
SERVER_ERROR = "503 The gateway has no healthy upstream"
MISSED_EDIT = "old_string was not found in the file"
