"""Add, replace or remove one of the user's prices, with the rest of the file kept as it is."""

import re
import unicodedata
from pathlib import Path

import tomlkit
from tomlkit.items import AoT

from dsh_tui.errors import BadUsage, NotFound
from dsh_tui.messages import msg
from dsh_tui.settings.editing import Edit
from dsh_tui.settings.file import written
from dsh_tui.settings.schema import parse

_LONGEST_PATTERN = 200


def check_pattern(typed: str) -> str:
    pattern = unicodedata.normalize("NFKC", typed).strip()
    if not 0 < len(pattern) <= _LONGEST_PATTERN or not pattern.isprintable() or re.search(r"\.\*|[\\|^$]", pattern):
        raise BadUsage(
            msg(
                '"{pattern}" is no pattern: give a model or provider/model, where * is any text and ? one character',
                pattern=typed[:_LONGEST_PATTERN],
            )
        )
    return pattern


def edit_price(path: Path, pattern: str, fields: dict[str, object] | None) -> Edit:
    """`fields` replace the pattern's price from the same day, if it has one. None removes all of its prices."""
    values = written(path)
    parse({"cost.prices": values.get("cost.prices", [])})
    document = tomlkit.parse(path.read_bytes().decode("utf-8-sig") if path.exists() else "")
    section = document.setdefault("cost", tomlkit.table(is_super_table=True))
    prices = section.get("prices") or tomlkit.aot()

    def is_replaced(price: dict[str, object]) -> bool:
        if str(price["model"]).casefold() != pattern.casefold():
            return False
        return fields is None or ("provider" not in price and price.get("since") == fields.get("since"))

    replaced = [index for index, price in enumerate(prices) if is_replaced(price)]
    if fields is None and not replaced:
        raise NotFound(msg('you have no price for "{pattern}"', pattern=pattern))
    for index in reversed(replaced):
        del prices[index]
    if fields is not None:
        entry = tomlkit.table() if isinstance(prices, AoT) else tomlkit.inline_table()
        entry.update({"model": pattern} | fields)
        prices.append(entry)
    if not prices:
        del section["prices"]
    elif section.get("prices") is not prices:
        section["prices"] = prices
    parse({"cost.prices": prices.unwrap()})
    return Edit(path, "cost.prices", tomlkit.dumps(document), result=None)
