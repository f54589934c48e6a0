"""The demo's sessions: what each is about, how long it went on and how it ends."""
# ruff: noqa: E501  (a sample reads best in one piece)

from typing import Literal, NamedTuple

from dsh_tui.demo.prose import BILLING, HANDBOOK, INFRA, LOGHUB, PIPELINE, WEBSHOP, Project
from dsh_tui.demo.writer import PROVIDER
from dsh_tui.units import DAY, HOUR, MINUTE, SECOND

type Wait = Literal["thinking", "tool", "approval", "question", "retry", "compaction", "subagents"]
type Ending = Literal["closed", "idle", "blank", "stopped", "errored", "stuck", "crashed"] | Wait
type Trait = Literal["working", "pinned", "hidden", "archived", "misframed", "plugin", "orphan"]


class Model(NamedTuple):
    provider: str
    name: str
    window: int


FLASH = Model(PROVIDER, "deepseek-flash", 1_000_000)
PRO = Model(PROVIDER, "deepseek-v4-pro", 1_000_000)
GATEWAY = Model("team-gateway", "hf:moonshotai/Kimi-K3", 262_144)
UNPRICED = Model("team-gateway", "coder-large", 262_144)


class Role(NamedTuple):
    project: Project
    title: str
    prompt: str
    finding: str
    ago: int = 0  # when its last turn began; a subagent begins when its parent calls it
    turns: int = 1
    ending: Ending = "closed"
    fill: float = 0.04  # the share of the window in use at the end
    compactions: tuple[int, ...] = ()  # the turns that begin with one
    misses: float = 0.01  # the share of requests that miss the cache for no visible reason
    model: Model = FLASH
    format: int = 4
    mode: str = ""  # of a subagent
    traits: tuple[Trait, ...] = ()
    subagents: tuple[Role, ...] = ()
    fork: Role | None = None


def _helper(project: Project, task: str, finding: str, mode: str = "continuable", format: int = 4) -> Role:
    return Role(project, task, f"{task}. Report what you find, briefly.", finding, mode=mode, format=format)


_REVIEWS = {
    "invoice totals": "Totals are summed in cents throughout. Nothing to change.",
    "tax rounding": "VAT is rounded per line but refunded per invoice, which can differ by a cent.",
    "webhook retries": "A repeated event charges twice: the event id is never stored.",
    "refunds": "A partial refund can exceed what is left of the charge.",
    "plan changes": "Proration assumes 30 days in every month.",
    "currencies": "JPY is divided by 100, though it has no minor unit.",
    "database indexes": "Listing invoices scans the table; it needs an index on (customer, created).",
    "access checks": "Every route checks the owner of the invoice.",
    "error messages": "Three handlers return the raw database error.",
    "rate limits": "The limit is per process, so it triples with three replicas.",
    "audit trail": "Voiding an invoice leaves no entry.",
    "test coverage": "Dunning has no tests at all.",
    "PDF rendering": "Long addresses overlap the totals.",
}
_REVIEWERS = (
    *(_helper(BILLING, f"Review {area}", finding) for area, finding in _REVIEWS.items()),
    _helper(BILLING, "Review the migrations", "Migration 0042 locks the table while it fills the column.")._replace(
        ending="thinking", traits=("working",)
    ),
)

# fmt: off
CAST = (
    Role(WEBSHOP, "Audit every module",
         "Audit every module of the shop for money and concurrency bugs. Fix what you find, one module at a time, with a test for each fix.",
         "Two buyers can reserve the last item, and coupons round against the customer. Both are fixed.",
         ago=14 * SECOND, turns=45, ending="tool", fill=0.61, compactions=(13, 22, 29, 35, 40), misses=0.03,
         traits=("working",)),
    Role(BILLING, "Migrate billing to multi-currency plans",
         "Give plans a currency, and migrate the existing ones.",
         "Plans have a currency now, and old rows default to EUR.",
         ago=50 * SECOND, turns=7, ending="approval", fill=0.22, model=PRO),
    Role(BILLING, "Split the review across subagents",
         "Review the service before the release, one subagent per area.",
         "I listed fourteen areas that can be reviewed independently.",
         ago=9 * MINUTE, turns=3, ending="subagents", fill=0.12, subagents=_REVIEWERS),
    Role(LOGHUB, "修复多行日志解析",
         "Java 堆栈被拆成了很多条日志，请把它们合并成一条。",
         "以空白开头的行现在会并入上一条日志。",
         ago=3 * SECOND, turns=6, ending="thinking", fill=0.14, traits=("working",)),
    Role(INFRA, "Halve the CI build time",
         "The build takes 14 minutes. Get it under seven.",
         "The dependency layer was rebuilt on every commit. Cached, the build takes six minutes.",
         ago=20 * SECOND, turns=9, ending="tool", fill=0.35, compactions=(6,), traits=("working",)),
    Role(HANDBOOK, "Restructure the user guide",
         "Reorder the guide by task instead of by feature.",
         "The guide now has five chapters, one per task.",
         ago=4 * MINUTE, turns=4, ending="question", fill=0.08),
    Role(PIPELINE, "Backfill last year's orders",
         "Backfill last year's orders without blocking the nightly load.",
         "The backfill runs a week at a time, and yields to the nightly load.",
         ago=25 * SECOND, turns=5, ending="retry", fill=0.41, misses=0.4, model=GATEWAY),
    Role(PIPELINE, "Find the revenue mismatch",
         "Daily revenue differs from the ledger by 0.3%. Find out why.",
         "Refunds are booked on the day of the order, not of the refund.",
         ago=30 * SECOND, turns=14, ending="compaction", fill=0.68, compactions=(8,), model=PRO),
    Role(HANDBOOK, "Release checklist",
         "Write a release checklist from what we did for the last three releases.",
         "The checklist has eleven steps, four of which can be scripted.",
         ago=2 * HOUR, turns=10, ending="idle", fill=0.48, compactions=(6,), misses=0.08, traits=("pinned",)),
    Role(WEBSHOP, title="", prompt="", finding="",
         ago=35 * MINUTE, turns=0, ending="blank"),
    Role(INFRA, "Rotate the staging certificates",
         "Rotate the staging certificates, and automate it.",
         "They now renew 30 days before they expire.",
         ago=5 * HOUR, turns=3, ending="crashed", fill=0.07),
    Role(PIPELINE, "Port the importer to streaming",
         "The importer loads whole files into memory. Make it stream.",
         "CSV and JSON stream now; Parquet still loads whole row groups.",
         ago=26 * HOUR, turns=16, ending="stuck", fill=0.67, compactions=(7, 12)),
    Role(WEBSHOP, "Speed up product search",
         "Search takes two seconds on the full catalogue. Make it fast.",
         "Each hit loaded its own stock level. One query for all of them brings it to 90 ms.",
         ago=2 * DAY, turns=6, fill=0.19,
         fork=Role(WEBSHOP, "Search: try a trigram index",
                   "Try a trigram index instead, and compare.",
                   "It takes 35 ms and forgives typos, for 180 MB of index.",
                   ago=44 * HOUR, turns=3, fill=0.26)),
    Role(LOGHUB, "给查询接口加上分页",
         "查询结果太多时会超时，请加上游标分页。",
         "接口现在返回游标，每页最多 200 条。",
         ago=3 * DAY, turns=4, fill=0.06),
    Role(BILLING, "Explain the failed webhooks",
         "Why did 212 webhooks fail on Tuesday night?",
         "The handler timed out behind a table lock.",
         ago=4 * DAY, turns=3, ending="errored", fill=0.2, misses=0.7, model=UNPRICED),
    Role(WEBSHOP, "Rewrite checkout as a state machine",
         "Rewrite checkout as an explicit state machine.",
         "Checkout has six states, and every transition is tested.",
         ago=5 * DAY, turns=22, fill=0.66, compactions=(6, 10, 13, 16, 18), misses=0.36, model=PRO),
    Role(INFRA, "Quieten the latency alerts",
         "The latency alert fires every night. Make it mean something.",
         "It fired during the backup, so it now needs ten slow minutes in a row.",
         ago=7 * DAY, turns=3, ending="stopped", fill=0.05),
    Role(WEBSHOP, "Upgrade the web framework",
         "Upgrade the framework, and deal with the deprecations.",
         "The upgrade needed changes in nine files.",
         ago=8 * DAY, turns=8, fill=0.31, format=3,
         subagents=(
             _helper(WEBSHOP, "List the deprecated calls", "There are 23, mostly in checkout.", mode="one-shot", format=3),
             _helper(WEBSHOP, "Check the plugins", "All but the sitemap plugin are ready.", mode="one-shot", format=3),
             _helper(WEBSHOP, "Port the templates", "Two filters were renamed.", format=3),
         )),
    Role(LOGHUB, "排查索引内存泄漏",
         "服务运行两天后内存涨到 8 GB，请找出原因。",
         "过期的分片仍被缓存引用，释放后内存稳定在 900 MB。",
         ago=11 * DAY, turns=12, fill=0.55, compactions=(5, 9), model=PRO),
    Role(PIPELINE, "Deduplicate late events",
         "Events that arrive late are counted twice. Fix that.",
         "Rows are now keyed by event id, and the latest wins.",
         ago=13 * DAY, turns=5, fill=0.11, traits=("misframed",)),
    Role(BILLING, "Draft the dunning schedule",
         "Retry failed payments after 1, 3 and 7 days.",
         "The schedule is in place, and stops when the card changes.",
         ago=15 * DAY, turns=5, fill=0.1, format=3, traits=("plugin",)),
    _helper(PIPELINE, "Profile the nightly load", "Sorting takes 70% of the time.", mode="one-shot", format=3)._replace(
        ago=17 * DAY, traits=("orphan",)),
    Role(HANDBOOK, "Fix the broken links",
         "Find and fix the broken links in the guide.",
         "Seventeen links pointed at pages that had moved.",
         ago=18 * DAY, turns=3, format=3, traits=("hidden",)),
    Role(INFRA, "Move the workers to spot instances",
         "Run the workers on spot instances without losing jobs.",
         "Workers now hand their job back when they are told to stop.",
         ago=20 * DAY, turns=9, fill=0.38, format=3),
    Role(WEBSHOP, "Stack coupons correctly",
         "Two coupons together can make an order free. Stop that.",
         "The second coupon now applies to what is left.",
         ago=24 * DAY, turns=8, fill=0.16, format=0),
    Role(LOGHUB, "整理部署文档",
         "把部署步骤整理成一篇文档。",
         "文档分为安装、配置和升级三部分。",
         ago=28 * DAY, turns=5, fill=0.09, format=0),
    Role(PIPELINE, "Partition the orders table",
         "Partition the orders table by month.",
         "Queries for one month now read a twelfth of the data.",
         ago=39 * DAY, turns=5, fill=0.2, model=PRO, format=0),
    Role(BILLING, "Add VAT numbers to invoices",
         "Show the customer's VAT number on invoices.",
         "It appears under the address, when there is one.",
         ago=23 * DAY, turns=4, fill=0.08, format=3, traits=("archived",),
         subagents=(
             _helper(BILLING, "Collect the VAT number formats", "There are 27.", mode="one-shot", format=3),
         )),
    Role(INFRA, "Shrink the API image",
         "The API image is 1.2 GB. Shrink it.",
         "A second build stage makes it 140 MB.",
         ago=27 * DAY, turns=3, fill=0.06, format=0, traits=("archived",)),
    Role(HANDBOOK, "Proofread the install page",
         "Proofread the install page.",
         "I fixed six typos and one wrong flag.",
         ago=34 * DAY, turns=2, format=0, traits=("archived",)),
)
# fmt: on
