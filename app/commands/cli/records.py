"""The subcommands for receipts and erasure."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from app.commands.cli.remote import DEFAULT_URL, Remote, Token, Url, fail, path_of, read_bytes

MAX_FILE_BYTES = 256 * 2**20

receipt = typer.Typer(no_args_is_help=True, help="Get and check signed receipts.", rich_markup_mode=None)


def erase(
    customer: Annotated[str, typer.Argument(help="The customer.id of their effects.")],
    token: Token,
    contact: Annotated[list[str] | None, typer.Option(help="Also effects with this contact and no id.")] = None,
    url: Url = DEFAULT_URL,
) -> None:
    """Erase what a running gateway holds about a customer. It takes an operator's key."""
    Remote(url, token).print("POST", path_of("customers", customer, "erase"), {"contacts": contact or []})


@receipt.command()
def get(effect: str, token: Token, url: Url = DEFAULT_URL) -> None:
    """Print an effect's receipt."""
    Remote(url, token).print("GET", path_of("effects", effect, "receipt"))


def _text(file: Path) -> str:
    data = read_bytes(file, MAX_FILE_BYTES)
    # PowerShell's `>` writes UTF-16.
    return data.decode(json.detect_encoding(data), errors="replace").strip()


def _values(file: Path, text: str) -> list[Any]:
    """One JSON value, or several after each other."""
    values, decoder = [], json.JSONDecoder()
    try:
        while text:
            value, end = decoder.raw_decode(text)
            values.append(value)
            text = text[end:].lstrip()
    except (ValueError, RecursionError):
        fail(f"{file}: it is not JSON")
    return values or fail(f"{file}: it is empty")


def _jws(file: Path) -> str:
    text = _text(file)
    value = _values(file, text)[0] if text.startswith(("{", '"')) else text
    jws = value.get("jws") if isinstance(value, dict) else value
    # A mail program may have broken the line.
    return "".join(jws.split()) if isinstance(jws, str) else fail(f"{file}: it has no `jws`, so it is no receipt")


def _entries(file: Path) -> list[Any]:
    entries: list[Any] = []
    for page in _values(file, _text(file)):
        if not isinstance(data := page.get("data") if isinstance(page, dict) else page, list):
            fail(f"{file}: expected the answers of GET /v1/effects/ID/events, or a list of their entries")
        entries += data
    return entries


@receipt.command()
def verify(
    file: Annotated[Path, typer.Argument(help="The receipt: the gateway's answer, or the JWS alone.")],
    keys: Annotated[
        Path, typer.Option(envvar="READBACK_RECEIPT_KEYS", help="A saved copy of /.well-known/jwks.json.")
    ] = Path("jwks.json"),
    evidence: Annotated[Path | None, typer.Option(help="The effect's evidence, to compare with the digest.")] = None,
) -> None:
    """Check a receipt with no network, and print what it says."""
    from app.views.receipt import BadReceipt, digest_of, verified

    jws = _jws(file)
    if not keys.exists():
        fail(f"{keys}: there is no such file. Save the gateway's /.well-known/jwks.json, and name it with --keys.")
    try:
        content = verified(jws, _values(keys, _text(keys))[0])
    except BadReceipt as error:
        fail(f"{file}: not verified: {error}")
    # Evidence only grows, so what came after the receipt is left out.
    if evidence and digest_of(_entries(evidence)[: content["evidence"]["entries"]]) != content["evidence"]["sha256"]:
        fail(f"{evidence}: the receipt is genuine, but this is not all of its evidence as it was")
    typer.echo(json.dumps(content, indent=2, ensure_ascii=False))
    typer.echo(f"{file}: the signature is good" + (", and the evidence matches" if evidence else ""), err=True)
