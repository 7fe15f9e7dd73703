"""The built-in actions and connections, and how a config's `use:` builds on one."""

import difflib
from functools import cache
from pathlib import Path
from typing import Any

from app.base.yaml_source import parse

ACTIONS = Path(__file__).parent / "builtin"
CONNECTIONS = ACTIONS / "connections"
BASES = ACTIONS / "bases"
"""What a provider's actions share. They build on it with `use:`, and so may a config."""


def names(folder: Path) -> list[str]:
    return sorted(path.stem for path in folder.glob("*.yaml"))


def file_of(folder: Path, name: str) -> Path:
    if folder == ACTIONS and name in names(BASES):
        folder = BASES
    known = names(folder)
    if name not in known:
        close = difflib.get_close_matches(name, known, 1)
        hint = f"did you mean {close[0]!r}?" if close else f"there are: {', '.join(known)}"
        raise LookupError(f"there is no built-in {name!r}; {hint}")
    return folder / f"{name}.yaml"


@cache
def read(folder: Path, name: str) -> dict[str, Any]:
    own = dict(parse(file_of(folder, name).read_bytes()).value)
    return dict(override(read(folder, own.pop("use")), own)) if "use" in own else own


def override(base: Any, changes: Any) -> Any:
    """Mappings merge key by key, null removes a key, and anything else replaces what was there."""
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    merged = base | {key: override(base.get(key), value) for key, value in changes.items()}
    return {key: value for key, value in merged.items() if not (value is None and key in changes and key in base)}


def resolve(folder: Path, entry: Any) -> Any:
    """The entry with its `use:` filled in. Raises LookupError if it names nothing."""
    if not isinstance(entry, dict) or "use" not in entry:
        return entry
    changes = dict(entry)
    base = dict(read(folder, str(changes.pop("use"))))
    if folder == CONNECTIONS and changes.get("per_tenant") is not True:
        # A preset knows the details of each kind of auth that its provider has; the user's choice picks one.
        # On a `per_tenant` connection each tenant makes that choice.
        chosen = changes.get("auth") if isinstance(changes.get("auth"), dict) else {}
        if details := {kind: value for kind, value in base.pop("auth", {}).items() if kind in (chosen or {})}:
            base["auth"] = details
    elif isinstance(changes.get("approval"), dict) and "approval" in base:
        # A built-in has `when: "false"` only to carry its summary. A user's `approval` with no `when` means always.
        base["approval"] = {key: value for key, value in base["approval"].items() if key != "when"}
    return override(base, changes)
