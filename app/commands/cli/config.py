"""The subcommands that examine a config file."""

import json
from pathlib import Path
from typing import Annotated

import typer

from app.commands.cli.options import BehindPooler, ConfigFile, DatabaseUrl, DataDir, plain_failures

Live = Annotated[
    bool,
    typer.Option(
        "--live",
        envvar="READBACK_LIVE",
        help="Also make one harmless read on each connection. OAuth connections need the gateway's database.",
    ),
]


def check(
    config: ConfigFile,
    live: Live = False,
    database_url: DatabaseUrl = None,
    data_dir: DataDir = None,
    behind_pooler: BehindPooler = False,
) -> None:
    """Check a config file, and report each fault with its line."""
    from app.config.load import load
    from app.language import catalog

    with plain_failures():
        loaded = load(config)
    checked = loaded.config
    warnings = [*loaded.warnings, *(f"{config}: {line}" for line in catalog.warnings(loaded.catalogs, checked.actions))]
    typer.echo(
        f"{config}: {len(checked.keys)} keys, {len(checked.connections)} connections, {len(checked.actions)} actions"
    )
    for kind, lines in (("warning", warnings), ("advice", [] if live else loaded.suggestions)):
        for line in lines:
            typer.echo(f"{kind}: {line}", err=True)
    if not live:
        return
    from app.commands.live import check_live, line_for

    with plain_failures():
        found = check_live(loaded, database_url, data_dir, behind_pooler=behind_pooler)
    for name, results in found.items():
        typer.echo(line_for(name, results))
    if any(result.is_failure for results in found.values() for result in results):
        raise typer.Exit(1)


def schema() -> None:
    """Print the JSON Schema of the config file, for editors."""
    from app.config.schema import config_schema

    typer.echo(json.dumps(config_schema(), indent=1))


def actions(
    config: Annotated[
        Path | None, typer.Option("--config", envvar="READBACK_CONFIG", help="The YAML config file.")
    ] = None,
    builtin: Annotated[
        bool, typer.Option("--builtin", envvar="READBACK_BUILTIN", help="List the built-in ones.")
    ] = False,
    show: Annotated[str | None, typer.Option("--show", envvar="READBACK_SHOW", help="Print a built-in's YAML.")] = None,
) -> None:
    """List the actions, and what each proves."""
    from app.actions import library
    from app.actions.model import Action
    from app.config.load import load
    from app.views.offer import proves

    if show:
        try:
            file = library.file_of(library.ACTIONS, show)
        except LookupError as error:
            raise typer.BadParameter(str(error)) from None
        typer.echo(file.read_text(encoding="utf-8"), nl=False)
        return
    if builtin:
        listed = {
            name: Action.model_validate(library.read(library.ACTIONS, name)) for name in library.names(library.ACTIONS)
        }
    elif config:
        with plain_failures():
            listed = load(config).config.actions
    else:
        raise typer.BadParameter("give --config FILE or --builtin")
    for name, action in listed.items():
        typer.echo(f"{name}: {action.description}")
        typer.echo(f"  proves: {'; '.join(proves(action)) or 'nothing, since no read compares a field'}")
        if action.wording.does_not_prove:
            typer.echo(f"  does not prove: {'; '.join(action.wording.does_not_prove)}")
