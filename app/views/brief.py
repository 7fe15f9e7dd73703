"""What a person who takes over an effect is told: what is known, and what is not."""

from app.base.clock import iso
from app.core.effect import OPEN, UNSENT, Effect, GateKind, MatchedBy, Reason, Status
from app.core.gates import awaits_permit
from app.language.sentences import correction

_NO_RECORD = "Whether the provider carried out the write."
_NO_RESULT = "Whether the result is what was asked for."

_BY_REASON: dict[Reason, tuple[str, str | None]] = {
    Reason.APPROVAL_REQUIRED: ("It is waiting for approval.", None),
    Reason.READY: ("It is about to be sent.", None),
    Reason.UNREACHABLE: ("The provider could not be reached.", None),
    Reason.THROTTLED: ("A rate limit is holding it back.", None),
    Reason.CREDENTIALS_UNAVAILABLE: ("The gateway has no working credentials for the provider.", None),
    Reason.PAUSED: ("Its action or connection is paused.", None),
    Reason.BEHIND_EARLIER: ("It is waiting for an earlier write on the same subject.", None),
    Reason.IN_FLIGHT: ("The write is in flight.", _NO_RECORD),
    Reason.NO_REPLY: ("No reply came back.", _NO_RECORD),
    Reason.UNCLEAR_REPLY: ("The reply did not say whether the write was carried out.", _NO_RECORD),
    Reason.NOT_FOUND: ("A look-up found no record, which does not prove that there is none.", _NO_RECORD),
    Reason.MULTIPLE_MATCHES: ("A look-up found several records that match.", "Which of them, if any, this write made."),
    Reason.UNPROVEN_MATCH: ("A look-up found a record with the same content.", "Whether this write made that record."),
    Reason.NOT_VISIBLE: ("The reply was lost, and the record does not show the change.", _NO_RECORD),
    Reason.REPORTED: ("The agent says that it made the write itself.", _NO_RECORD),
    Reason.RESTORED: ("It was unsent in the backup that the database was restored from.", "Whether it was sent later."),
    Reason.PROVIDER_WORKING: ("The provider has the request, and has not finished.", "How the provider will decide."),
    Reason.ACCEPTED: ("The provider accepted the write, and no read has confirmed it.", _NO_RESULT),
    Reason.RECORD_FOUND: ("A record was found, and no read has confirmed it.", _NO_RESULT),
    Reason.RECHECKING: ("It was confirmed, and then a read differed.", "Whether the difference lasts."),
    Reason.NOTHING_TO_COMPARE: ("The provider accepted the write, and there is nothing to compare.", _NO_RESULT),
    Reason.READ_MATCHED: ("A read of the provider's record matched.", None),
    Reason.OPERATOR_HAPPENED: ("An operator says that it happened.", "What the provider's record shows."),
    Reason.PROVIDER_FAILED: ("The provider accepted the write, and then reported that it failed.", None),
    Reason.MISMATCH: ("The record exists, and differs from what was asked for.", "Why it differs."),
    Reason.CHANGED_LATER: ("It was confirmed, and the record has since changed.", "Who or what changed it."),
    Reason.RECORD_MISSING: ("The provider has no record under the reference.", "Whether the record ever existed."),
    Reason.OPERATOR_DID_NOT_HAPPEN: ("An operator says that it did not happen.", None),
    Reason.PROVIDER_REFUSED: ("The provider refused the write.", None),
    Reason.GATEWAY_MISCONFIGURED: ("The provider refused the gateway's credentials or configuration.", None),
    Reason.DENIED: ("An operator denied it.", None),
    Reason.WITHDRAWN: ("It was withdrawn.", None),
    Reason.APPROVAL_EXPIRED: ("Nobody approved it in time.", None),
    Reason.SEND_EXPIRED: ("It could not be delivered in time.", None),
    Reason.NOT_RECORDED: ("The database or the gateway failed while it was being recorded.", None),
    Reason.REPLACED: ("A later effect on the same subject replaced it.", None),
}
_IDENTIFIED = {
    MatchedBy.REPLY: "The provider's reply named the record",
    MatchedBy.MARKER: "Our marker identified the record",
    MatchedBy.CONTENT: "Only its content identified the record",
    MatchedBy.STATE: "The provider's reply named the record",
    MatchedBy.CALLER: "The agent named the record",
    MatchedBy.OPERATOR: "An operator picked the record",
}


_BY_GATE = {
    (GateKind.AFTER, Reason.BEHIND_EARLIER): "It is waiting for an earlier step to be confirmed.",
    (GateKind.AFTER, Reason.DENIED): "An earlier step was not confirmed.",
    (GateKind.BEFORE, Reason.UNREACHABLE): "A read that must come before the write could not run.",
    (GateKind.BEFORE, Reason.DENIED): "A check before the write forbade it.",
    (GateKind.BUDGET, Reason.APPROVAL_REQUIRED): "It is over a budget, and is waiting for approval.",
    (GateKind.BUDGET, Reason.DENIED): "It would have gone over a budget.",
    (GateKind.RATE, Reason.THROTTLED): "It is waiting under the connection's own limits.",
}


def why(effect: Effect) -> str:
    if effect.gate and (gated := _BY_GATE.get((effect.gate.kind, effect.reason))):
        return gated
    if awaits_permit(effect):
        return "It is waiting for the caller to ask for its permit."
    if effect.reason is Reason.RECORD_FOUND and _is_only_named(effect):
        return "A record has been named, and no read has found it."
    return _BY_REASON[effect.reason][0]


def _is_only_named(effect: Effect) -> bool:
    return effect.matched_by in (MatchedBy.OPERATOR, MatchedBy.CALLER) and not effect.record_seen


def known(effect: Effect) -> list[str]:
    facts = []
    if effect.status in UNSENT | {Status.CANCELED}:
        facts.append("Nothing has been sent.")
    elif effect.attempts and effect.sent_at:
        replays = f", and replayed {effect.replays} time(s) under the same key" if effect.replays else ""
        went = "The caller got its permit to write" if effect.intent.by_caller else "The write was sent"
        facts.append(f"{went} to {effect.intent.connection} at {iso(effect.sent_at)}{replays}.")
    facts.append(why(effect))
    if effect.reference and effect.matched_by:
        facts.append(f"{_IDENTIFIED[effect.matched_by]} {effect.reference}.")
    if effect.mismatches:
        facts.append(f"These fields differ: {', '.join(mismatch.field for mismatch in effect.mismatches)}.")
    if effect.detail:
        facts.append(f"The {'check' if effect.gate else 'provider'} says: {effect.detail}")
    if effect.displaces and effect.status is Status.CANCELED:
        facts.append("It was about to replace an earlier write on the same subject, which may be canceled too.")
    if effect.doubles:
        facts.append(f"It may have happened twice. These records all carry its marker: {', '.join(effect.doubles)}.")
    if effect.doubled_by:
        others = ", ".join(effect.doubled_by)
        facts.append(f"It may exist twice, since a write was retried and then turned up. See also {others}.")
    if effect.check_error:
        facts.append(f"The latest check could not run: {effect.check_error}")
    if owed := correction(effect):
        facts.append(f"The customer was told otherwise, and is owed this correction: {owed}")
    return facts


def unknown(effect: Effect) -> list[str]:
    questions = [question] if (question := _BY_REASON[effect.reason][1]) else []
    if effect.matched_by in (MatchedBy.CONTENT, MatchedBy.STATE) and effect.status not in OPEN:
        questions.append("Whether it was this write, and not another, that left the record so.")
    if effect.may_exist_twice and (effect.open_handoff or not effect.handoff):
        questions.append("Whether it exists twice, and which record should stay.")
    return questions
