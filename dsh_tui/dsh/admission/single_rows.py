"""The rules that one row, or the header, keeps or breaks by itself."""

from dsh_tui.dsh import streams, vocabulary
from dsh_tui.dsh.admission.draft import Draft
from dsh_tui.dsh.admission.format_0_events import EVENTS
from dsh_tui.dsh.admission.rules import Rule, Unfit
from dsh_tui.dsh.admission.shapes import (
    ANYTHING,
    COUNT,
    FLAG,
    NAME,
    OBJECT,
    TEXT,
    TRUE,
    Field,
    Flaws,
    Maybe,
    OrElse,
    Shape,
    having,
    is_count,
    is_whole,
    list_of,
    one_of,
    only,
)  # fmt: skip
from dsh_tui.dsh.codec import Json

ROLES = {
    "user/message": "user",
    "assistant/message": "assistant",
    "tool/result": "tool",
    "system/message": "system",
    "developer/message": "developer",
}

_ENVELOPE = frozenset({"type", "seq", "time", "data", "surfaceOp", "sourceEventSeqs", "ignorable"})
_GONE_SINCE_0 = {"assistant/chunk", *streams.RUNS, "tool/code-dispatch", "tool/code-dispatch-start"}
_IN_NO_RELEASE = {"steering/message", "workspace-root/change"} | {
    kind for kind in vocabulary.KNOWN if kind.startswith("compact/")
}
_TYPES_4 = vocabulary.KNOWN - _GONE_SINCE_0 - _IN_NO_RELEASE
_NEW_IN_4 = {"developer/message", "job/registered", "job/settled", "working-directory/change"}
TYPES = {0: vocabulary.RELEASED_FORMAT_0, 3: _TYPES_4 - _NEW_IN_4, 4: _TYPES_4}

_OLD_TURN_END = only(turn=Maybe(ANYTHING), reason=OrElse(having(kind=TEXT), {"kind": "interrupted"}))
_REQUEST = having(
    header=having(
        config=having(provider=OrElse(NAME, "unknown"), model=OrElse(NAME, "unknown"), reasoningEffort=Maybe(NAME)),
        adapterDefaults=Maybe(only(reasoningEffort=Maybe(TRUE), maxTokens=Maybe(TRUE))),
        tools=Maybe(list_of(OBJECT)),
    ),
    reason=OrElse(one_of("initial", "resume", "change", "series"), "change"),
    startsSeries=Maybe(TRUE),
)


def conform(draft: Draft, shape: Shape, value: object, place: str, rule: Rule | None = None) -> None:
    """`rule` is blamed for every flaw, where it says more than that a field is wrong."""
    flaws: Flaws = []
    if not shape(value, flaws):
        raise Unfit(rule or Rule.BAD_FIELD, f"{place}.{flaws[0][1]}" if flaws else place)
    for broken, field in flaws:
        draft.breach(rule or broken, f"{place}.{field}")


def check_header(draft: Draft, *, may_have_more: bool) -> None:
    """`may_have_more` is for a release that is later than these rules."""
    header = draft.header
    if may_have_more:
        return
    if header.get("origin", "subagent") != "subagent":
        draft.breach(Rule.ORIGIN, str(header["origin"]))
    if draft.reader == 0:
        conform(draft, having(seedLength=Maybe(COUNT)), header, "header", Rule.HEADER)
        return
    fields: dict[str, Field] = dict.fromkeys(("type", "version", "id"), ANYTHING)
    fields |= dict.fromkeys(("cwd", "parentSession", "agentPreset"), Maybe(TEXT))
    fields |= {"origin": Maybe(ANYTHING), "createdAt": OrElse(COUNT, 0)}
    fields["delegationDepth"] = OrElse(COUNT, 1 if "origin" in header else 0)
    fields |= {"isSeeded": OrElse(FLAG, default=False)} if draft.format else {"seedLength": Maybe(COUNT)}
    conform(draft, only(**fields), header, "header", Rule.HEADER)


def check_envelope(draft: Draft, row: Json) -> None:
    kind = row["type"]
    if not is_whole(row["time"]):
        draft.correct(row, {"time": int(row["time"])}, Rule.BAD_FIELD, f"{kind}.time")
    if "data" not in row:
        draft.correct(row, {"data": {}}, Rule.BAD_FIELD, f"{kind}.data")
    if len(row) == 4:
        return
    for key in row.keys() - _ENVELOPE:
        draft.forbid(row, key, Rule.EXTRA_FIELD, f"{kind}.{key}")
    if row.get("ignorable", True) is not True:
        draft.forbid(row, "ignorable", Rule.BAD_FIELD, f"{kind}.ignorable")
    if kind not in ROLES and kind in TYPES[draft.format]:
        for key in ("surfaceOp", "sourceEventSeqs"):
            draft.forbid(row, key, Rule.EXTRA_FIELD, f"{kind}.{key}")


def check_request(draft: Draft, data: Json) -> None:
    conform(draft, _REQUEST, data, "request/header", Rule.REQUEST)
    header = data["header"]
    defaults = header.get("adapterDefaults", {})
    for key in defaults.keys() - header["config"].keys():
        draft.forbid(defaults, key, Rule.REQUEST, f"adapterDefaults.{key}")
    if draft.format:
        draft.forbid(header, "system", Rule.REQUEST, "system")
        for key in ("tools", "adapterDefaults"):
            if not header.get(key):
                draft.forbid(header, key, Rule.REQUEST, key)
    if draft.reader == 4:
        for tool in header.get("tools", ()):
            if draft.is_converted or tool.get("deferLoading") is not True:
                draft.forbid(tool, "deferLoading", Rule.REQUEST, "deferLoading")


def check_for_conversion(draft: Draft, row: Json) -> None:
    """Of format 0."""
    data = row["data"]
    if row["type"] == "subagent/descriptor":
        if data.get("version") in (1, 2) and is_count(data["version"]):
            if data["version"] == 1:
                data.setdefault("mode", "continuable")
            draft.correct(data, {"version": 3}, Rule.DESCRIPTOR)
        draft.correct(data, {"version": 3}, Rule.BAD_FIELD, "subagent/descriptor.version")
    conform(draft, EVENTS[row["type"]], data, row["type"])


def check_old_turn_end(draft: Draft, data: Json, turn: int) -> None:
    """Every release looks closely at these in format 0, to tell them from an earlier spelling."""
    conform(draft, _OLD_TURN_END, data, "turn/end")
    if not data.get("turn"):
        draft.correct(data, {"turn": max(1, turn)}, Rule.TURNS)
