"""Loads a config file, and reports every fault in it with file, line and cause."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from app.actions import advice, library, lint
from app.actions.model import Action
from app.base.catalogs import CatalogError, Messages, read_catalogs
from app.base.yaml_source import MAX_CONFIG_BYTES, SourceError, parse
from app.config import kinds
from app.config.environment import Expansion
from app.config.messages import Fault, explain, located, scrubbed
from app.config.model import Config


class ConfigError(Exception):
    """One line per fault: `file:line: place: cause`."""


@dataclass(frozen=True)
class Loaded:
    config: Config
    definitions: dict[str, dict[str, Any]]
    """Each action as it is stored with its effects: `use:` filled in, and `${NAME}` left for the environment."""
    secrets: frozenset[str]
    environ: Mapping[str, str]
    warnings: list[str]
    """What loads, but was unsafe or is probably a slip. Each is a line like an error's."""
    suggestions: list[str]
    """What is sound, and could be safer."""
    catalogs: Mapping[str, Messages]


def read_file(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_CONFIG_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from None


def load(path: Path, environ: Mapping[str, str] = os.environ) -> Loaded:
    return loads(read_file(path), str(path), environ)


def loads(data: bytes, name: str, environ: Mapping[str, str]) -> Loaded:
    try:
        source = parse(data)
    except SourceError as error:
        raise ConfigError(f"{name}:{error.line}: {scrubbed(error.cause)}") from None
    if not isinstance(source.value, dict):
        raise ConfigError(f"{name}:1: expected a mapping with `keys`, `connections` and `actions`")
    whole, faults = _with_builtins(source.value)
    expansion = Expansion(environ)
    expanded = expansion.expand(whole)
    faults += expansion.faults

    def lines(found: Iterable[Fault]) -> list[str]:
        return located(found, name, source, expanded, expansion.secrets)

    try:
        config = Config.model_validate(expanded)
    except ValidationError as error:
        # A value that could not be filled in would be reported a second time, as empty or incomplete.
        explained = [at[:-1] if at[-1] == "use" else at for at, _ in faults]
        found = map(explain, error.errors())
        faults += [fault for fault in found if not any(fault[0][: len(at)] == at for at in explained)]
    else:
        faults = faults or list(_cross_check(config))
        try:
            catalogs = read_catalogs(Path(name).parent / config.catalogs) if config.catalogs else {}
        except CatalogError as error:
            faults.append((("catalogs",), str(error)))
        if not faults:
            warnings = lines([*expansion.warnings, *_open_to_all(config), *_of_actions(config, advice.warnings)])
            suggestions = lines(_of_actions(config, advice.suggestions))
            secrets = frozenset(expansion.secrets)
            return Loaded(config, whole.get("actions", {}), secrets, environ, warnings, suggestions, catalogs)
    raise ConfigError("\n".join(lines(faults)))


def _of_actions(config: Config, check: Callable[[Action], Iterable[Fault]]) -> Iterator[Fault]:
    for name, action in config.actions.items():
        yield from ((("actions", name, *at), cause) for at, cause in check(action))


def _open_to_all(config: Config) -> Iterator[Fault]:
    """A connection is open to every tenant by default, so one shop's refund could land in another's system."""
    has_admin = any(key.role == "admin" for key in config.keys)
    for name, connection in config.connections.items():
        actions = [action for action, one in config.actions.items() if name in one.connections]
        tenants = sorted({key.tenant for key in config.keys if key.tenant and any(map(key.may_use, actions))})
        if actions and connection.tenants is None and not connection.per_tenant and (has_admin or len(tenants) > 1):
            who = "every tenant that an admin adds" if has_admin else f"the tenants {', '.join(tenants[:5])}"
            advice = "list who may use it in `tenants`, or give each its own with `per_tenant: true`"
            yield ("connections", name), f"{who} will share this connection and its credentials; {advice}"


def _with_builtins(value: dict[str, Any]) -> tuple[dict[str, Any], list[Fault]]:
    whole = {key: item for key, item in value.items() if item is not None}
    faults: list[Fault] = []
    for section, folder in (("connections", library.CONNECTIONS), ("actions", library.ACTIONS)):
        if isinstance(whole.get(section), dict):
            whole[section] = dict(whole[section])
            for name, entry in whole[section].items():
                try:
                    whole[section][name] = library.resolve(folder, entry)
                except LookupError as error:
                    faults.append(((section, name, "use"), str(error)))
    return whole, faults


def _cross_check(config: Config) -> Iterator[Fault]:
    names = Counter((key.tenant, key.name) for key in config.keys)
    tokens = Counter(digest for key in config.keys for digest in key.digests)
    for index, key in enumerate(config.keys):
        if names[key.tenant, key.name] > 1:
            yield ("keys", index, "name"), f"the tenant has two keys named {key.name!r}"
        if any(tokens[digest] > 1 for digest in key.digests):
            yield ("keys", index), "another key has the same token"
        for unknown in {one for one in key.actions or () if not kinds.may_expose(config, one)} - {*config.actions}:
            yield ("keys", index, "actions"), f"there is no action {unknown!r}"
    endpoints = Counter(endpoint.name for endpoint in config.events)
    for index, endpoint in enumerate(config.events):
        if endpoints[endpoint.name] > 1:
            yield ("events", index, "name"), f"two endpoints are named {endpoint.name!r}"
        if all(key.tenant != endpoint.tenant and key.role != "admin" for key in config.keys):
            yield ("events", index, "tenant"), f"no key has the tenant {endpoint.tenant!r}"
    for name, connection in config.connections.items():
        if connection.auth and connection.auth.oauth and not config.encryption_key:
            yield ("connections", name, "auth"), "OAuth needs a top-level `encryption_key`; `keys secret` makes one"
        if connection.per_tenant and not config.encryption_key:
            cause = "tenants' credentials need a top-level `encryption_key`; `keys secret` makes one"
            yield ("connections", name, "per_tenant"), cause
        for field in ("probe", "expired_when"):
            found = lint.connection_faults(getattr(connection, field), field)
            yield from ((("connections", name, *at), cause) for at, cause in found)
        hook = connection.webhook
        if hook and hook.secret and hook.scheme in ("twilio", "hubspot") and not config.public_url:
            yield (
                ("connections", name, "webhook"),
                "this scheme signs the address, so it needs a top-level `public_url`",
            )
    for name, action in config.actions.items():
        named = {(): action.connection} | {at: fetch.connection for at, fetch in action.all_fetches.items()}
        for at, connection_name in named.items():
            if connection_name and connection_name not in config.connections:
                cause = (
                    f"there is no connection {connection_name!r}; there is: {', '.join(config.connections) or 'none'}"
                )
                yield ("actions", name, *at, "connection"), cause
        for variable in (variable for variable, value in action.vars.items() if value is None):
            yield ("actions", name, "vars", variable), "this action needs a value here"
    yield from kinds.misfits(config)
    yield from _of_actions(config, lint.faults)
