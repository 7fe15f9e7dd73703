"""Puts an effect's evidence into the demo's words, and lays them out. Pure."""

import json
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

import typer

from app.commands.sandbox.client import Json

INDENT, LABEL_WIDTH = 3, 15
_SHOWN_OF_REPLY = ("id", "status", "stage")
_COLOURS = {"confirmed": "green", "contradicted": "red", "overclaim": "red", "pending": "yellow", "unknown": "yellow"}


@dataclass(frozen=True)
class Line:
    label: str
    text: str


def quoted(label: str, words: str) -> Line:
    return Line(label, f'"{words}"')


def provider_said(evidence: Sequence[Json], writes: int) -> Line:
    reply = next(entry["data"] for entry in evidence if entry["type"] == "reply")
    if "status" in reply:
        body = {name: reply["body"][name] for name in _SHOWN_OF_REPLY if name in reply["body"]}
        said = f"{reply['status']} {HTTPStatus(reply['status']).phrase} {json.dumps(body)}"
    else:
        said = f"nothing: {reply['error']}"
    return Line("Provider said", f"{said} (it got {writes} write{'' if writes == 1 else 's'})")


def looked_up(effect: Json, evidence: Sequence[Json]) -> list[Line]:
    found = any(entry["type"] == "lookup" and entry["data"]["result"] == "found" for entry in evidence)
    return [Line("Look-up", f"found {effect['reference']} by its {effect['matched_by']}")] if found else []


def _shown(value: Any) -> str:
    return " and ".join(map(str, value)) if isinstance(value, list) else str(value)


def read_back(effect: Json, evidence: Sequence[Json], label: str = "Read-back") -> Line:
    reads = [entry["data"] for entry in evidence if entry["type"] == "read" and entry["status"] == effect["status"]]
    calls: list[Json] = next((read["calls"] for read in reversed(reads) if read["result"] != "could_not_check"), [])
    same = [one["field"] for call in calls for one in call.get("compared", ()) if one["same"]]
    if effect["mismatches"]:
        found = "; ".join(
            f"{one['field']} should be {_shown(one['expected'])}, but the record has {_shown(one['observed'])}"
            for one in effect["mismatches"]
        )
    elif same:
        found = f"the record has the right {' and '.join(same)}"
    else:
        found = effect["detail"] or effect["reason"].replace("_", " ")
    return Line(label, f"{effect['status']}: {found}")


def why_waiting(effect: Json) -> str:
    """What an effect in the inbox needs of a person."""
    if effect["correction_owed"]:
        return "a correction is owed"
    if effect["candidates"]:
        return f"{len(effect['candidates'])} records could be the one"
    if effect["mismatches"]:
        return f"the record differs in {', '.join(one['field'] for one in effect['mismatches'])}"
    if effect["reason"] == "not_found":
        return "no reply, and no record so far"
    return str(effect["reason"]).replace("_", " ")


def section(title: str, lines: Sequence[Line], width: int, label_width: int = LABEL_WIDTH) -> str:
    """With colour, which `typer.echo` takes out again unless it writes to a terminal."""
    rows = [typer.style(title, bold=True)]
    for line in lines:
        room = max(width - INDENT - label_width, 30)
        first, *rest = textwrap.wrap(line.text, room, break_long_words=False, break_on_hyphens=False)
        verdict, colon, after = first.partition(":")
        if verdict in _COLOURS:
            first = typer.style(verdict, fg=_COLOURS[verdict], bold=True) + colon + after
        rows.append(" " * INDENT + typer.style(line.label.ljust(label_width), dim=True) + first)
        rows += [" " * (INDENT + label_width) + more for more in rest]
    return "\n".join(rows) + "\n"
