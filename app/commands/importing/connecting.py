"""Drafts the connection: its name, its address and its credentials, which come from the environment."""

import re
from urllib.parse import urljoin, urlsplit

from app.commands.importing.operations import HOLE
from app.commands.importing.schemas import Document, Json, line, mapping, sequence
from app.commands.importing.writing import Noted, Verbatim, guess

_ADDRESS = re.compile(r"https?://[A-Za-z0-9._:\[\]-]+")
_PATH = re.compile(r"[A-Za-z0-9._~%/:@-]*")
_HEADER = re.compile(r"[A-Za-z0-9_-]{1,100}")


def name_of(document: Document) -> str:
    """The title's first telling word: `gitea` for "Gitea API"."""
    words = re.findall(r"[a-z][a-z0-9]*", line(mapping(document.root.get("info")).get("title")).lower())
    return next((word[:30] for word in words if word not in ("the", "api", "rest", "swagger", "openapi")), "provider")


def connection_of(document: Document, name: str, spec_url: str | None) -> Json:
    prefix = re.sub(r"\W", "_", name.upper())
    return {"base_url": _base_url(document.root, f"{prefix}_URL", spec_url), "auth": _auth(document, prefix)}


def _server(root: Json, spec_url: str | None) -> str:
    if "swagger" in root:
        schemes = sequence(root.get("schemes"))
        scheme = "http" if "http" in schemes and "https" not in schemes else "https"
        url = (f"{scheme}://{line(root['host'])}" if root.get("host") else "") + (line(root.get("basePath")) or "/")
    else:
        server = mapping(next(iter(sequence(root.get("servers"))), None))
        variables = mapping(server.get("variables"))
        url = HOLE.sub(lambda found: line(mapping(variables.get(found[1])).get("default")), line(server.get("url")))
    return urljoin(spec_url, url or "/") if spec_url else url


def _base_url(root: Json, variable: str, spec_url: str | None) -> Noted:
    try:
        parts = urlsplit(_server(root, spec_url))
    except ValueError:
        parts = urlsplit("")
    origin, path = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}", "/" + parts.path.strip("/")
    path = path.rstrip("/") if _PATH.fullmatch(path) else ""
    if _ADDRESS.fullmatch(origin):
        note = f"the credentials may go to this address. Set {variable} for another, such as a test account's."
        return guess(Verbatim(f"${{{variable}:-{origin}}}{path}"), note)
    return Noted(Verbatim(f"${{{variable}}}{path}"), f"The spec names no host. Set {variable} to https://HOST.")


def _auth(document: Document, prefix: str) -> Noted:
    root = document.root
    declared = mapping(root.get("securityDefinitions") or mapping(root.get("components")).get("securitySchemes"))
    found: dict[int, Noted] = {}
    for label, source in declared.items():
        scheme = document.resolved(source)
        kind, header = line(scheme.get("scheme") or scheme.get("type")).lower(), line(scheme.get("name"))
        note = f"of the spec's schemes, {line(label)} is the one to use. {line(scheme.get('description'))[:200]}"
        if kind in ("bearer", "oauth2", "openidconnect"):
            found.setdefault(0, guess({"bearer": Verbatim(f"${{{prefix}_TOKEN}}")}, note))
        elif kind == "apikey" and scheme.get("in") == "header" and _HEADER.fullmatch(header):
            auth = {"header": {"name": header, "value": Verbatim(f"${{{prefix}_API_KEY}}")}}
            whole = f"{note} {prefix}_API_KEY is the header's whole value."
            found.setdefault(1 if header.lower() == "authorization" else 2, guess(auth, whole))
        elif kind == "basic":
            basic = {part: Verbatim(f"${{{prefix}_{part.upper()}}}") for part in ("username", "password")}
            found.setdefault(3, guess({"basic": basic}, note))
    unknown = "it takes a bearer token, though the spec declares no scheme that fits. Remove `auth` if it needs none."
    return found[min(found)] if found else guess({"bearer": Verbatim(f"${{{prefix}_TOKEN}}")}, unknown)
