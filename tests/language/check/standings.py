"""Standings in each state, worded as the gateway words them."""

from app.language.check import Context, Standing, check_message
from app.language.details import Details, Value

STATES = {
    "awaiting_approval": ("waiting", "I need approval before I can {}. Nothing has been sent yet."),
    "queued": ("waiting", "I haven't been able to send the request to {} yet, and I'll keep trying."),
    "sending": ("attempted unknown", "I'm sending the request to {}. I don't have an answer yet."),
    "unknown": (
        "attempted unknown",
        "I tried to {}, but I can't tell yet whether it went through. "
        "I won't send it a second time, and I'm still checking.",
    ),
    "pending": ("attempted submitted unknown", "I've asked to {}. That isn't confirmed yet, and I'm still checking."),
    "confirmed": ("done", "The request to {} is confirmed."),
    "rejected": ("attempted failed", "I couldn't {}: the provider refused it."),
    "mismatch": ("attempted differs", "I tried to {}, but the day didn't come out as requested."),
    "changed": ("attempted differs", "The request to {} was confirmed earlier, but that has since changed."),
    "canceled": ("failed", "The request to {} was withdrawn, so it was never sent."),
    "superseded": ("attempted", "The request to {} was replaced by a later one."),
    "transferred": ("attempted unknown transferred", "A colleague has accepted your case."),
}


def standing(state, attempt="book your visit", values=(), **fields):
    may_assert, say = STATES[state]
    defaults = {"id": attempt, "say": say.format(attempt), "may_assert": frozenset(may_assert.split())}
    defaults["details"] = Details(values=tuple(Value("", text) for text in values))
    return Standing(attempt=attempt, **defaults | fields)


def checked(message, *standings, **context):
    return check_message(message, standings, Context(**context))


def verdict(message, *standings, **context):
    return checked(message, *standings, **context).verdict


def reasons(message, *standings, **context):
    return [sentence.reason for sentence in checked(message, *standings, **context).sentences]


def table(text):
    """Rows of `attempt | message`."""
    return [tuple(line.strip().split(" | ")) for line in text.strip().splitlines()]
