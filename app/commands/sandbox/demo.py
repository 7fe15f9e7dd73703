"""Plays the stories, then keeps the gateway up for the user to try."""

import asyncio
import json
import os
import shlex
import shutil
import socket
from dataclasses import dataclass, field
from pathlib import Path
from urllib.request import getproxies

import typer

from app.commands.sandbox import stage
from app.commands.sandbox.client import SandboxError
from app.commands.sandbox.narration import Line, section, why_waiting
from app.commands.sandbox.stage import LOOPBACK, Stage, Tenant
from app.commands.sandbox.stories import STORIES, Cast, fill_inbox, visit
from app.commands.sandbox.workday import caught, fill_report
from app.commands.serve import Interrupted, ServeError, listen

DEFAULT_PORT = 8080
MAX_WIDTH = 110


def _show(text: str) -> None:
    typer.echo(text, color=False if os.environ.get("NO_COLOR") else None)


def _show_section(title: str, lines: list[Line], label_width: int = 15) -> None:
    _show(section(title, lines, min(shutil.get_terminal_size((MAX_WIDTH, 0)).columns, MAX_WIDTH), label_width))


def open_port(port: int | None, default: int = DEFAULT_PORT) -> socket.socket:
    """A port that the user chose is never swapped for another."""
    if port is not None:
        return listen(LOOPBACK, port)
    try:
        return listen(LOOPBACK, default)
    except ServeError:
        return listen(LOOPBACK, 0)


def curl_line(url: str, token: str) -> str:
    body = json.dumps({"action": "book_visit", "input": visit("1 High Street", 14)})
    headers = (f"Authorization: Bearer {token}", "Idempotency-Key: my-first", "Content-Type: application/json")
    direct = ["--noproxy", LOOPBACK] if {"http", "all"} & getproxies().keys() else []
    flags = [word for header in headers for word in ("-H", header)]
    return shlex.join(["curl", "-sS", "-w", r"\n", *direct, f"{url}/v1/effects", *flags, "-d", body])


@dataclass
class Demo:
    keep_serving: bool
    tenant: Tenant = field(default_factory=Tenant)
    has_played: bool = False

    def run(self, port: int | None, database_url: str | None, data_dir: Path | None) -> None:
        """Raises Interrupted only if the stories were cut short."""
        listener = open_port(port)
        _show(typer.style("Readback Gateway demo", bold=True))
        _show("An agent writes through the gateway to a faulty practice provider, over HTTP on this machine.\n")
        try:
            stage.run(self._play, [self.tenant], listener, database_url, data_dir)
        except Interrupted:
            if not self.has_played:
                raise

    async def _play(self, on: Stage) -> None:
        cast = Cast(on.client(self.tenant.agent_token), self.tenant.account)
        operator = on.client(self.tenant.operator_token)
        fillings = [asyncio.create_task(work) for work in (fill_inbox(cast), fill_report(cast, operator))]
        try:
            await self._tell_stories(cast)
            await asyncio.gather(*fillings)
        finally:
            for filling in fillings:
                filling.cancel()
            await asyncio.gather(*fillings, return_exceptions=True)
        inbox = await operator.call("GET", "/v1/effects?inbox=true")
        cases = [Line(one["subject"], f"{one['status']}: {why_waiting(one)}") for one in inbox["data"]]
        _show_section("Waiting for a person", sorted(cases, key=lambda line: line.text), label_width=24)
        _show_section("What the gateway caught", await caught(operator), label_width=24)
        self.has_played = True
        if self.keep_serving:
            self._invite(on.url)
            await asyncio.Event().wait()

    @staticmethod
    async def _tell_stories(cast: Cast) -> None:
        for number, (title, story) in enumerate(STORIES.items(), start=1):
            try:
                _show_section(f"{number}. {title}", await story(cast))
            except SandboxError as error:
                raise SandboxError(f"Story {number} ({title}) did not end as it should. {error}") from None

    def _invite(self, url: str) -> None:
        places = [
            Line("Console", f"{url}/console"),
            Line("Sign in with", self.tenant.operator_token),
            Line("Report", f"{url}/console/report"),
            Line("API reference", f"{url}/docs"),
        ]
        _show_section("Your turn", places)
        _show("Book a visit as the agent. Run it twice: you get the same effect, and no second booking.\n")
        _show(curl_line(url, self.tenant.agent_token))
        _show("\nServing until you press Ctrl-C.")
