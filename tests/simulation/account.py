"""Tells what became of one subject in a world, line by line, for whoever has to find a violation's cause."""

import re

from tests.chaos.history import NEVER
from tests.simulation.loop import EPOCH


def account(world, detail):
    """Everything about the effects that `detail` names, and about the others on their subjects."""
    history, rows = world.history, world.tables.rows
    subjects = {rows[name].intent.subject for name in re.findall(r"eff_\d+", detail) if name in rows}
    ids = {effect.id for effect in rows.values() if effect.intent.subject in subjects}
    actions = {rows[name].intent.action for name in ids}
    lines = [(one.at, f"provider  {_fields(one)}") for one in (*history.writes, *history.reads) if one.effect in ids]
    for call in history.calls:
        if call.about in ids | actions or (call.verb == "submit" and call.body["input"]["subject"] in subjects):
            asked = f"{call.who} {call.verb} {call.about or call.key}"
            lines.append((call.asked_at, f"asked     {asked} {call.body or ''} (edition {call.edition})"))
            shown = call.effect and f"{call.effect.id} {call.effect.status}/{call.effect.reason}"
            lines.append((call.at, f"answered  {asked}: {call.code} {shown or ''}"))
    lines += [(at, f"commit    {_commit(commit)}") for name in ids for at, commit in world.tables.evidence[name]]
    return [f"{at - EPOCH:9.3f}  {line}" for at, line in sorted(lines) if at < NEVER]


def _fields(record):
    values = {name: getattr(record, name) for name in record.__slots__ if name != "at"}
    return f"{type(record).__name__} " + " ".join(f"{name}={value}" for name, value in values.items() if value)


def _commit(commit):
    effect = commit.effect
    events = " ".join(f"{event.type}:{event.data.get('result', '')}".rstrip(":") for event in commit.events)
    case = f" case:{effect.handoff.cause}/{effect.handoff.state}" if effect.handoff else ""
    return f"{effect.id} v{effect.version} {effect.status}/{effect.reason}{case} [{events}]"
