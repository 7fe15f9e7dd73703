"""SQL with named parameters, for statements that have too many to count. asyncpg itself takes only `$1`, `$2`."""

import re
from collections.abc import Mapping
from operator import itemgetter
from typing import Any

_PARAMETER = re.compile(r"(?<![:\w]):([a-z_]+)")


class Named:
    def __init__(self, sql: str) -> None:
        names = list(dict.fromkeys(_PARAMETER.findall(sql)))
        self.sql = _PARAMETER.sub(lambda found: f"${names.index(found[1]) + 1}", sql)
        self._pick = itemgetter(*names)

    def arguments(self, values: Mapping[str, Any]) -> tuple[Any, ...]:
        """It must have at least two. Values that it does not name are left out."""
        picked: tuple[Any, ...] = self._pick(values)
        return picked
