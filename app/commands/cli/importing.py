"""The subcommand that drafts actions from an OpenAPI spec."""

import re
from pathlib import Path
from typing import Annotated

import typer


def import_spec(
    spec: Annotated[str, typer.Argument(help="A file or an http(s) address: OpenAPI 3.0 or 3.1, or Swagger 2.0.")],
    more: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="More ids for --operation.")] = None,
    operation: Annotated[
        list[str] | None,
        typer.Option("--operation", metavar="ID", help='Draft only this write: its operationId, or "POST /path".'),
    ] = None,
    connection: Annotated[
        str | None, typer.Option("--connection", help="The connection's name. By default from the spec's title.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", help="A new file for the draft, in place of standard output.")
    ] = None,
) -> None:
    """Draft a config from an OpenAPI spec, for a person to review."""
    from app.commands.importing import source
    from app.commands.importing.config import draft_config

    if more and not operation:
        raise typer.BadParameter("give one spec, and operations after --operation")
    if connection is not None and not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,63}", connection):
        raise typer.BadParameter("expected a letter, then letters, digits, _ or -", param_hint="--connection")
    try:
        wanted = [*(operation or []), *(more or [])]
        imported = draft_config(source.read(spec), wanted, connection, spec if source.is_address(spec) else None)
        if output:
            # Never over a file that is there, which may hold somebody's review.
            with output.open("x", encoding="utf-8") as file:
                file.write(imported.text)
    except (source.SpecError, OSError) as error:
        typer.echo(f"{output}: {error.strerror}" if isinstance(error, OSError) else f"{spec}: {error}", err=True)
        raise typer.Exit(1) from None
    if not output:
        typer.echo(imported.text.encode(), nl=False)
    typer.echo("\n".join(imported.report), err=True)
