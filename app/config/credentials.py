"""Tells credentials from other values by their names, and mends the common slips in writing one."""

import re
from collections.abc import Mapping

from app.base.yaml_source import Place

_CREDENTIAL = re.compile(
    r"TOKEN|SECRET|PASSW|CREDENTIAL|(API|ACCESS|PRIVATE|SIGNING|AUTH|ENCRYPTION|LICEN[SC]E)[-_]?KEY", re.IGNORECASE
)
_KEY = re.compile(r"(^|[-_])KEY($|[-_])", re.IGNORECASE)
_KEY_OF_A_THING = re.compile(
    r"(PROJECT|SPACE|BOARD|TEAM|QUEUE|ISSUE|REPO|GROUP|CATEGORY|FIELD|TEMPLATE|PARTITION|IDEMPOTENCY)[-_]?KEY",
    re.IGNORECASE,
)
_CREDENTIAL_HEADER = re.compile(r"auth|cookie|signature|key", re.IGNORECASE)
_IDENTIFIER = re.compile(r"[A-Z][A-Z0-9_]{1,9}|[A-Z_ -]{1,19}|[A-Z]?[a-z_ -]{1,19}")
_GENERATED = re.compile(r"(?=[A-Za-z]*\d)[A-Za-z0-9]{20}")
_CREDENTIAL_FIELDS = frozenset(
    {"token", "bearer", "username", "password", "value", "client_id", "client_secret", "refresh_token", "secret"}
    | {"api_key", "encryption_key", "previous_token", "previous_secret", "key"}
)
_SECTIONS = ("keys", "connections", "events", "judge", "encryption_key", "receipts")
_SHELL_VARIABLE = re.compile(r"(\w+ )?\$([A-Za-z_]\w*)")
_OTHER_VARIABLE = re.compile(r"(\w+ )?(\$[A-Z_][A-Z0-9_]*|\$\(\w+\)|\$env:\w+|%\w+%|\$?\{\{[\w. ]+\}\})")


def is_credential_header(name: str, value: str) -> bool:
    if _KEY_OF_A_THING.search(name) and not _CREDENTIAL.search(name):
        return bool(_GENERATED.search(value))
    return bool(_CREDENTIAL.search(name) or _CREDENTIAL_HEADER.search(name))


def is_credential_variable(name: str, value: str, at: Place) -> bool:
    """`KEY` alone proves little: SHOP_KEY opens a shop, and PROJECT_KEY is the SUPPORT in the reference SUPPORT-17."""
    if name.upper().endswith("URL"):
        return False
    if _CREDENTIAL.search(name):
        return True
    if not _KEY.search(name):
        return False
    field, section = str(at[-1]) if at else "", at[-2] if len(at) > 1 else ""
    if _CREDENTIAL.search(field) or _GENERATED.search(value):
        return True
    if _KEY_OF_A_THING.search(name):
        return False
    if section == "headers" or (field == "key" and section in ("query", "form", "json")):
        return is_credential_header(field, value)
    return not _IDENTIFIER.fullmatch(value)


def holds_credential(at: Place) -> bool:
    """Whether this place in a config is one of the fields for a credential."""
    if len(at) == 4 and (at[0], at[2]) == ("connections", "headers"):
        return is_credential_header(str(at[3]), "")
    if len(at) == 2 and at[0] == "spare_encryption_keys":
        return True
    return bool(at) and at[0] in _SECTIONS and "probe" not in at[2:] and at[-1] in _CREDENTIAL_FIELDS


def with_braces(text: str, environ: Mapping[str, str]) -> tuple[str, str | None]:
    """A credential with `$NAME` taken as `${NAME}`, and a warning. A name is shown only if the environment has it."""
    if (found := _SHELL_VARIABLE.fullmatch(text)) and environ.get(name := found[2]):
        return f"{found[1] or ''}${{{name}}}", f"`${name}` is taken for the variable; write it as `${{{name}}}`"
    if _OTHER_VARIABLE.fullmatch(text):
        return text, "this looks like a variable, but is used as it stands; write a variable as `${NAME}`, and set it"
    return text, None


def without_scheme(at: Place, value: str) -> tuple[str, str | None]:
    """The gateway writes `Bearer` itself, and no provider takes it twice."""
    if at[-1] in ("bearer", "api_key") and (found := re.fullmatch(r"(?i:bearer) +(\S+)", value)):
        return found[1], "give the token alone; the `Bearer` before it is dropped"
    return value, None
