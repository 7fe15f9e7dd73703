"""One harmless read on each connection, to learn before the first write whether it could be read back."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from app.actions.expressions import ExpressionError, Scope
from app.actions.requests import Fetch, Request
from app.base.secrets import Secrets
from app.config.model import Config
from app.transports.errors import NotReady
from app.transports.kinds import prepare
from app.transports.mcp.link import ToolLink
from app.transports.probing import Health
from app.transports.protocol import Transport, identity


@dataclass
class Probe:
    fetch: Fetch | None
    vars: dict[str, Any]
    actions: list[str] = field(default_factory=list)
    """Those that read back through the connection, and that this probe answers for."""


@dataclass(frozen=True)
class Result:
    health: Health
    cause: str
    actions: tuple[str, ...] = ()

    @property
    def is_failure(self) -> bool:
        return self.health not in (Health.OK, Health.NOT_CHECKED)


def _identity(fetch: Fetch | None, variables: dict[str, Any]) -> Any:
    """Actions whose probes ask the same thing, and judge the answer alike, share one read."""
    if fetch is None:
        return None
    with suppress(ExpressionError):
        request = prepare(fetch, Scope(vars=variables))
        conditions = (fetch.throttled_when, fetch.missing_when, fetch.unavailable_when)
        sources = (condition and condition.source for condition in conditions)
        return identity(request), *sources
    return id(fetch)


def probes_of(config: Config, connection: str) -> list[Probe]:
    """An action's own probe answers for it, and the connection's for the other actions."""
    common = config.connections[connection].probe
    probes: dict[Any, Probe] = {}
    for name, action in config.actions.items():
        places = {at for at, fetch in action.fetches.items() if (fetch.connection or action.connection) == connection}
        if places:
            fetch = action.probe if ("probe",) in places else common
            probe = probes.setdefault(_identity(fetch, action.vars), Probe(fetch, action.vars))
            probe.actions += [name] if places - {("probe",)} else []
    return list(probes.values()) or [Probe(common, {})]


async def _missing_tools(config: Config, link: ToolLink) -> list[Result]:
    listed, results = await link.tools(), []
    for name, action in config.actions.items():
        calls: list[tuple[Request | None, str]] = [(action.write, action.connection)]
        calls += [(one, one.connection or action.connection) for one in action.all_fetches.values()]
        named = {call.tool for call, place in calls if call and call.tool and place == link.name}
        results += [
            Result(Health.FAILED, f"the server has no tool {one!r}", (name,)) for one in sorted(named - {*listed})
        ]
    return results


async def probe_connection(config: Config, transport: Transport, secrets: Secrets) -> list[Result]:
    results = []
    for probe in probes_of(config, transport.name):
        try:
            health, cause = await transport.probe(probe.fetch, Scope(vars=probe.vars), secrets)
        except ExpressionError as error:
            health, cause = Health.FAILED, f"the probe cannot be worked out: {error}"
        # The provider's text goes to a terminal, and must stay on its line.
        printable = "".join(character if character.isprintable() else " " for character in secrets.text(cause))
        results.append(Result(health, printable, tuple(probe.actions)))
    if isinstance(transport, ToolLink):
        with suppress(NotReady):
            results += await _missing_tools(config, transport)
    return results
