"""Rewrite the docs' generated parts from the built-in actions and connections: python scripts/builtin_docs.py"""

import inspect
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from app.actions import library
from app.actions.expressions import Expression
from app.actions.functions.registry import FUNCTIONS
from app.actions.functions.spoken import spoken_list
from app.actions.model import Action, Duplicates
from app.language.speech import clause

DOCS = Path(__file__).parents[1] / "docs"

_UNITS = (("d", 86400), ("h", 3600), ("m", 60), ("s", 1))


def opening_comment(name: str) -> tuple[str, str]:
    """The config lines that an action's file starts with, and the notes that follow them."""
    lines = (library.ACTIONS / f"{name}.yaml").read_text(encoding="utf-8").splitlines()
    comment = "\n".join(line[2:] for line in itertools.takewhile(lambda line: line.startswith("#"), lines))
    config, _, notes = comment.partition("\n\n")
    return config, notes


def _duration(seconds: float) -> str:
    return next((f"{seconds // size:.0f}{unit}" for unit, size in _UNITS if seconds % size == 0), f"{seconds:g}s")


def _table(*rows: tuple[str, ...]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]])


def _inputs(schema: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, ...]]:
    for name, part in schema.get("properties", {}).items():
        kinds = part.get("enum") or part["type"]
        kind = kinds if isinstance(kinds, str) else ", ".join(f"`{one}`" for one in kinds)
        required = "yes" if name in schema.get("required", ()) else ""
        yield f"`{prefix}{name}`", kind, required, part.get("description", "")
        yield from _inputs(part, f"{prefix}{name}.")


def _recovery(action: Action) -> str:
    if not action.needs_reference:
        return "Reads the record, whose id is known"
    if action.lookup is None:
        return "Stays unknown"
    found = "its marker" if action.lookup.matches_by == "marker" else "its content, if it is newer than the attempt"
    window = action.write.idempotency and action.write.idempotency.replay_within
    replay = f"; if there is none, replays under the same key within {_duration(window)}" if window else ""
    return f"Finds the record by {found}{replay}"


def _inputs_in(key: Expression) -> str:
    names = [f"`{name}`" for name in re.findall(r"input\.\??(\w+(?:\.\w+\b(?!\())?)", key.source)]
    return spoken_list([*dict.fromkeys(names), *["the conversation"] * ("effect.conversation" in key.source)])


def _duplicates(duplicates: Duplicates) -> str:
    text = f"{_inputs_in(duplicates.key)}, within {_duration(duplicates.window)}"
    if duplicates.in_doubt:
        text += f"; while an effect is unknown, by {_inputs_in(duplicates.in_doubt)} alone"
    return text + (". An intended second one needs approval" if duplicates.second == "approval" else "")


def _stops(action: Action) -> str:
    reasons = (text for read in action.before for text in (read.missing, *(one.otherwise for one in read.require)))
    return "; ".join(dict.fromkeys(clause(reason.source) for reason in reasons if reason))


def _section(name: str, action: Action) -> str:
    config, notes = opening_comment(name)
    timing = action.timing
    facts = {
        "Is not sent if": _stops(action),
        "Proves": "; ".join(action.wording.proves),
        "Does not prove": "; ".join(action.wording.does_not_prove),
        "Milestones": ", then ".join(milestone.name for milestone in action.milestones),
        "Duplicates are told by": _duplicates(action.duplicates),
        "Goes to a person": f"if unsettled after {_duration(timing.deadline)}",
        "Watched": f"{', '.join(map(_duration, timing.watch))} after confirmation"
        + (", and on a webhook" if action.webhook else ""),
    }
    parts = (
        f"### {name}",
        action.description,
        f"```yaml\n{config}\n```",
        notes,
        _table(("Input", "Type", "Required", "Meaning"), *_inputs(action.input.schema)),
        "\n".join(f"- **{title}:** {text}." for title, text in facts.items() if text),
    )
    return "\n\n".join(filter(None, parts))


def _signature(name: str) -> str:
    parameters = inspect.signature(FUNCTIONS[name]).parameters.values()
    return f"`{name}({', '.join(one.name + ('' if one.default is one.empty else '?') for one in parameters)})`"


def _of_actions() -> dict[str, str]:
    actions = {
        name: Action.model_validate(library.read(library.ACTIONS, name)) for name in library.names(library.ACTIONS)
    }
    overview = (
        (f"[`{name}`](#{name.replace('.', '')})", _recovery(action), action.tested_against)
        for name, action in actions.items()
    )
    functions = ((_signature(name), " ".join((FUNCTIONS[name].__doc__ or "").split())) for name in sorted(FUNCTIONS))
    return {
        "overview": _table(("Action", "After a lost reply", "Tested against"), *overview),
        "actions": "\n\n".join(itertools.starmap(_section, actions.items())),
        "functions": _table(("Function", "Gives"), *functions),
    }


def _preset(name: str) -> tuple[str, ...]:
    preset = library.read(library.CONNECTIONS, name)
    limits = preset["limits"]
    return (
        f"`{name}`",
        f"`{preset['base_url']}`" if "base_url" in preset else "Yours to give",
        preset["timeout"],
        str(limits["concurrency"]),
        f"{limits['rate']} in {limits['per']}" if "rate" in limits else "",
        f"`{preset['webhook']['scheme']}`" if "webhook" in preset else "",
    )


def _of_connections() -> dict[str, str]:
    header = ("`use`", "`base_url`", "`timeout`", "`concurrency`", "`rate`", "`webhook.scheme`")
    return {"presets": _table(header, *map(_preset, library.names(library.CONNECTIONS)))}


PAGES = {"builtin-actions.md": _of_actions, "connections.md": _of_connections}


def refreshed(file: str) -> str:
    page = (DOCS / file).read_text(encoding="utf-8")
    for name, text in PAGES[file]().items():
        start, end = f"<!-- generated: {name} -->", f"<!-- end: {name} -->"
        if not (found := re.search(f"{start}.*?{end}", page, re.DOTALL)):
            raise SystemExit(f"{file} has no part marked {start} ... {end}")
        page = f"{page[: found.start()]}{start}\n\n{text}\n\n{end}{page[found.end() :]}"
    return page


if __name__ == "__main__":
    for file in PAGES:
        (DOCS / file).write_text(refreshed(file), encoding="utf-8")
