"""The `readback-gateway` command. Each subcommand imports what it needs, so that `--help` stays quick."""

from importlib.metadata import version
from typing import Annotated

import typer

from app.commands.cli import (
    catalog,
    config,
    demo,
    evaluate,
    importing,
    keys,
    records,
    running,
    score_check,
    sweeping,
    tenants,
    trying,
)

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(running.serve)
app.command()(demo.demo)
app.command()(config.check)
app.command("try")(trying.try_action)
app.command()(sweeping.sweep)
app.command()(config.actions)
app.command()(config.schema)
app.command()(catalog.catalog)
app.add_typer(keys.app, name="keys")
app.add_typer(tenants.app, name="tenants")
app.add_typer(records.receipt, name="receipt")
app.command()(records.erase)
app.command()(running.migrate)
app.command()(running.worker)
app.command("score-check")(score_check.score_check)
app.command("eval")(evaluate.evaluate)
app.command("import")(importing.import_spec)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(version("readback-gateway"))
        raise typer.Exit


@app.callback()
def _root(
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Sends an agent's write at most once, reads it back, and says what the agent may truthfully claim."""


def main() -> None:
    app(prog_name="readback-gateway")
