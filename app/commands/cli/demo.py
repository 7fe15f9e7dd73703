"""The subcommand that shows the gateway at work."""

from typing import Annotated

import typer

from app.commands.cli.options import DatabaseUrl, DataDir, plain_failures

INTERRUPTED = 130

Exit = Annotated[bool, typer.Option("--exit", envvar="READBACK_EXIT", help="Stop after the stories.")]
DemoPort = Annotated[
    int | None,
    typer.Option(
        "--port",
        envvar="READBACK_PORT",
        min=0,
        max=65535,
        help="0 takes a free port. By default 8080, or a free port if that is busy.",
    ),
]


def demo(
    exit_after: Exit = False, port: DemoPort = None, database_url: DatabaseUrl = None, data_dir: DataDir = None
) -> None:
    """Play stories against a faulty practice provider, then keep serving.

    Without --database-url or --data-dir, Postgres runs in a scratch directory that is removed afterwards.
    """
    from app.commands.sandbox.client import SandboxError
    from app.commands.sandbox.demo import Demo
    from app.commands.serve import Interrupted

    try:
        with plain_failures():
            Demo(keep_serving=not exit_after).run(port, database_url, data_dir)
    except SandboxError as error:
        typer.echo(str(error), err=True)
        raise typer.Exit(1) from None
    except Interrupted:
        raise typer.Exit(INTERRUPTED) from None
