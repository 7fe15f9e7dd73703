"""Gathers a model's tokens into whole sentences."""

import re

MAX_MESSAGE_CHARS = 20_000

_CLOSERS = "[\"'”’)\\]*_`」]*"
# A sentence is known to be over only once the next has begun: "12." may go on as "12.50", and "p.m. " as "p.m. today".
_END = re.compile(rf"(?:(?P<stop>[.!?…]){_CLOSERS}\s+|\n\s*|[。！？]{_CLOSERS}\s*)(?=[^\s。！？」”])")
_NO_END = re.compile(
    r"(?:(?<![\w'’])(?i:dr|mrs?|ms|prof|st|mt|vs|approx|ref|no|nr|sra?|[^\W\d])|(?:\A|\n)\s*\d{1,3})\Z"
)


def _is_end(text: str, end: re.Match[str]) -> bool:
    if end["stop"] is None or "\n" in end[0]:
        return True
    if text[end.end()].islower():
        return False
    return end["stop"] != "." or not _NO_END.search(text, max(end.start() - 8, 0), end.start())


def cut(text: str) -> tuple[str, str]:
    """The whole sentences at the start of `text`, as many as one check takes, and the rest."""
    head = text[: MAX_MESSAGE_CHARS + 1]
    at = max((end.end() for end in _END.finditer(head) if _is_end(head, end)), default=0)
    if not at and len(text) > MAX_MESSAGE_CHARS:
        at = MAX_MESSAGE_CHARS
    return text[:at], text[at:]
