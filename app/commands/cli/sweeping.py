"""The subcommand that finds writes which went round the gateway."""

import json
import time
from contextlib import suppress
from dataclasses import asdict
from typing import Annotated

import typer

from app.commands.cli.options import BehindPooler, ConfigFile, DatabaseUrl, DataDir, plain_failures

FOUND_STRAYS = 3
"""The exit status. 1 is a failure, and 2 a wrong flag."""


def _moment(since: str) -> float:
    from app.actions.fields import parse_duration
    from app.actions.instants import parse_instant

    with suppress(ValueError):
        return time.time() - parse_duration(since)
    try:
        moment = parse_instant(f"{since}T00:00:00Z" if len(since) == len("2027-03-02") else since).timestamp()
    except ValueError:
        cause = "expected a duration such as 1d, a date such as 2027-03-02, or a time such as 2027-03-02T15:00:00Z"
        raise typer.BadParameter(cause, param_hint="--since") from None
    if moment > time.time():
        raise typer.BadParameter("this is in the future", param_hint="--since")
    return moment


def sweep(
    action: Annotated[str, typer.Argument(help="An action that has a `sweep`.")],
    config: ConfigFile,
    since: Annotated[str, typer.Option(help="How far back to look: a duration, a date (in UTC) or a time.")] = "1d",
    tenant: Annotated[str | None, typer.Option(help="Whose credentials and vars to use.")] = None,
    account: Annotated[str | None, typer.Option(help="One of that tenant's accounts.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    database_url: DatabaseUrl = None,
    data_dir: DataDir = None,
    behind_pooler: BehindPooler = False,
) -> None:
    """List the provider's recent records that no effect owns. The exit status is 3 if there are any."""
    from app.base.clock import iso
    from app.commands import sweep as command
    from app.config.load import load

    moment = int(_moment(since.strip()))
    with plain_failures():
        loaded = load(config)
    if action not in (able := [name for name, one in loaded.config.actions.items() if one.sweep]):
        cause = "this action has no `sweep`" if action in loaded.config.actions else "the config has no such action"
        raise typer.BadParameter(f"{cause}; those with a sweep are: {', '.join(able) or 'none'}", param_hint="ACTION")
    with plain_failures():
        swept = command.sweep(
            loaded, action, moment, (tenant, account), database_url, data_dir, behind_pooler=behind_pooler
        )
    if as_json:
        strays = [asdict(one.record) | {"note": one.note} for one in swept.strays]
        typer.echo(json.dumps({"since": iso(moment)} | asdict(swept) | {"strays": strays}, indent=1))
    else:
        typer.echo("\n".join([*command.lines_of(swept), command.verdict_of(swept, iso(moment))]))
    raise typer.Exit(1 if swept.obstacle else FOUND_STRAYS if swept.strays else 0)
