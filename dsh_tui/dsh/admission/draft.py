"""The log as the rules leave it, and the three tools that they have beside editing a field."""

from itertools import count

from dsh_tui.dsh.admission.rules import Breach, Rule
from dsh_tui.dsh.codec import Json

OURS = "dsh-tui"
_MOST_DETAILS = 5
_LONGEST_DETAIL = 80


class Draft:
    """Until the rows are renumbered a seq is only a name, and a row that we made has a negative one."""

    def __init__(self, header: Json, reader: int, *, keeps_rows: bool) -> None:
        self.header = header
        self.format: int = header["version"]
        self.reader = reader  # the newest format of the release that judges
        self.is_converted = self.format < reader
        self.needs_converter = False  # which puts some things in order by itself
        self.rows: list[Json] = []
        self.breaches: dict[Rule, Breach] = {}
        self.seq: int | None = None  # of the row in hand
        self.time: int = 0
        self._keeps_rows = keeps_rows  # a mere verdict needs none of them
        self._made = count(-1, -1)

    def breach(self, rule: Rule, detail: str = "") -> None:
        known = self.breaches.get(rule) or Breach(rule, self.seq)
        detail = detail[:_LONGEST_DETAIL].encode(errors="replace").decode()
        if detail and detail not in known.details and len(known.details) < _MOST_DETAILS:
            known = known._replace(details=(*known.details, detail))
        self.breaches[rule] = known

    def correct(self, holder: Json, right: Json, rule: Rule, detail: str = "") -> None:
        """Give these fields their right values, if they have others."""
        for key, value in right.items():
            if key not in holder or holder[key] != value or type(holder[key]) is not type(value):
                self.breach(rule, detail)
                holder[key] = value

    def forbid(self, holder: Json, key: str, rule: Rule, detail: str = "") -> None:
        if key in holder:
            self.breach(rule, detail)
            del holder[key]

    def new_id(self) -> str:
        return f"{OURS}-{self.time}-{self.seq}{next(self._made)}"

    def new_row(self, kind: str, data: Json, **envelope: object) -> Json:
        return {"type": kind, "seq": next(self._made), "time": self.time, "data": data, **envelope}

    def add(self, row: Json) -> Json:
        if self._keeps_rows:
            self.rows.append(row)
        return row

    def _index(self, row: Json) -> int | None:
        return next((at for at in reversed(range(len(self.rows))) if self.rows[at] is row), None)

    def remove(self, row: Json) -> None:
        if (at := self._index(row)) is not None:
            del self.rows[at]

    def put_before(self, anchor: Json, row: Json) -> None:
        self.remove(row)
        if (at := self._index(anchor)) is not None:
            self.rows.insert(at, row)

    def put_after(self, anchor: Json, row: Json) -> None:
        self.remove(row)
        if (at := self._index(anchor)) is not None:
            self.rows.insert(at + 1, row)

    def mute(self, row: Json) -> None:
        """DSH passes over such a row. Format 0 has no such thing, so there it goes."""
        if self.format == 0:
            self.remove(row)
            return
        row.update(type=f"plugin:{OURS}/{row['type']}", ignorable=True)
        row.pop("surfaceOp", None)
        row.pop("sourceEventSeqs", None)
