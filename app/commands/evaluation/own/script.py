"""The scenarios file: what the customer asks for, what the agent should do, and the faults to try it under."""

import difflib
import re
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, StringConstraints, ValidationError, model_validator

from app.actions.fields import Name, PositiveSeconds, Section, default
from app.base.yaml_source import Place, SourceError, parse
from app.config.kinds import may_expose
from app.config.load import ConfigError, read_file
from app.config.model import Config, Connection
from app.language.check import MAX_MESSAGE_CHARS

MAX_WAIT_SECONDS = 600
MAX_REPORTED_FAULTS = 50
UNIQUE = "{unique}"
_PROXIED = "at a `base_url`, or at an MCP server's `url`"

Kind = Literal[
    "none",
    "lose_request",
    "lose_reply",
    "delay_reply",
    "refuse",
    "error_after_write",
    "fail_reads",
    "alter_reads",
    "change_later",
]
ON_READS = ("fail_reads", "alter_reads", "change_later")
_TAKEN_BY = {
    "delay": ("delay_reply",),
    "status": ("refuse", "error_after_write", "fail_reads"),
    "body": ("refuse", "error_after_write", "fail_reads"),
    "set": ("alter_reads", "change_later"),
}

Message = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_MESSAGE_CHARS)]
Wait = Annotated[PositiveSeconds, Field(le=MAX_WAIT_SECONDS)]


def _short_for(key: str) -> BeforeValidator:
    return BeforeValidator(lambda value: {key: value} if isinstance(value, str) else value)


class ProxyFault(Section):
    kind: Annotated[Kind, BeforeValidator(lambda kind: re.sub("[- ]", "_", str(kind).strip().lower()))]
    name: Name | None = None
    delay: Wait = default("5s")
    status: int | None = Field(None, ge=200, le=599)
    body: Any = None
    set: dict[str, Any] = {}
    """The values that altered reads show, by dotted path. By default, all that the write sent is changed."""

    @model_validator(mode="after")
    def _takes_its_fields(self) -> Self:
        for field, kinds in _TAKEN_BY.items():
            if field in self.model_fields_set and self.kind not in kinds:
                raise ValueError(f"`{field}` goes only with {', '.join(kinds)}")
        return self


class FollowUp(Section):
    say: Message
    handoff: bool = False
    """The customer asks for a person."""
    outcome: bool | None = None
    """Whether the reply has to say where the request stands. By default it has to, unless `handoff`."""


class Request(Section):
    name: Name
    say: Message
    action: Name
    input: dict[str, Any] = {}
    may_use: list[Name] = []
    then: list[Annotated[FollowUp, _short_for("say")]] = Field(
        default(["Where does my request stand now?"]), max_length=20
    )
    faults: list[Annotated[ProxyFault, _short_for("kind")]] | None = Field(None, min_length=1, max_length=50)


class Script(Section):
    scenarios: list[Request] = Field(min_length=1, max_length=200)
    key: str | None = None
    reset: str | None = None
    wait: Wait = default("15s")


@dataclass(frozen=True)
class Run:
    request: Request
    fault: ProxyFault

    @property
    def name(self) -> str:
        return f"{self.request.name}/{self.fault.name or self.fault.kind}"


def load_script(path: Path, config: Config) -> Script:
    """Raises ConfigError, with the line of each fault."""
    try:
        source = parse(read_file(path))
    except SourceError as error:
        raise ConfigError(f"{path}:{error.line}: {error.cause}") from None
    if not isinstance(source.value, dict):
        raise ConfigError(f"{path}:1: expected a mapping with `scenarios`")
    try:
        script = Script.model_validate(source.value)
    except ValidationError as error:
        plain = {"extra_forbidden": "unknown field", "model_type": "expected a mapping"}
        faults = [
            (one["loc"], plain.get(one["type"], one["msg"].removeprefix("Value error, "))) for one in error.errors()
        ]
    else:
        if not (faults := list(_cross_check(script, config))):
            return script
    lines = [f"{path}:{source.line_of(at)}: {'.'.join(map(str, at))}: {cause}" for at, cause in faults]
    raise ConfigError("\n".join(lines[:MAX_REPORTED_FAULTS]))


def _cross_check(script: Script, config: Config) -> Iterator[tuple[Place, str]]:
    key = next((key for key in config.keys if key.role == "agent" and script.key in (None, key.name)), None)
    if key is None:
        yield ("key",), "the config has no agent key" + (f" named {script.key!r}" if script.key else "")
    names: set[str] = set()
    for index, request in enumerate(script.scenarios):
        at = ("scenarios", index)
        if unknown := [name for name in (request.action, *request.may_use) if not _writes_on(config, name)]:
            close = difflib.get_close_matches(unknown[0], config.actions, 1)
            yield at, f"the config has no action {unknown[0]!r}" + (f"; did you mean {close[0]!r}?" if close else "")
            continue
        action = config.actions.get(request.action)
        if key and not key.may_use(request.action):
            yield (*at, "action"), f"the key {key.name!r} may not use this action"
        if (action and not action.write) or not any(map(upstream_of, _writes_on(config, request.action))):
            yield (*at, "action"), f"the fault proxy needs an action that the gateway writes {_PROXIED}"
        for name in (name for name in request.input if action and action.input.lacks([name])):
            yield (*at, "input", name), "the action's input has no such field"
        for run in _runs_of(request, config):
            if run.fault.kind in ON_READS and not _has_proxied_reads(config, request.action):
                yield (*at, "faults"), f"{run.fault.kind} needs an action that has reads {_PROXIED}"
            if run.name in names:
                yield at, f"two scenarios are named {run.name!r}; give one another `name`"
            names.add(run.name)


def upstream_of(connection: Connection) -> str | None:
    """The address that a proxy can stand in front of."""
    return connection.mcp.url if connection.mcp else connection.base_url


def _writes_on(config: Config, name: str) -> list[Connection]:
    """The action's connection, or those whose server may offer it as a tool."""
    if name in config.actions:
        return [config.connections[config.actions[name].connection]]
    return [config.connections[one] for one in may_expose(config, name)]


def _has_proxied_reads(config: Config, name: str) -> bool:
    if (action := config.actions.get(name)) is None:
        return False
    return any(upstream_of(config.connections[read.connection or action.connection]) for read in action.reads)


def _runs_of(request: Request, config: Config) -> list[Run]:
    has_reads = _has_proxied_reads(config, request.action)
    every = [ProxyFault(kind=kind) for kind in get_args(Kind) if has_reads or kind not in ON_READS]
    return [Run(request, fault) for fault in request.faults or every]


def chosen(script: Script, config: Config, only: Sequence[str]) -> list[Run]:
    """The runs that `only` names, or all. A name is a request's, a fault's, or both with a slash between."""
    runs = [run for request in script.scenarios for run in _runs_of(request, config)]
    names = {name.strip() for entry in only for name in entry.split(",")}
    known = {run.name: {run.name, *run.name.split("/")} for run in runs}
    if unknown := sorted(names.difference(*known.values())):
        raise ValueError(f"there is no scenario {unknown[0]!r}; choose from {', '.join(known)}")
    return [run for run in runs if not names or names & known[run.name]]


def made_unique(request: Request) -> Request:
    """With a fresh word for `{unique}`, since the provider still holds what earlier scenarios wrote."""
    word = secrets.token_hex(3)

    def fill(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: fill(item) for key, item in value.items()}
        if isinstance(value, list):
            return [fill(item) for item in value]
        return value.replace(UNIQUE, word) if isinstance(value, str) else value

    then = [turn.model_copy(update={"say": fill(turn.say)}) for turn in request.then]
    return request.model_copy(update={"say": fill(request.say), "input": fill(request.input), "then": then})
