"""What a pause holds back."""

from collections.abc import Iterable, Mapping
from typing import Any, Protocol

from app.actions.model import Action


class Defined(Protocol):
    @property
    def action(self) -> Action: ...


def actions_under(actions: Mapping[str, Defined], kind: str, name: str) -> list[str]:
    """Empty for a connection that is only read from, and for a name that has left the config."""
    return [key for key, one in actions.items() if name == (key if kind == "action" else one.action.connection)]


def with_holds(pauses: Iterable[dict[str, Any]], actions: Mapping[str, Defined]) -> list[dict[str, Any]]:
    return [pause | {"holds": actions_under(actions, pause["kind"], pause["name"])} for pause in pauses]
