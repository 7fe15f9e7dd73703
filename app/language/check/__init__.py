"""Checks a draft reply against what is known of the effects that it is about. Pure: no I/O, no clock, no model."""

from app.language.check.message import check_asserted, check_message
from app.language.check.model import (
    MAX_MESSAGE_CHARS,
    Assertion,
    Asserts,
    Checked,
    Context,
    Sentence,
    Standing,
    Verdict,
)

__all__ = [
    "MAX_MESSAGE_CHARS",
    "Assertion",
    "Asserts",
    "Checked",
    "Context",
    "Sentence",
    "Standing",
    "Verdict",
    "check_asserted",
    "check_message",
]
