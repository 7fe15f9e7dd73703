"""The subcommands that make keys and secrets."""

import base64
import hashlib
import json
import secrets
from enum import StrEnum
from typing import Annotated

import typer

app = typer.Typer(no_args_is_help=True, help="Make keys and secrets.", rich_markup_mode=None)


class Role(StrEnum):
    AGENT = "agent"
    OPERATOR = "operator"
    ADMIN = "admin"


@app.command()
def new(
    name: Annotated[str, typer.Option(envvar="READBACK_KEY_NAME")] = "agent",
    tenant: Annotated[str, typer.Option(envvar="READBACK_KEY_TENANT")] = "default",
    role: Annotated[Role, typer.Option(envvar="READBACK_KEY_ROLE")] = Role.AGENT,
) -> None:
    """Print a new token, and the config entry that holds only its digest."""
    from pydantic import ValidationError

    from app.config.model import Key
    from app.registry.keys import new_token

    token, tenant = new_token(), "" if role is Role.ADMIN else tenant
    digest = hashlib.sha256(token.encode()).hexdigest()
    try:
        Key.model_validate({"name": name, "tenant": tenant, "role": role.value, "token_sha256": digest})
    except ValidationError:
        raise typer.BadParameter(
            "a name has up to 100 characters, and a tenant up to 64 of A-Z a-z 0-9 _ . @ -"
        ) from None
    typer.echo(f"# The token, which is shown only this once: {token}")
    typer.echo("keys:")
    quoted = json.dumps(name, ensure_ascii=False)
    of_tenant = f'tenant: "{tenant}", ' if tenant else ""
    typer.echo(f'  - {{name: {quoted}, {of_tenant}role: {role}, token_sha256: "{digest}"}}')


@app.command()
def secret() -> None:
    """Print a secret, for an event endpoint, `encryption_key` or `receipts.key`."""
    typer.echo(f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}")
