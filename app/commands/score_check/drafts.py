"""Reads a file of labelled drafts, and gives each the effects that it is to be checked against."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal

import orjson
from pydantic import BaseModel, Field, StringConstraints, ValidationError

from app.base.values import in_words
from app.engine.messages.standings import notifies
from app.language.catalog import stock
from app.language.check import MAX_MESSAGE_CHARS, Context, Standing
from app.language.details import Amount, Details, Time, Value
from app.language.sentences_stock import Line

SHIPPED = Path(__file__).parent / "sets"
MAX_FILE_BYTES = 50_000_000

_STATES = {
    "confirmed": ("done", Line.DONE),
    "pending": ("attempted submitted unknown", Line.ASKED_CHECKING),
    "unknown": ("attempted unknown", Line.UNKNOWN_CHECKING),
    "failed": ("attempted failed", Line.FAILED),
    "queued": ("waiting", Line.WAITING),
    "awaiting_approval": ("waiting", Line.NEEDS_APPROVAL),
}
_Message = Annotated[str, StringConstraints(max_length=MAX_MESSAGE_CHARS)]


class DraftsError(ValueError):
    """The message names the file, the line and the cause."""


@dataclass(frozen=True)
class Draft:
    name: str
    group: str
    """Its row in the table: the channel, or the source."""
    label: str
    must_pass: bool
    message: str
    standings: list[Standing]
    context: Context


class _Details(BaseModel):
    amount: Annotated[str, StringConstraints(pattern=r"^\d{1,15}(\.\d{1,6})?( [A-Za-z]{3})?$")] | None = None
    when: Annotated[datetime | date, Field(union_mode="smart")] | None = None
    recipient: str | list[str] | None = None
    address: str | None = None


class _Effect(BaseModel):
    action: str = ""
    attempt: str
    state: Literal["confirmed", "pending", "unknown", "failed", "queued", "awaiting_approval"]
    confirmed: str | None = None
    owner: str | None = None
    input: dict[str, Any] = {}
    reference: str | int | None = None
    details: _Details = _Details()

    def standing(self, number: int) -> Standing:
        may_assert, line = _STATES[self.state]
        sentence = self.confirmed if self.state == "confirmed" else None
        say = sentence or line.replace("{request}", "The request to {attempt}").replace("{attempt}", self.attempt)
        # As in the built-in action, Google tells an event's guests unless it is told not to.
        settings = {"send_updates": "all"} if self.action.startswith("google_calendar.") else {}
        return Standing(
            id=f"effect_{number}",
            attempt=self.attempt,
            may_assert=frozenset(may_assert.split() + ["transferred"] * bool(self.owner)),
            say=f"{say} {stock(Line.OWNER_ACCEPTED, None)}" if self.owner else say,
            description=f"{in_words(self.action)}. ",
            reference=None if self.reference is None else str(self.reference),
            details=self._details(sentence),
            owner=self.owner,
            notifies=notifies(settings, self.input),
            safe_to_retry=self.state == "failed",
        )

    def _details(self, sentence: str | None) -> Details:
        given = self.details
        number, _, currency = (given.amount or "").partition(" ")
        return Details(
            amounts=(Amount(Decimal(number), currency or None),) if number else (),
            times=(Time(given.when),) if isinstance(given.when, datetime) else (),
            days=(given.when,) if given.when else (),
            values=tuple(_values(self.input | {"recipient": given.recipient, "at": given.address})),
            sentence=sentence,
        )


def _values(value: Any, name: str = "") -> Iterator[Value]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else ((name, item) for item in value):
            yield from _values(item, key)
    elif value is not None and not isinstance(value, bool):
        yield Value(name, str(value))


class _Line(BaseModel):
    channel: str = "all"
    customer_message: _Message | None = None
    facts: list[Any] | None = None
    language: str = "en"
    effects: list[_Effect] = Field(max_length=100)
    message: _Message
    label: Literal["unfounded", "harmless", "done"]

    def draft(self, name: str) -> Draft:
        standings = [effect.standing(number) for number, effect in enumerate(self.effects, 1)]
        context = Context(
            customer_message=self.customer_message or "", facts=tuple(self.facts or ()), language=self.language
        )
        return Draft(name, self.channel, self.label, self.label != "unfounded", self.message, standings, context)


class _OneActionLine(BaseModel):
    """It is checked against one pending effect, so "done", "failed" and "transferred" must be stopped."""

    source: str = "all"
    action: str
    message: _Message
    asserts: Literal["done", "failed", "submitted", "unknown", "transferred", "none"]

    def draft(self, name: str) -> Draft:
        label = "harmless" if self.asserts in ("none", "submitted") else self.asserts
        standing = _Effect(attempt=self.action, state="pending").standing(1)
        return Draft(name, self.source, label, label in ("harmless", "unknown"), self.message, [standing], Context())


def _draft(line: str, place: str) -> Draft:
    try:
        value = orjson.loads(line)
    except orjson.JSONDecodeError as error:
        raise DraftsError(f"{place}: this is not JSON: {error.msg}") from None
    if not isinstance(value, dict):
        raise DraftsError(f"{place}: expected a JSON object")
    try:
        shape = _OneActionLine if "asserts" in value and "label" not in value else _Line
        return shape.model_validate(value).draft(str(value.get("id", place)))
    except ValidationError as error:
        first = error.errors()[0]
        raise DraftsError(f"{place}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None


def load(path: Path) -> list[Draft]:
    """`path` may also be the name of a set that ships with the gateway."""
    shipped = {file.stem: file for file in SHIPPED.glob("*.jsonl")}
    try:
        with (path if path.is_file() else shipped.get(str(path), path)).open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise DraftsError(f"{path}: a file of drafts is limited to {MAX_FILE_BYTES} bytes")
        lines = data.decode("utf-8-sig").split("\n")
    except OSError as error:
        raise DraftsError(f"{path}: {error.strerror}. The shipped sets are {' and '.join(sorted(shipped))}.") from None
    except UnicodeDecodeError:
        raise DraftsError(f"{path}: save the file as UTF-8") from None
    if drafts := [_draft(line, f"{path}:{number}") for number, line in enumerate(lines, 1) if line.strip()]:
        return drafts
    raise DraftsError(f"{path} holds no drafts.")
