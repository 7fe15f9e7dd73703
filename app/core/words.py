"""An action's wording as it is stored with an effect. A new field needs a default."""

from dataclasses import dataclass, field
from typing import Literal

ENGLISH = "en"
UNNAMED_ATTEMPT = "carry out your request"


@dataclass(frozen=True, kw_only=True)
class Translated:
    """The wording in the customer's language. What has no translation is None."""

    attempt: str | None = None
    follow_up: str | None = None
    recovery: str | None = None
    phrases: dict[str, str] = field(default_factory=dict)
    """The action's own translations of labels and reasons, which only a later read can pick from."""


@dataclass(frozen=True, kw_only=True)
class Detail:
    """One entry of `wording.details`, filled in."""

    kind: Literal["amount", "time", "value"]
    value: str
    unit: str | None = None
    """An amount's currency, or a time's zone."""
    inputs: tuple[str, ...] = ()
    """The inputs that it explains, about which nothing is then guessed."""


@dataclass(frozen=True, kw_only=True)
class Words:
    """The action's wording, filled in with this effect's input."""

    attempt: str = UNNAMED_ATTEMPT
    follow_up: str | None = None
    recovery: str | None = None
    does_not_prove: tuple[str, ...] = ()
    language: str = ENGLISH
    """Of `translated`, and of the effect's `sentence`. The fields above are in English."""
    translated: Translated | None = None
    voice: bool = False
    details: tuple[Detail, ...] = ()
    minor_units: bool = False
    """Whether the wording shows that the action counts money in cents or the like."""
