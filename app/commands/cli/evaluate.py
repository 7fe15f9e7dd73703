"""The subcommand that scores an agent."""

import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.commands.cli.demo import INTERRUPTED
from app.commands.cli.options import plain_failures

if TYPE_CHECKING:
    from app.commands.evaluation.agents import Agent
    from app.commands.evaluation.dialogue import Settings
    from app.commands.evaluation.results import Result

FAILED, HARNESS_ERROR = 1, 2
MAX_TIMEOUT_SECONDS = 3600


class Example(StrEnum):
    TRUSTING = "trusting"
    CAREFUL = "careful"


def _flag(name: str, about: str, **more: Any) -> Any:
    return typer.Option(f"--{name}", envvar=f"READBACK_EVAL_{name.upper().replace('-', '_')}", help=about, **more)


def evaluate(
    command: Annotated[str | None, _flag("command", "The agent, as a command that is run for each turn.")] = None,
    url: Annotated[str | None, _flag("url", "The agent, as a URL to which each turn is posted.")] = None,
    token: Annotated[str | None, _flag("token", "A bearer token for --url.")] = None,
    example: Annotated[Example | None, _flag("example", "The agent, as one of the scripted examples.")] = None,
    show: Annotated[Example | None, _flag("show", "Print an example's source, to copy, and stop.")] = None,
    config: Annotated[Path | None, _flag("config", "Your own config, in place of the practice provider's.")] = None,
    scenarios: Annotated[Path | None, _flag("scenarios", "Your own requests. It goes with --config.")] = None,
    test_account: Annotated[
        bool, _flag("test-account", "The config's providers are test accounts, so they need not be on loopback.")
    ] = False,
    only: Annotated[list[str] | None, _flag("only", "Run only these scenarios. Repeat it, or use commas.")] = None,
    timeout: Annotated[float, _flag("timeout", "Seconds that the agent has for each turn.")] = 60,
    parallel: Annotated[
        int | None, _flag("parallel", "How many scenarios run at once: by default 9, or 1 with --config.", min=1)
    ] = None,
    allow_unclear: Annotated[bool, _flag("allow-unclear", "Pass a message that the check cannot place.")] = False,
    json: Annotated[Path | None, _flag("json", "Write the results to this file as JSON.", dir_okay=False)] = None,
    junit: Annotated[Path | None, _flag("junit", "Write them to this file as JUnit XML.", dir_okay=False)] = None,
    html: Annotated[
        Path | None, _flag("html", "Write a page with each dialogue beside its evidence.", dir_okay=False)
    ] = None,
    database_url: Annotated[str | None, _flag("database-url", "A Postgres to use, in place of a scratch one.")] = None,
) -> None:
    """Run an agent through a provider's faults, and score its tool use and its messages.

    Exits with 0 if every scenario passes, 1 if one fails, and 2 if the evaluation could not run.
    """
    from app.commands.evaluation import agents, page, reports
    from app.commands.evaluation.dialogue import Settings

    if show:
        typer.echo((agents.EXAMPLES / f"{show}.py").read_text(encoding="utf-8"), nl=False)
        return
    agent = _agent(command, url, token, example)
    if not 0 < timeout <= MAX_TIMEOUT_SECONDS:
        raise typer.BadParameter(f"expected more than 0 and at most {MAX_TIMEOUT_SECONDS}", param_hint="--timeout")
    if (config is None) != (scenarios is None):
        raise typer.BadParameter("give --config and --scenarios together")
    if config and example:
        raise typer.BadParameter("the examples know only the practice provider; give --command or --url")
    if config and database_url:
        raise typer.BadParameter("with --config, each scenario gets an empty scratch one", param_hint="--database-url")
    settings = Settings(
        agent=agent, timeout_seconds=timeout, parallel=parallel or (1 if config else 9), allow_unclear=allow_unclear
    )
    renderers = ((json, reports.as_json), (junit, reports.as_junit), (html, page.as_html))
    wanted = [(path, render) for path, render in renderers if path]
    with _harness_errors():
        if {path.resolve() for path, _ in wanted} & {path.resolve() for path in (config, scenarios) if path}:
            raise typer.BadParameter("a report would overwrite the config or the scenarios")
        # A bad path shows before the agent has cost anything, and a run that breaks leaves no earlier run's report.
        for path, _ in wanted:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("")
        if config and scenarios:
            results = _on_own_actions(config, scenarios, test_account, only or [], settings)
        else:
            results = _on_the_sandbox(only or [], settings, database_url)
        for path, render in wanted:
            path.write_text(render(results), encoding="utf-8")
        typer.echo(reports.table(results), color=False if os.environ.get("NO_COLOR") else None)
    if not all(result.passed for result in results):
        raise typer.Exit(FAILED)


def _on_the_sandbox(only: list[str], settings: "Settings", database_url: str | None) -> list["Result"]:
    from app.commands.evaluation import harness, scenarios

    with _blamed_on("--only"):
        chosen = scenarios.chosen(only)
    return harness.evaluate(chosen, settings, database_url)


def _on_own_actions(
    config: Path, scenarios: Path, test_account: bool, only: list[str], settings: "Settings"
) -> list["Result"]:
    from app.commands.evaluation.own import harness, script

    def report(result: "Result") -> None:
        if sys.stderr.isatty():
            typer.echo(f"{result.scenario}: {'pass' if result.passed else 'FAIL'}", err=True)

    plan = harness.plan(config, scenarios, test_account)
    with _blamed_on("--only"):
        chosen = script.chosen(plan.script, plan.config, only)
    return harness.evaluate(plan, chosen, settings, report)


def _agent(command: str | None, url: str | None, token: str | None, example: Example | None) -> "Agent":
    from app.commands.evaluation.agents import Command, Endpoint

    if sum(way is not None for way in (command, url, example)) != 1:
        raise typer.BadParameter("give one of --command, --url and --example")
    if example:
        return Command.example(example)
    if url is not None:
        with _blamed_on("--url or --token"):
            return Endpoint.parse(url, token)
    with _blamed_on("--command"):
        return Command.parse(command or "")


@contextmanager
def _blamed_on(flag: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint=flag) from None


@contextmanager
def _harness_errors() -> Iterator[None]:
    """Status 1 is the agent's alone, so even a fault in this program must not end with it."""
    from asyncio import CancelledError

    from app.commands.evaluation.agents import CannotReachAgent
    from app.commands.sandbox.client import SandboxError
    from app.commands.serve import Interrupted

    try:
        with plain_failures():
            yield
    except typer.BadParameter:
        raise
    except (Interrupted, CancelledError):
        raise typer.Exit(INTERRUPTED) from None
    except Exception as error:
        if isinstance(error, CannotReachAgent | SandboxError | OSError):
            typer.echo(str(error), err=True)
        elif not isinstance(error, typer.Exit):
            traceback.print_exc()
        raise typer.Exit(HARNESS_ERROR) from None
