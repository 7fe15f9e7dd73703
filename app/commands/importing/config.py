"""Drafts a whole config from a spec, and says how far it got. Pure."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from app.base.yaml_source import MAX_CONFIG_BYTES
from app.commands.importing import connecting, writing
from app.commands.importing.drafting import CannotDraft, Draft, draft
from app.commands.importing.names import snake, unused
from app.commands.importing.operations import Operation, document_of, operations_of
from app.commands.importing.pairing import Reads
from app.commands.importing.schemas import line
from app.commands.importing.source import SpecError

MAX_NAME_CHARS = 60
SHOWN_REFERENCES = 5

_HEADER = (
    "Drafted by `readback-gateway import`. Review it before an agent uses it: remove the actions that the agent "
    "should not have, and hold each comment that starts with Guess against the provider's documentation."
)
_KEY = {"name": "agent", "tenant": "default", "role": "agent", "token": writing.Verbatim("${AGENT_TOKEN}")}


@dataclass(frozen=True)
class Imported:
    text: str
    report: list[str]


def _names(operations: Sequence[Operation]) -> dict[str, Operation]:
    """Of all the writes, so that a name does not depend on which were chosen."""
    named: dict[str, Operation] = {}
    for one in operations:
        if one.method != "GET":
            named[unused((snake(one.id) or snake(str(one)))[:MAX_NAME_CHARS], named)] = one
    return named


def _chosen(operations: Sequence[Operation], wanted: Sequence[str]) -> dict[str, Operation]:
    writes = _names(operations)
    chosen: dict[str, Operation] = {}
    for entry in filter(None, (part.strip() for listed in wanted for part in listed.split(","))):
        exact = {name: one for name, one in writes.items() if entry in (one.id, name, str(one))}
        alike = {name: one for name, one in writes.items() if snake(entry) in (snake(one.id), snake(str(one)))}
        if not (exact or alike):
            if any(entry in (one.id, str(one)) for one in operations):
                raise SpecError(f"{entry!r} is a read; name a write, and its read is found for it")
            close = difflib.get_close_matches(entry, [one.id or str(one) for one in writes.values()], 1)
            raise SpecError(f"it has no operation {entry!r}" + (f"; did you mean {close[0]!r}?" if close else ""))
        chosen |= exact or alike
    return chosen if wanted else writes


def draft_config(root: Any, wanted: Sequence[str] = (), name: str | None = None, url: str | None = None) -> Imported:
    """`url` is where the spec came from, against which its server's address is read."""
    document = document_of(root)
    operations, connection = operations_of(document), name or connecting.name_of(document)
    reads, writes = Reads(operations), _chosen(operations, wanted)
    drafts: dict[str, Draft] = {}
    skipped = []
    for action, write in writes.items():
        try:
            drafts[action] = draft(write, reads, connection)
        except CannotDraft as cause:
            skipped.append(f"Left out {write}: {cause}.")
    if unfollowed := sorted(map(line, document.unfollowed)):
        shown = ", ".join(unfollowed[:SHOWN_REFERENCES])
        skipped.append(f"Did not follow {len(unfollowed)} `$ref`s that lead out of the spec or nowhere: {shown}")
    if not drafts:
        raise SpecError("\n".join(["it has no write that can be drafted", *skipped]))
    top = {"keys": [_KEY], "connections": {connection: connecting.connection_of(document, connection, url)}}
    head = "\n".join([*writing.comment(_HEADER), *writing.lines(top), "", "actions:"])
    blocks = ["\n".join(writing.lines({action: one.action}, "  ")) for action, one in drafts.items()]
    text = f"{head}\n" + "\n\n".join(blocks) + "\n"
    with_read, with_lookup = (sum(getattr(one, has) for one in drafts.values()) for has in ("has_read", "has_lookup"))
    report = [
        *skipped,
        f"Drafted {len(drafts)} of {len(writes)} writes: {with_read} with a read, {with_lookup} of those with a "
        f"look-up, and {len(drafts) - with_read} that settle as acknowledged.",
        f"Review the guesses, and set {', '.join(re.findall(r'[$][{]([A-Z0-9_]+)[}]', head))}.",
    ]
    if len(text.encode()) > MAX_CONFIG_BYTES:
        report.append("The draft is larger than a config may be. Choose writes with --operation.")
    return Imported(text, report)
