"""Tells the report of a message that claimed more than the evidence shows."""

from app.config.model import Key
from app.language.check import Asserts, Checked, Verdict
from app.store.store import Store


async def count(store: Store, caller: Key, message: str, checked: Checked, conversation: str, *, is_sent: bool) -> None:
    """A draft counts as stopped until the same message is recorded as sent."""
    effects = {
        one.effect
        for sentence in checked.sentences
        if sentence.verdict is Verdict.OVERCLAIM
        for one in sentence.assertions
        if one.effect and one.asserts is not Asserts.NOTHING
    }
    baseless_in = conversation if checked.without_effect else None
    await store.catches.claims(caller, message, list(effects), baseless_in=baseless_in, is_sent=is_sent)
