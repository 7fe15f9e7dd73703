"""The subcommand that measures the message check."""

from pathlib import Path
from typing import Annotated

import typer

from app.commands.cli.options import plain_failures


def score_check(
    file: Annotated[
        Path, typer.Argument(help="Labelled drafts, one JSON object a line, or `development` or `unseen`.")
    ],
    config: Annotated[Path | None, typer.Option("--config", help="A config file, whose judge then reads too.")] = None,
    show: Annotated[bool, typer.Option("--show", help="Print each draft that is judged wrongly.")] = False,
    parallel: Annotated[int, typer.Option("--parallel", min=1, max=64, help="Calls to the judge at once.")] = 4,
) -> None:
    """Count the message check's errors on labelled drafts. It needs no database and no running gateway."""
    import asyncio

    from app.commands.score_check import drafts, scores
    from app.config.load import load

    with plain_failures():
        judge = load(config).config.judge if config else None
    try:
        labelled = drafts.load(file)
    except drafts.DraftsError as error:
        typer.echo(str(error), err=True)
        raise typer.Exit(1) from None
    if config and not judge:
        typer.echo(f"{config} has no `judge`, so this is the grammar alone.", err=True)
    scored, failures = asyncio.run(scores.score(labelled, judge, parallel))
    for line in (*(scores.errors(scored) if show else ()), *scores.table(scored)):
        typer.echo(line)
    if failures:
        typer.echo(f"{failures} calls to the judge failed. The grammar alone read those drafts.", err=True)
        raise typer.Exit(1)
