"""The customer, as a request describes them."""

from typing import Annotated, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from babel import Locale, UnknownLocaleError
from pydantic import StringConstraints, field_validator

from app.base.catalogs import language_tag
from app.views.shapes import Label, Strict


class Customer(Strict):
    id: Label | None = None
    """Your own id for the customer, by which their effects can be listed and erased."""
    contact: Annotated[str, StringConstraints(max_length=500)] | None = None
    """How a person who takes over can reach the customer."""
    locale: Annotated[str, StringConstraints(max_length=35)] | None = None
    """A language tag, such as en-GB, for the way that money is written."""
    timezone: Annotated[str, StringConstraints(max_length=64)] | None = None
    """An IANA zone, such as Europe/Berlin, in which times are spoken."""
    language: Annotated[str, StringConstraints(max_length=35)] | None = None
    """A language tag, such as es or pt-BR, for the sentences. One that has no catalogue gets English."""
    channel: Literal["text", "voice"] | None = None
    """With `voice`, no sentence holds an id, a UTC offset or a URL."""

    @field_validator("language")
    @classmethod
    def _is_a_language(cls, tag: str | None) -> str | None:
        return tag if tag is None else language_tag(tag)

    @field_validator("locale")
    @classmethod
    def _is_a_locale(cls, name: str | None) -> str | None:
        try:
            return name if name is None or Locale.parse(name.replace("-", "_")) else None
        except (ValueError, UnknownLocaleError):
            raise ValueError("expected a language tag such as en-GB") from None

    @field_validator("timezone")
    @classmethod
    def _is_a_zone(cls, name: str | None) -> str | None:
        try:
            return name if name is None or ZoneInfo(name) else None
        except (ValueError, TypeError, OSError, ZoneInfoNotFoundError):
            raise ValueError("expected an IANA time zone such as Europe/Berlin") from None
