"""The subcommands for the admin routes. Each prints JSON, one value on a line."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from app.commands.cli.remote import DEFAULT_URL, AdminToken, Remote, Url, fail, path_of, read_body, show

app = typer.Typer(no_args_is_help=True, help="Manage the tenants of a running gateway.", rich_markup_mode=None)

Body = Annotated[Path, typer.Argument(help="The request's body in YAML or JSON, or - for the standard input.")]
Account = Annotated[str | None, typer.Option(help="One end user's credentials, and not the tenant's.")]
Expiry = Annotated[str | None, typer.Option(help="Such as 2030-01-31 or 2030-01-31T12:00:00Z.")]


class Role(StrEnum):
    AGENT = "agent"
    OPERATOR = "operator"


class Reads(StrEnum):
    ALL = "all"
    OWN = "own"


def _connection(tenant: str, connection: str, account: str | None) -> str:
    return path_of("tenants", tenant, "connections", connection, *(() if account is None else ("accounts", account)))


@app.command("list")
def list_tenants(token: AdminToken, url: Url = DEFAULT_URL) -> None:
    """List the tenants."""
    Remote(url, token).print_all(path_of("tenants"), limit=200)


@app.command("set")
def set_tenant(
    tenant: str,
    token: AdminToken,
    file: Annotated[Path | None, typer.Argument(help="`vars: {ACTION: {...}}` in YAML or JSON, or -.")] = None,
    url: Url = DEFAULT_URL,
) -> None:
    """Make a tenant, or replace its vars."""
    Remote(url, token).print("PUT", path_of("tenants", tenant), read_body(file) if file else {})


@app.command("show")
def show_tenant(tenant: str, token: AdminToken, url: Url = DEFAULT_URL) -> None:
    """Show a tenant, then its keys, connections and endpoints."""
    remote = Remote(url, token)
    parts = {
        name: remote.call("GET", path_of("tenants", tenant, name))["data"]
        for name in ("keys", "connections", "endpoints")
    }
    show(remote.call("GET", path_of("tenants", tenant)) | parts)


@app.command()
def delete(
    tenant: str,
    token: AdminToken,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Give up its unsettled effects and open cases.")] = False,
    url: Url = DEFAULT_URL,
) -> None:
    """Delete a tenant and all of its data."""
    if not yes:
        typer.confirm(f"Delete {tenant} and all of its effects, for good?", abort=True, err=True)
    Remote(url, token).print("DELETE", path_of("tenants", tenant), force=force)


@app.command()
def export(tenant: str, token: AdminToken, url: Url = DEFAULT_URL) -> None:
    """Print all that is stored of a tenant but its credentials."""
    tail = b""
    with Remote(url, token).reply("GET", path_of("tenants", tenant, "export")) as reply:
        for chunk in reply.iter_bytes():
            typer.echo(chunk, nl=False)
            tail = (tail + chunk)[-100:]
    if not tail.endswith(b'\n{"type":"end","data":{}}\n'):
        fail("The export was cut short.")


@app.command()
def add_key(
    tenant: str,
    name: str,
    token: AdminToken,
    role: Annotated[Role, typer.Option(case_sensitive=False)] = Role.AGENT,
    action: Annotated[list[str] | None, typer.Option(help="Limit the key to this action. It may be repeated.")] = None,
    reads: Annotated[Reads, typer.Option(case_sensitive=False)] = Reads.ALL,
    expires_at: Expiry = None,
    url: Url = DEFAULT_URL,
) -> None:
    """Make a key. Its token is shown only this once."""
    body = {"name": name, "role": role, "actions": action or None, "reads": reads, "expires_at": expires_at}
    Remote(url, token).print("POST", path_of("tenants", tenant, "keys"), body)


@app.command()
def rotate_key(
    tenant: str,
    name: str,
    token: AdminToken,
    overlap: Annotated[str, typer.Option(help="For how long the former token goes on working.")] = "1d",
    expires_at: Expiry = None,
    url: Url = DEFAULT_URL,
) -> None:
    """Give a key a new token."""
    from app.actions.fields import parse_duration

    try:
        body = {"overlap_seconds": round(parse_duration(overlap)), "expires_at": expires_at}
    except ValueError as error:
        fail(f"--overlap: {error}")
    Remote(url, token).print("POST", path_of("tenants", tenant, "keys", name, "rotate"), body)


@app.command()
def remove_key(tenant: str, name: str, token: AdminToken, url: Url = DEFAULT_URL) -> None:
    """Revoke a key."""
    Remote(url, token).print("DELETE", path_of("tenants", tenant, "keys", name))


@app.command()
def connect(
    tenant: str, connection: str, file: Body, token: AdminToken, account: Account = None, url: Url = DEFAULT_URL
) -> None:
    """Set a tenant's or an end user's credentials."""
    Remote(url, token).print("PUT", _connection(tenant, connection, account), read_body(file))


@app.command()
def disconnect(
    tenant: str, connection: str, token: AdminToken, account: Account = None, url: Url = DEFAULT_URL
) -> None:
    """Remove an end user's credentials, or a tenant's along with all of its end users'."""
    Remote(url, token).print("DELETE", _connection(tenant, connection, account))


@app.command()
def set_endpoint(tenant: str, name: str, file: Body, token: AdminToken, url: Url = DEFAULT_URL) -> None:
    """Set a receiver of a tenant's outbound events."""
    Remote(url, token).print("PUT", path_of("tenants", tenant, "endpoints", name), read_body(file))


@app.command()
def remove_endpoint(tenant: str, name: str, token: AdminToken, url: Url = DEFAULT_URL) -> None:
    """Remove a receiver."""
    Remote(url, token).print("DELETE", path_of("tenants", tenant, "endpoints", name))


@app.command()
def changes(token: AdminToken, tenant: Annotated[str | None, typer.Argument()] = None, url: Url = DEFAULT_URL) -> None:
    """List who changed what, newest first."""
    Remote(url, token).print_all(path_of("tenant-changes"), tenant=tenant, limit=200)


@app.command()
def reseal(token: AdminToken, url: Url = DEFAULT_URL) -> None:
    """Encrypt again, with encryption_key, all that is under a spare key."""
    show(counts := Remote(url, token).call("POST", path_of("encryption", "reseal")))
    if counts["unreadable"]:
        fail("Some values are under a key that the config does not have. Add it to spare_encryption_keys.")
