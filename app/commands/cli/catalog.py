"""The subcommand that starts or completes a translation."""

from typing import Annotated

import typer

from app.commands.cli.options import ConfigFile, plain_failures


def catalog(
    language: Annotated[str, typer.Argument(help="A language tag, such as it or pt-PT.")], config: ConfigFile
) -> None:
    """Print, as a .po file, the English that this config can say and a language does not yet have."""
    from app.base.catalogs import language_tag
    from app.config.load import load
    from app.language.catalog_source import untranslated

    try:
        tag = language_tag(language)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None
    with plain_failures():
        loaded = load(config)
    text, notes = untranslated(tag, loaded)
    typer.echo(text.encode(), nl=False)
    for note in notes:
        typer.echo(f"warning: {note}", err=True)
