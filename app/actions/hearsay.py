"""Finds what a definition takes for a read, although it comes from the write's reply or from before the write.

A reply may pick the record out of a read, as in `record.items.filter(i, i.id == reply.body.id)[0]`. It may not supply
the values, as in `record: reply.body`, since a provider's "done" is what the read is there to check.
"""

import re
from collections.abc import Collection

from app.actions.expressions import STRING_LITERAL, Expression, paths_in

_SELECTION = re.compile(
    r"\.\s*(?:filter|exists|exists_one|all)\s*\(|(?<=[\w)\]])(?<!\bin)\[(?!\??\s*['\"]\w*['\"]\s*\])"
)
_OF_A_READ = ("record", "response", "reads")
_NOT_A_READ = ("reply", "before")


def _end_of_brackets(source: str, at: int) -> int:
    depth = 1
    while depth and at < len(source):
        if literal := STRING_LITERAL.match(source, at):
            at = literal.end()
            continue
        depth += (source[at] in "([{") - (source[at] in ")]}")
        at += 1
    return at


def _without_selections(source: str) -> str:
    kept, at = "", 0
    while at < len(source):
        if literal := STRING_LITERAL.match(source, at):
            kept, at = kept + literal[0], literal.end()
        elif selection := _SELECTION.match(source, at):
            kept, at = kept + "[0]", _end_of_brackets(source, selection.end())
        else:
            kept, at = kept + source[at], at + 1
    return kept


def is_hearsay(expression: Expression, suspect: Collection[tuple[str, ...]], *, is_condition: bool = False) -> bool:
    """Whether the value can come from anywhere but a read. `suspect` holds the records that are hearsay themselves.

    A condition may compare a read with the reply, so it is hearsay only if it looks at no read, or at a suspect one.
    """
    if any(path[: len(one)] == one[: len(path)] for path in expression.paths for one in suspect):
        return True
    if not any(path[0] in _OF_A_READ for path in expression.paths):
        return not is_condition or any(path[0] in _NOT_A_READ for path in expression.paths)
    return not is_condition and any(path[0] == "reply" for path in paths_in(_without_selections(expression.source)))
