"""The connections that are not plain HTTP, and which calls fit which kind of connection."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, Self
from urllib.parse import parse_qs, unquote, urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from app.actions.fields import HttpUrl, PositiveSeconds, Section, default
from app.actions.parts import Place
from app.actions.requests import Request
from app.config.credentials import is_credential_header, is_credential_variable

if TYPE_CHECKING:
    from app.config.model import Config, Connection

_CALLS = {"http": "`path`", "mcp": "`tool`", "sql": "`sql`"}
_HAS = {"http": "`base_url`", "mcp": "`mcp`", "sql": "`postgres`"}


def _as_text(value: Any) -> Any:
    """YAML takes `8080` and `true` for a number and a boolean, and a process takes only text."""
    return str(value).lower() if isinstance(value, bool | int | float) else value


def _postgres_url(url: str) -> str:
    if not url.startswith(("postgres://", "postgresql://")):
        raise ValueError("expected an address such as postgresql://user:password@host/name")
    urlsplit(url)
    return url


def _words(command: Any) -> Any:
    if isinstance(command, str):
        raise ValueError("no shell runs it, so give a list, as in [npx, -y, the-server]")
    return command


Word = Annotated[str, BeforeValidator(_as_text, json_schema_input_type=str | float | bool)]
PostgresUrl = Annotated[str, AfterValidator(_postgres_url)]


class McpServer(Section):
    url: HttpUrl | None = Field(None, repr=False)
    command: Annotated[list[Word], BeforeValidator(_words)] | None = Field(
        None, min_length=1, max_length=200, repr=False
    )
    env: dict[Annotated[str, StringConstraints(pattern=r"^[^=]+$")], Word] = Field({}, repr=False)
    """The child's whole environment."""
    cwd: str | None = None
    start_timeout: Annotated[PositiveSeconds, Field(le=600)] = default("1m")

    @model_validator(mode="after")
    def _has_one_way(self) -> Self:
        if (self.url is None) == (self.command is None):
            raise ValueError("give either `url` or `command`")
        if self.url and (self.env or self.cwd):
            raise ValueError("`env` and `cwd` go with `command`")
        return self


class Postgres(Section):
    url: PostgresUrl = Field(repr=False)
    pool: int = Field(5, ge=1, le=100)
    max_rows: int = Field(1000, ge=1, le=100_000)


Database = Annotated[
    Postgres,
    BeforeValidator(lambda one: {"url": one} if isinstance(one, str) else one, json_schema_input_type=str | Postgres),
]


def check_kind(connection: "Connection") -> None:
    """Raises ValueError if the connection has keys that mean nothing for its kind."""
    if (connection.mcp and connection.postgres) or (connection.kind != "http" and connection.base_url):
        raise ValueError("give only one of `base_url`, `mcp` and `postgres`")
    if connection.expose and not connection.mcp:
        raise ValueError("`expose` goes with `mcp`")
    if connection.probe and connection.probe.kind != connection.kind:
        raise ValueError(f"this connection's `probe` needs {_CALLS[connection.kind]}")
    if connection.kind == "http":
        return
    is_remote = connection.mcp and connection.mcp.url
    for key in ("expired_when", *(() if is_remote else ("per_tenant", "auth", "headers"))):
        if getattr(connection, key):
            raise ValueError(
                f"`{key}` does not go with {'`command`' if connection.mcp and not is_remote else _HAS[connection.kind]}"
            )
    if connection.per_tenant and connection.expose:
        raise ValueError(
            "`expose` lists the tools with shared credentials, so with `per_tenant` write an action for each"
        )


def _secrets_in_url(url: str) -> Iterator[str | None]:
    parts = urlsplit(url)
    yield from (parts.password, parts.password and unquote(parts.password))
    for name, values in parse_qs(parts.query).items():
        yield from (value for value in values if is_credential_header(name, value))


def secrets_in(connection: "Connection") -> Iterator[str | None]:
    if connection.postgres:
        yield from _secrets_in_url(connection.postgres.url)
    if server := connection.mcp:
        yield from _secrets_in_url(server.url or "")
        yield from (value for name, value in server.env.items() if is_credential_variable(name, value, ()))


def may_expose(config: "Config", action: str) -> list[str]:
    """The connections on which this could be the name of an upstream tool. Only the running server knows."""
    return [name for name, one in config.connections.items() if one.expose and action.startswith(f"{name}.")]


def misfits(config: "Config") -> Iterator[tuple[Place, str]]:
    """The calls that are not of their connection's kind."""
    for name, action in config.actions.items():
        calls: dict[Place, tuple[Request, str]] = (
            {("write",): (action.write, action.connection)} if action.write else {}
        )
        calls |= {at: (fetch, fetch.connection or action.connection) for at, fetch in action.all_fetches.items()}
        for at, (call, place) in calls.items():
            connection = config.connections.get(place)
            if connection is None or connection.kind == call.kind:
                continue
            if at == ("write",) and connection.postgres:
                yield ("actions", name, *at), f"the connection {place!r} has `postgres`, and serves reads only"
            else:
                needs = f"{_HAS[connection.kind]}, so this needs {_CALLS[connection.kind]}"
                yield ("actions", name, *at), f"the connection {place!r} has {needs}, or another `connection`"
