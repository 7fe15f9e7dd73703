"""Language tags, and gettext catalogues as files."""

import io
import re
from collections.abc import Mapping
from pathlib import Path

from babel import localedata
from babel.messages.pofile import PoFileError, read_po

from app.base.values import one_line

MAX_CATALOG_BYTES = 1_000_000
MAX_CATALOGS = 1000

_LANGUAGE_TAG = re.compile(r"[A-Za-z]{2,3}(-[A-Za-z0-9]{1,8}){0,5}")
_HOLE = re.compile(r"\{\w+\}")
_CHARSET = re.compile(r"(?<=Content-Type: text/plain; charset=)[\w-]+")

Messages = Mapping[str, str]
"""Translations by their English."""


class CatalogError(ValueError):
    """The message names the file and the cause."""


def language_tag(text: str) -> str:
    """A BCP 47 tag in its usual spelling: `pt_br` is pt-BR."""
    tag = text.strip().replace("_", "-")
    if not _LANGUAGE_TAG.fullmatch(tag):
        raise ValueError("expected a language tag such as es or pt-BR")
    language, *rest = tag.lower().split("-")
    return "-".join([language, *({2: part.upper(), 4: part.title()}.get(len(part), part) for part in rest)])


def broader_tags(tag: str) -> list[str]:
    """The tag and those that it falls back on, narrowest first: pt-BR, then pt."""
    parts = tag.split("-")
    return ["-".join(parts[:count]) for count in range(len(parts), 0, -1)]


def hole_fault(english: str, translation: str) -> str | None:
    wanted, found = set(_HOLE.findall(english)), set(_HOLE.findall(translation))
    if wanted == found:
        return None
    has, needs = (" ".join(sorted(holes)) or "none" for holes in (found, wanted))
    return f"the translation of {english!r} has the holes {has}, but needs {needs}"


def read_catalog(path: Path) -> dict[str, str]:
    """The finished entries of a .po file. One that is empty or marked fuzzy is no translation yet."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_CATALOG_BYTES + 1)
        if len(data) > MAX_CATALOG_BYTES:
            raise CatalogError(f"{path}: a catalogue is limited to {MAX_CATALOG_BYTES} bytes")
        # The file is decoded here, so a header that still says CHARSET does no harm.
        text = _CHARSET.sub("utf-8", data.decode("utf-8-sig"))
        entries = read_po(io.StringIO(text, newline=None), abort_invalid=True)
    except OSError as error:
        raise CatalogError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise CatalogError(f"{path}: save the catalogue as UTF-8") from None
    except PoFileError as error:
        raise CatalogError(f"{path}:{error.lineno + 1}: this is not a line of a .po file") from None
    except CatalogError:
        raise
    except ValueError as error:
        raise CatalogError(f"{path}: the header cannot be read: {error}") from None
    found = {}
    for entry in entries:
        if not (entry.id and isinstance(entry.id, str) and isinstance(entry.string, str)) or entry.fuzzy:
            continue
        if translation := entry.string.strip():
            if fault := hole_fault(entry.id, translation):
                raise CatalogError(f"{path}:{entry.lineno}: {fault}")
            found[one_line(entry.id)] = translation
    return found


def _language_of(path: Path, folder: Path) -> str:
    name = path.relative_to(folder).parts[0].removesuffix(".po")
    # Dates, amounts and lists are written from Babel's data, so a language without any cannot be spoken.
    if _LANGUAGE_TAG.fullmatch(name.replace("_", "-")) and localedata.exists(broader_tags(language_tag(name))[-1]):
        return language_tag(name)
    raise CatalogError(f"{path}: {name!r} is no known language; name the file or its folder like `it` or `pt-PT`")


def read_catalogs(folder: Path) -> dict[str, Messages]:
    """By language, from `it.po`, `it/NAME.po` or `it/LC_MESSAGES/NAME.po`. Of two files, the later by name wins."""
    if not folder.is_dir():
        raise CatalogError(f"{folder}: there is no such folder")
    paths = sorted(path for depth in ("*.po", "*/*.po", "*/*/*.po") for path in folder.glob(depth))
    # Editors and mounted config maps leave hidden copies.
    paths = [path for path in paths if not any(part.startswith(".") for part in path.relative_to(folder).parts)]
    if len(paths) > MAX_CATALOGS:
        raise CatalogError(f"{folder}: the folder is limited to {MAX_CATALOGS} catalogues")
    found: dict[str, Messages] = {}
    for path in paths:
        language = _language_of(path, folder)
        found[language] = {**found.get(language, {}), **read_catalog(path)}
    return found
