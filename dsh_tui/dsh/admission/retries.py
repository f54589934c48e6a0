"""The retries of a step under one policy count 1, 2, 3 under one id, and each is started at most once."""

from dsh_tui.dsh.admission.draft import Draft
from dsh_tui.dsh.admission.rules import Rule, Unfit
from dsh_tui.dsh.admission.shapes import is_count, is_name
from dsh_tui.dsh.admission.turns import Turns
from dsh_tui.dsh.codec import Json

_IDENTITY = ("retryId", "retry", "turn", "step")


class Retries:
    def __init__(self, draft: Draft, turns: Turns) -> None:
        self._draft = draft
        self._turns = turns
        self._chains: dict[str, Json] = {}  # the last retry of each
        self._ids: set[str] = set()
        self._waiting: list[tuple[list[object], Json]] = []  # how each was logged, and what it is now

    def schedule(self, data: Json, provider: object) -> None:
        draft = self._draft
        logged = [data.get(key) for key in _IDENTITY]
        self._turns.need_turn(data.get("turn"))
        if provider is None:
            raise Unfit(Rule.RETRY)
        draft.correct(data, self._turns.place | {"provider": provider}, Rule.RETRY)
        chain = repr([data.get(key) for key in ("turn", "step", "provider", "policyKey")])
        if earlier := self._chains.get(chain):
            right = {"retryId": earlier["retryId"], "retry": earlier["retry"] + 1}
        else:
            is_fresh = is_name(data.get("retryId")) and data["retryId"] not in self._ids
            right = {"retryId": data["retryId"] if is_fresh else draft.new_id(), "retry": 1}
        if draft.format == 0 and "retryId" not in data:  # the converter gives an early log its ids
            data["retryId"] = right["retryId"]
        draft.correct(data, right, Rule.RETRY)
        if draft.format == 0 and draft.is_converted:
            self._check_limit(data)
        self._chains[chain] = data
        self._ids.add(data["retryId"])
        self._waiting.append((logged, data))

    def _check_limit(self, data: Json) -> None:
        if data["mode"] == "always":
            self._draft.forbid(data, "maxRetries", Rule.RETRY)
        elif not is_count(data.get("maxRetries")) or data["maxRetries"] < data["retry"]:
            self._draft.correct(data, {"maxRetries": data["retry"]}, Rule.RETRY)

    def start(self, data: Json) -> None:
        if not self._waiting:
            raise Unfit(Rule.RETRY)
        named = [data.get(key) for key in _IDENTITY]
        matches = [at for at, (logged, _) in enumerate(self._waiting) if logged == named]
        _, scheduled = self._waiting.pop(matches[-1] if matches else -1)
        self._draft.correct(data, {key: scheduled[key] for key in _IDENTITY}, Rule.RETRY)
