"""Checks the shipped catalogues against the stock sentences and the built-in actions.

python -m scripts.catalogs            lists every fault, and exits 1 if there is one
python -m scripts.catalogs PROVIDER   prints the English of that provider's actions that is not yet translated
"""

import sys

from app.actions import library
from app.base.catalogs import read_catalog
from app.language import catalog
from app.language.catalog_source import entry, strings_of
from app.language.sentences_stock import Line


def builtin_strings() -> tuple[dict[str, set[str]], list[str]]:
    """The English of each provider's actions, and the places where it cannot be translated as it is written."""
    by_provider: dict[str, set[str]] = {}
    faults = []
    for name in library.names(library.ACTIONS):
        found = strings_of(library.read(library.ACTIONS, name))
        by_provider.setdefault(name.partition(".")[0], set()).update(found.english)
        faults += [f"{name}: wrap the English in `{source}` in phrase()" for source in found.unmarked]
    return by_provider, faults


def faults() -> list[str]:
    by_provider, found = builtin_strings()
    wanted = {"stock": {line.value for line in Line}} | by_provider
    in_use = set().union(*wanted.values())
    for language in catalog.shipped_languages():
        known: dict[str, str] = {}
        for path in sorted((catalog.LOCALE / language).glob("*.po")):
            for english, translation in read_catalog(path).items():
                if english not in in_use:
                    found.append(f"{language}/{path.name}: nothing says {english!r}")
                if known.setdefault(english, translation) != translation:
                    found.append(f"{language}/{path.name}: another file translates {english!r} differently")
        for source, strings in wanted.items():
            found += [f"{language}: {source} lacks {english!r}" for english in sorted(strings - known.keys())]
    return found


def main(provider: str | None = None) -> int:
    if provider is None:
        print(*(found := faults()), sep="\n")
        return bool(found)
    for english in sorted(builtin_strings()[0][provider]):
        if any(english not in catalog.messages(language) for language in catalog.shipped_languages()):
            print(entry(english))
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
