"""Keeps ids, offsets and URLs out of what is read aloud."""

import re

_EMAIL = re.compile(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+")
_OFFSET = re.compile(r"\s*\(?\b(?:UTC|GMT) ?[+\-−]\d\d?(?::?\d\d)?\)?|(?<=\d:\d\d) ?\+\d\d:?\d\d\b")
_UNSPEAKABLE = re.compile(
    r"://|\bwww\.|\w\.[a-z]{2,}/|\w\.(?:com|org|net|io)\b"  # an address on the web
    r"|\d{4}-\d\d-\d\d[T ]\d\d:\d\d"  # a timestamp
    r"|[^\W_]_+[^\W_]|\w/\w[\w-]*/[A-Za-z]|\b[A-Za-z]+/[A-Za-z]+/\w"  # re_3Nx, folders/a/things/7
    r"|\b(?=[A-Za-z0-9]*\d)(?=[A-Za-z0-9]*[A-Za-z])[A-Za-z0-9]{9,}"  # letters and digits, too many to take down
    r"|\b[0-9a-fA-F]{8}-[0-9a-fA-F]{4}-|(?<![+\d])\d{10,}|(?:[a-z][A-Z]+[a-z]{0,3}){3}"
)
_SENTENCE_GAP = re.compile(r"(?<=[^\d\s][.!?])\s+(?=[^a-z])")
# ", with reference X" or "(X)": a few words that only bring in the last one.
_ASIDE = re.compile(r",(?: [^\s,]+){1,3} (?P<last>[^\s,]+?)(?=[.!?]?$)| \((?:[^\s()]+ ){0,3}(?P<inner>[^\s()]+)\)")


def is_speakable(text: str) -> bool:
    return not _UNSPEAKABLE.search(_EMAIL.sub("", text))


def _without_asides(sentence: str) -> str:
    return _ASIDE.sub(lambda aside: aside[0] if is_speakable(aside["last"] or aside["inner"]) else "", sentence)


def aloud(text: str | None) -> str | None:
    """The text without what cannot be read out, or None if its first sentence cannot do without that."""
    if not text or is_speakable(text := _OFFSET.sub("", text)):
        return text
    first, *rest = map(_without_asides, _SENTENCE_GAP.split(text))
    return " ".join([first, *filter(is_speakable, rest)]) if is_speakable(first) else None
