"""Translations by their English: the .po files in `locale/`, read at first use, and those that the config adds."""

from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from pathlib import Path

from app.actions.functions.spoken import fill
from app.actions.model import Action
from app.base.catalogs import Messages, broader_tags, language_tag, read_catalog
from app.core.words import ENGLISH
from app.language.sentences_stock import Line

LOCALE = Path(__file__).parent / "locale"

_added: dict[str, Messages] = {}


@cache
def shipped_languages() -> tuple[str, ...]:
    return tuple(sorted(path.parent.name for path in LOCALE.glob("*/stock.po")))


@cache
def _shipped(language: str) -> Messages:
    paths = sorted((LOCALE / language).glob("*.po")) if language in shipped_languages() else []
    return {english: translation for path in paths for english, translation in read_catalog(path).items()}


def merged(language: str, added: Mapping[str, Messages]) -> Messages:
    known: dict[str, str] = {}
    for tag in reversed(broader_tags(language)):
        known |= {**_shipped(tag), **added.get(tag, {})}
    return known


@lru_cache(maxsize=256)
def messages(language: str) -> Messages:
    return merged(language, _added)


def is_english(language: str) -> bool:
    return language.partition("-")[0] == ENGLISH


def lacking(language: str, added: Mapping[str, Messages]) -> list[Line]:
    """The stock sentences that a language would be without. It is spoken only if there are none."""
    known = merged(language, added)
    return [] if is_english(language) else [line for line in Line if line not in known]


def warnings(added: Mapping[str, Messages], actions: Mapping[str, Action]) -> Iterator[str]:
    """A line for each language that a config has words in, and that cannot be spoken all the same."""
    for language in sorted({*added, *(tag for action in actions.values() for tag in action.wording.translations)}):
        if lines := lacking(language, added):
            yield (
                f"{language} lacks {len(lines)} of the {len(Line)} stock sentences, so its customers are answered in "
                f"English; `readback-gateway catalog {language}` prints what to translate"
            )


def use(added: Mapping[str, Messages]) -> None:
    """Put the config's catalogues in force for this process, in place of any earlier ones."""
    _added.clear()
    _added.update(added)
    messages.cache_clear()
    language_for.cache_clear()


@lru_cache(maxsize=256)
def language_for(tag: str | None) -> str:
    """The language in which someone who asks for `tag` is answered: the nearest that is whole, or else English."""
    try:
        tags = broader_tags(language_tag(tag)) if tag else []
    except ValueError:
        return ENGLISH
    known = (one for one in tags if one in _added or one in shipped_languages())
    return next((one for one in known if not lacking(one, _added)), ENGLISH)


def languages() -> list[str]:
    return sorted({ENGLISH, *map(language_for, (*shipped_languages(), *_added))})


def stock(line: Line, language: str | None, **holes: str) -> str:
    pattern = messages(language_for(language)).get(line, line.value)
    return fill(pattern, holes) if holes else pattern
