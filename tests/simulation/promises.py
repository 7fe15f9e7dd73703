"""What must hold of each commit. The checker judges from outside, and these look at what is stored."""

from app.core.claims import is_safe_to_retry
from app.core.effect import ADVERSE, Reason
from app.core.observations import ReadResult
from app.core.schedule import Step, next_step

_VERDICT = ("status", "reason", "observed_at", "reference", "mismatches", "handoff", "correction_owed")
_DECISIONS = ("operator_resolved", "handoff_resolved")


def broken_promises(tables, history):
    for effect_id, commits in tables.evidence.items():
        for at, commit in commits:
            found = [*broken_by(commit), *(_overtaken(commit.effect, at, tables, history) if commit.is_attempt else ())]
            yield from (f"{effect_id} {what}, in version {commit.effect.version}" for what in found)


def broken_by(commit):
    if commit.is_attempt:
        yield from _of_attempt(commit.effect)
    if commit.before:
        yield from _of_change(commit)


def _of_attempt(effect):
    is_replay = effect.replays > 0
    if effect.approval and effect.approval.decision != "approved":
        yield "was sent without its approval"
    if is_replay and effect.lease_until >= effect.sent_at + effect.rules.replay_within:
        yield "was replayed outside the provider's contract"
    if is_replay and effect.handoff:
        yield "was replayed while a person may have been acting"
    if not is_replay and effect.sent_at >= effect.send_by:
        yield "was sent too late"


def _overtaken(effect, at, tables, history):
    """`at` is when the attempt was stored. The effect's own `sent_at` is by its replica's clock."""
    later = {one.id for one in tables.where(lane=effect.intent.lane) if one.intent.turn > effect.intent.turn}
    if later and any(one.effect in later and one.record and one.at < at for one in history.writes):
        yield "was sent after a later write in its lane"


def _of_change(commit):
    before, after = commit.before, commit.effect
    results = [event.data.get("result") for event in commit.events if event.type in ("read", "lookup")]
    if ReadResult.UNAVAILABLE in results and any(getattr(before, name) != getattr(after, name) for name in _VERDICT):
        yield "was moved by a check that could not run"
    if ReadResult.NOT_FOUND in results and after.status is not before.status:
        yield "was moved by an empty look-up"
    if not after.open_handoff:
        by_person = any(event.type in _DECISIONS and event.data["by"] for event in commit.events)
        if is_safe_to_retry(before) and not is_safe_to_retry(after) and not by_person:
            yield "stopped being safe to retry, and no person was told"
        if after.correction_owed:
            yield "is owed a correction, and has no case"
        if not after.settled and (next_step(after) or (0, Step.ANNOUNCE))[1] is Step.ANNOUNCE:
            yield "is unsettled, with neither a timer nor a case"
    if (
        "done" in after.told
        and after.status in ADVERSE
        and after.reason is not Reason.REPLACED
        and not after.correction_owed
    ):
        yield "was told as done, is not, and is owed no correction"
