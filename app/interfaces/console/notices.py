"""The word that an act was done. It crosses the redirect in a signed cookie, so no address or reload can show it."""

import base64
import hmac
import json
from dataclasses import astuple, dataclass

from app.base.values import shorten
from app.interfaces.console.sessions import signature

NOTICE_SECONDS = 60
MAX_NOTICE_CHARS = 600
"""A cookie holds 4,096 bytes."""


@dataclass(frozen=True)
class Notice:
    text: str
    tone: str = "plain"
    """`doubt` if the act did less than was hoped for."""


def sealed(notice: Notice, path: str, session_cookie: str) -> str:
    text, tone = astuple(notice)
    content = json.dumps([shorten(text, MAX_NOTICE_CHARS), tone], ensure_ascii=False).encode(errors="replace")
    packed = base64.urlsafe_b64encode(content).decode().rstrip("=")
    return f"{packed}.{signature(session_cookie, f'{path} {packed}')}"


def opened(value: str, path: str, session_cookie: str) -> Notice | None:
    """None unless it was sealed in this session, for this page."""
    packed, _, signed = value.partition(".")
    if not (value.isascii() and hmac.compare_digest(signed, signature(session_cookie, f"{path} {packed}"))):
        return None
    return Notice(*json.loads(base64.urlsafe_b64decode(packed + "==")))
