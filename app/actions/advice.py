"""What loads, and is probably not what its author meant."""

import re
from collections.abc import Iterator

from app.actions.expressions import STRING_LITERAL
from app.actions.model import Action
from app.actions.parts import Place, expressions_in

_BY_A_POWER_OF_TEN = r"\*\s*(?:10{2,3}\.0+|1e[23])\b|\b(?:10{2,3}\.0+|1e[23])\s*\*"
_TRUNCATED = re.compile(r"\bu?int\(((?:[^()]|\((?:[^()]|\([^()]*\))*\))*)\)")
_AMOUNT = re.compile(r"(^|_)(amount|price|fee|cents)($|_)|[a-z](Amount|Price|Fee|Cents)|^amount[A-Z]")


def _truncates_money(source: str) -> bool:
    """Seconds scaled to milliseconds are left alone, and so is a product that is rounded first."""
    inner = (found[1] for found in _TRUNCATED.finditer(STRING_LITERAL.sub("''", source)))
    return any(re.search(_BY_A_POWER_OF_TEN, one) and not re.search(r"round\(|unix\(|\+\s*0\.5", one) for one in inner)


def warnings(action: Action) -> Iterator[tuple[Place, str]]:
    for at in action.hearsay:
        yield at, "this does not come from a read made after the write, so it never confirms anything"
    for at, expression in expressions_in(action):
        if _truncates_money(expression.source):
            yield at, "`int(19.99 * 100.0)` is 1998; use `minor_units(amount, currency)`, or `int(round(x * 100.0))`"


def suggestions(action: Action) -> Iterator[tuple[Place, str]]:
    has_amount = any(_AMOUNT.search(name) for name in action.input.schema.get("properties", {}))
    if has_amount and "second" not in action.duplicates.model_fields_set and not action.replaces:
        yield (
            ("duplicates",),
            "this action has an amount, and an agent can send it twice by saying that it means to; "
            "`duplicates: {second: approval}` asks an operator first, and `second: send` leaves it as it is",
        )
