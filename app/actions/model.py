"""The definition of an action, as written in YAML."""

from functools import cached_property
from typing import Any, Literal, Self

from pydantic import Field, PrivateAttr, field_validator, model_validator

from app.actions.fields import (
    Cel,
    Name,
    PositiveSeconds,
    Schema,
    Seconds,
    Section,
    Text,
    default,
)
from app.actions.hearsay import is_hearsay
from app.actions.parts import Place, expressions_in, uses
from app.actions.requests import Before, Fetch, Identifier, Lookup, Milestone, Read, Sweep, Write
from app.actions.wording import Wording

CUSTOMER_FIELDS = ("id", "contact", "locale", "timezone", "language", "channel")


class Timing(Section):
    settle: Seconds = default("2s")
    poll_max: PositiveSeconds = default("1m")
    deadline: PositiveSeconds = default("15m")
    watch: list[PositiveSeconds] = Field(default(["10s", "5m"]), max_length=50)
    send_within: PositiveSeconds = default("5m")


class Duplicates(Section):
    key: Cel = default("input")
    window: Seconds = default("10m")
    in_doubt: Cel | None = None
    second: Literal["send", "approval"] = "send"


class Approval(Section):
    when: Cel = default("true")
    summary: Text | None = None
    expires: PositiveSeconds = default("1h")


class Budget(Section):
    name: Identifier
    amount: Cel = default("1")
    max: Cel
    per: PositiveSeconds
    by: Cel | None = None
    over: Literal["refuse", "approval"] = "refuse"


class Handoff(Section):
    queue: Name = "default"
    overdue_after: PositiveSeconds = default("15m")


class Cues(Section):
    """Which effects a provider's webhook is about. Each expression gives one value or a list."""

    references: Cel | None = None
    effects: Cel | None = None
    subjects: Cel | None = None


class Action(Section):
    connection: Name
    description: str = ""
    input: Schema = default({"type": "object"})
    vars: dict[str, Any] = {}
    subject: Text | None = None
    wording: Wording = default({})
    before: list[Before] = Field([], max_length=10)
    write: Write | None = None
    """None if only the caller ever makes the write."""
    reads: list[Read] = Field([], max_length=10)
    milestones: list[Milestone] = Field([], max_length=10)
    lookup: Lookup | None = None
    sweep: Sweep | None = None
    webhook: Cues | None = None
    probe: Fetch | None = None
    replaces: bool = False
    also_replaces: list[str] = Field([], max_length=50)
    """Fields that the write does away with and no read compares, as a cancellation does an event's time."""
    creates: Text | None = None
    """The `subject` that later writes give the new record, such as `ticket {{ reference }}`."""
    changes: Text | None = None
    """The reference of the record that the write changes, by which the effect that created it is found."""
    ends: bool = False
    """The write does away with the record that it `changes`, as a cancellation does."""
    allow_performed: bool = False
    duplicates: Duplicates = default({})
    approval: Approval | None = None
    budgets: list[Budget] = Field([], max_length=10)
    handoff: Handoff = default({})
    timing: Timing = default({})
    tested_against: str = ""
    _hearsay: list[Place] = PrivateAttr(default_factory=list)

    @field_validator("reads", mode="before")
    @classmethod
    def _name_the_unnamed(cls, reads: Any) -> Any:
        if not isinstance(reads, list):
            return reads
        return [{"name": f"read_{n}"} | read if isinstance(read, dict) else read for n, read in enumerate(reads, 1)]

    @model_validator(mode="after")
    def _can_be_written(self) -> Self:
        if self.write is None and not self.allow_performed:
            raise ValueError("`write` is required, unless the action has `allow_performed` and its caller writes")
        return self

    @model_validator(mode="after")
    def _anchor_addresses(self) -> Self:
        if self.write is None:
            return self
        for fetch in self.fetches.values():
            if uses([fetch.url, self.write.reference if uses(fetch.url, "reference") else None], "reply", "headers"):
                fetch._relative_to = self.write.path
        return self

    @model_validator(mode="after")
    def _tell_the_input_its_comparisons(self) -> Self:
        for one in (expectation for read in self.reads for expectation in read.expect):
            if one.equals and one.equals.plain_path and one.equals.plain_path[0] == "input":
                self.input.compared_as[one.equals.plain_path[1:]] = one.how
        return self

    @model_validator(mode="after")
    def _mark_hearsay(self) -> Self:
        """Done here, and not by the lint, so that it also holds for the definitions that are stored with effects."""
        suspect: set[tuple[str, ...]] = set()
        self._mark_reads(self.reads, ("reads",), suspect)
        for index, milestone in enumerate(self.milestones):
            own = set(suspect)
            self._mark_reads(milestone.reads, ("milestones", index, "reads"), own)
            if milestone.reached_when and is_hearsay(milestone.reached_when, own, is_condition=True):
                milestone._is_hearsay = True
                self._hearsay.append(("milestones", index, "reached_when"))
            suspect |= own - {("record",)}
        return self

    def _mark_reads(self, reads: list[Read], at: Place, suspect: set[tuple[str, ...]]) -> None:
        for index, read in enumerate(reads):
            suspect.discard(("record",))
            if read.record and is_hearsay(read.record, suspect):
                read._is_hearsay = True
                suspect |= {("record",), ("reads", read.name)}
                self._hearsay.append((*at, index, "record"))
            for number, expectation in enumerate(read.expect):
                expectation._is_hearsay = is_hearsay(expectation.observed, suspect)
                if expectation._is_hearsay and ("record",) not in suspect:
                    self._hearsay.append((*at, index, "expect", number, "observed"))

    @property
    def hearsay(self) -> list[Place]:
        """The parts that pass for a read's result, and are not."""
        return self._hearsay

    @property
    def replay_within(self) -> float | None:
        return self.write.idempotency.replay_within if self.write and self.write.idempotency else None

    @cached_property
    def customer_fields(self) -> tuple[str, ...]:
        """The fields of `customer` that shape the write, directly or through a `before` read."""
        requests = [self.write, *self.before] if uses(self.write, "before") else [self.write]
        parts: list[Any] = [[one.address(), one.headers] for one in requests if one]
        parts += [[one.record, one.when] for one in requests if isinstance(one, Before)]
        if self.write is None:
            # The caller's write is unseen, so what the reads expect of it stands in.
            parts.append([[read.address(), [one.equals or one.fields for one in read.expect]] for read in self.reads])
        paths = [path for _, one in expressions_in(parts) for path in one.paths if path[0] == "customer"]
        return tuple(sorted({name for path in paths for name in path[1:2] or CUSTOMER_FIELDS}))

    def sightings(self, read: Read) -> set[str]:
        """The `before` reads that ask for the same record as this read."""

        def place(fetch: Fetch) -> tuple[Any, ...]:
            # A path names its record, but a tool or a statement does so only with its values.
            values = [one.written for one in (fetch.arguments, *fetch.params) if one]
            return fetch.connection or self.connection, "".join(fetch.place.split()), values

        return {one.name for one in self.before if place(one) == place(read)}

    @property
    def meets_other_writes(self) -> bool:
        """Whether its effects are compared with earlier or later ones, field by field."""
        return bool(self.replaces or self.creates or self.changes)

    @cached_property
    def keeps_before_headers(self) -> bool:
        return uses(self, "before", "headers")

    @cached_property
    def needs_reference(self) -> bool:
        return uses(self.reads, "reference")

    @cached_property
    def keeps_reply(self) -> bool:
        # What a tool returns, such as a new record's id, is handed on to the agent that called it.
        is_tool = bool(self.write and self.write.tool)
        return is_tool or uses([self.reads, self.milestones, self.lookup, self.wording], "reply")

    @cached_property
    def fetches(self) -> dict[Place, Fetch]:
        found: dict[Place, Fetch | None] = {("reads", n): read for n, read in enumerate(self.reads)}
        for at, milestone in enumerate(self.milestones):
            found |= {("milestones", at, "reads", n): read for n, read in enumerate(milestone.reads)}
        found |= {("lookup",): self.lookup, ("lookup", "fetch"): self.lookup.fetch if self.lookup else None}
        found |= {("before", n): read for n, read in enumerate(self.before)}
        found[("probe",)] = self.probe
        return {place: fetch for place, fetch in found.items() if fetch}

    @property
    def all_fetches(self) -> dict[Place, Fetch]:
        """With the sweep, which no effect depends on."""
        return self.fetches | ({("sweep",): self.sweep} if self.sweep else {})

    @cached_property
    def connections(self) -> frozenset[str]:
        return frozenset({self.connection, *(fetch.connection for fetch in self.fetches.values() if fetch.connection)})
