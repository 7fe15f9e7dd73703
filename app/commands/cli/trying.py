"""The subcommand that tries an action without making its write."""

import time
from pathlib import Path
from typing import Annotated, Any

import typer

from app.commands.cli.options import BehindPooler, ConfigFile, DatabaseUrl, DataDir, plain_failures

MAX_VALUE_BYTES = 1024 * 1024
USUAL_AGE_SECONDS = 3600


def _object(flag: str, given: str) -> dict[str, Any]:
    """JSON as it is typed, or `@FILE`."""
    from app.base.values import BadJson, parse_strictly

    try:
        if given.startswith("@"):
            with Path(given[1:]).open("rb") as file:
                data = file.read(MAX_VALUE_BYTES + 1)
        else:
            data = given.encode(errors="surrogateescape")
        if len(data) > MAX_VALUE_BYTES:
            raise BadJson("it is larger than 1 MiB")
        value = parse_strictly(data)
    except (OSError, BadJson) as error:
        raise typer.BadParameter(str(error), param_hint=flag) from None
    if not isinstance(value, dict):
        raise typer.BadParameter('expected a JSON object, as in {"order": "A17"}', param_hint=flag)
    return value


def try_action(
    action: Annotated[str, typer.Argument(help="The action's name in the config.")],
    config: ConfigFile,
    values: Annotated[str, typer.Option("--input", help="The input, as JSON or @FILE.")] = "{}",
    reference: Annotated[str | None, typer.Option(help="A record that exists, for the reads.")] = None,
    effect_id: Annotated[str | None, typer.Option(help="The marker on that record, for the look-up.")] = None,
    sent_at: Annotated[str | None, typer.Option(help="When that record was made. By default an hour ago.")] = None,
    reply: Annotated[str | None, typer.Option(help="The write's reply, with status, headers and body.")] = None,
    customer: Annotated[str, typer.Option(help="The customer, as in a submit.")] = "{}",
    database_url: DatabaseUrl = None,
    data_dir: DataDir = None,
    behind_pooler: BehindPooler = False,
) -> None:
    """Show an action's write without sending it, and run its reads against a record that exists."""
    from app.actions.instants import parse_instant
    from app.actions.model import CUSTOMER_FIELDS
    from app.commands.live import with_links
    from app.commands.rehearsal import Rehearsal, Suppose
    from app.config.load import load

    with plain_failures():
        loaded = load(config)
    if (chosen := loaded.config.actions.get(action)) is None:
        known = ", ".join(loaded.config.actions) or "none"
        raise typer.BadParameter(f"the config has no such action; it has: {known}", param_hint="ACTION")
    given, person = _object("--input", values), _object("--customer", customer)
    if faults := chosen.input.faults(given):
        raise typer.BadParameter("; ".join(f"{one['field']}: {one['message']}" for one in faults), param_hint="--input")
    if not all(key in CUSTOMER_FIELDS and isinstance(value, str) for key, value in person.items()):
        raise typer.BadParameter(f"it can hold text under {', '.join(CUSTOMER_FIELDS)}", param_hint="--customer")
    try:
        sent = parse_instant(sent_at).timestamp() if sent_at else time.time() - USUAL_AGE_SECONDS
    except ValueError:
        raise typer.BadParameter("expected a time such as 2027-03-02T15:00:00Z", param_hint="--sent-at") from None
    answer = None if reply is None else _object("--reply", reply)
    rehearsal = Rehearsal(chosen, Suppose(chosen.input.normal(given), person, sent, reference, effect_id, answer))
    with plain_failures():
        with_links(loaded, rehearsal.run, database_url, data_dir, behind_pooler=behind_pooler)
    typer.echo("\n".join(rehearsal.lines))
    if rehearsal.has_fault:
        raise typer.Exit(1)
