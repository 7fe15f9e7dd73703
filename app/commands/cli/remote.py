"""What the subcommands share that call a running gateway."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn
from urllib.parse import quote

import typer

if TYPE_CHECKING:
    import httpx2

DEFAULT_URL = "http://127.0.0.1:8080"
TIMEOUT_SECONDS = 300.0

Url = Annotated[str, typer.Option("--url", envvar="READBACK_URL", help="The gateway's address.")]
Token = Annotated[str, typer.Option("--token", envvar="READBACK_TOKEN", help="A key of the tenant.")]
AdminToken = Annotated[str, typer.Option("--token", envvar="READBACK_ADMIN_TOKEN", help="An admin's key.")]


def fail(message: str) -> NoReturn:
    typer.echo(message, err=True)
    raise typer.Exit(1)


def path_of(*names: str) -> str:
    # A dot is escaped too, or the name `..` would be taken for a step up.
    return "/v1/" + "/".join(quote(name, safe="").replace(".", "%2E") for name in names)


def read_bytes(file: Path, limit: int) -> bytes:
    """`-` is the standard input."""
    try:
        with sys.stdin.buffer if str(file) == "-" else file.open("rb") as opened:
            data = opened.read(limit + 1)
    except OSError as error:
        fail(f"{file}: {error.strerror}")
    return data if len(data) <= limit else fail(f"{file}: it is larger than {limit // 2**20} MiB")


def read_body(file: Path) -> dict[str, Any]:
    """A mapping in YAML or JSON. Credentials come from a file, since other users can read a command's arguments."""
    from app.base.yaml_source import SourceError, parse
    from app.config.messages import scrubbed

    try:
        value = parse(read_bytes(file, 2**20)).value
    except SourceError as error:
        fail(f"{file}:{error.line}: {scrubbed(error.cause)}")
    return value if isinstance(value, dict) else fail(f"{file}: expected a mapping, in YAML or JSON")


def show(value: Any) -> None:
    typer.echo(json.dumps(value, ensure_ascii=False))


@dataclass
class Remote:
    url: str
    token: str

    @contextmanager
    def reply(self, method: str, path: str, body: Any = None, **query: Any) -> Iterator["httpx2.Response"]:
        import httpx2

        headers = {"authorization": f"Bearer {self.token.strip()}"}
        wanted = {name: value for name, value in query.items() if value is not None}
        address = self.url.rstrip("/") + path
        try:
            with httpx2.stream(
                method, address, json=body, params=wanted, headers=headers, timeout=TIMEOUT_SECONDS
            ) as reply:
                if not reply.is_success:
                    is_ours = reply.headers.get("content-type") == "application/problem+json"
                    detail = json.loads(reply.read())["detail"] if is_ours else f"Is {self.url} the gateway?"
                    fail(f"{reply.status_code}: {detail}")
                yield reply
        except (httpx2.LocalProtocolError, UnicodeEncodeError):
            fail("The token holds a character that no token has.")
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            fail(f"No whole answer from {self.url}: {error or type(error).__name__}")

    def call(self, method: str, path: str, body: Any = None, **query: Any) -> Any:
        with self.reply(method, path, body, **query) as reply:
            try:
                return json.loads(reply.read() or "null")
            except ValueError:
                fail(f"The answer is not JSON. Is {self.url} the gateway?")

    def print(self, method: str, path: str, body: Any = None, **query: Any) -> None:
        if (answer := self.call(method, path, body, **query)) is not None:
            show(answer)

    def print_all(self, path: str, **query: Any) -> None:
        """One line for each item of every page."""
        page: dict[str, Any] = {"cursor": None}
        while True:
            page = self.call("GET", path, after=page["cursor"], **query)
            for item in page["data"]:
                show(item)
            if not page.get("cursor"):
                return
