"""Judges seeds, and says whether a search met every kind of fault."""

import traceback
from collections import Counter

from tests.chaos import checker
from tests.chaos.agents import STORIES
from tests.chaos.provider import READ_FAULTS, WRITE_FAULTS
from tests.simulation.network import COMMIT_FAULTS
from tests.simulation.people import MEDDLING, RARER_STORIES
from tests.simulation.world import UPSETS, simulate

REQUIRED = (
    *UPSETS,
    *(f"commit: {fault}" for fault in COMMIT_FAULTS),
    *(f"provider write: {fault}" for fault in WRITE_FAULTS),
    *(f"provider read: {fault}" for fault in READ_FAULTS),
    *(f"story: {story}" for story in (*STORIES, *RARER_STORIES)),
    *(f"meddling: {verb}" for verb in MEDDLING),
    *(f"ended: {status}" for status in ("confirmed", "contradicted", "rejected", "canceled", "superseded", "unknown")),
    "client: wrote under a permit",
    "answer 409",
    "answer 503",
)


def judged(seed):
    """The seed, the counts of what happened, and the violations."""
    try:
        history = simulate(seed).history
    except Exception:
        return seed, Counter(), [checker.Violation("error", traceback.format_exc())]
    endings = Counter(f"ended: {effect.status}" for effect in history.final)
    return seed, history.happened + endings, checker.violations(history)


def missing(happened):
    """A search proves nothing unless its faults happened, and work got done all the same."""
    gaps = [f"never happened: {name}" for name in REQUIRED if not happened[name]]
    return gaps + ["under a third of the effects were confirmed"] * (
        happened["ended: confirmed"] * 3 < happened["effects"]
    )
