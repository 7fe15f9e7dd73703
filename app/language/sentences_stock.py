"""The gateway's own sentences. Each value is the English, and the key of its translations in `locale/`."""

from enum import StrEnum, unique

from app.actions.functions import spoken
from app.core import words


@unique
class Line(StrEnum):
    """`{attempt}` is the action's, such as "book your visit". `{request}` is REQUEST, YOUR_REQUEST or ONE_REQUEST."""

    NEEDS_APPROVAL = "I need approval before I can {attempt}, so nothing has been sent yet."
    WAITING = "{request} is waiting to be sent."
    ON_HOLD = "{request} is on hold, and hasn't been sent yet."
    NOT_SENT_YET = "I haven't been able to send {request} yet."
    STILL_SENDING = "I haven't been able to send {request} yet, and I'll keep trying."
    TRYING = "I'm trying to {attempt}, and I don't have an answer yet."

    UNKNOWN = "I tried to {attempt}, but I can't tell yet whether it went through."
    UNKNOWN_CHECKING = (
        "I tried to {attempt}, but I can't tell yet whether it went through. I'm still checking, so that it "
        "doesn't happen twice."
    )
    RESTORED = "I can't tell yet whether {request} went through."
    RESTORED_CHECKING = "I can't tell yet whether {request} went through, and I'm still checking."
    SEVERAL_FOUND = "I tried to {attempt}, but I can't tell yet which of several records is yours, if any."
    DOUBLED = "I tried to {attempt}, and I can see more than one record of it, so it may have happened more than once."
    ONE_FOUND = "I tried to {attempt}, but I can't tell yet whether the record I found is yours."

    ASKED = "I've asked to {attempt}, but that isn't confirmed yet."
    ASKED_UNNAMED = "I've submitted {request}, but it isn't confirmed yet."
    ASKED_CHECKING = "I've asked to {attempt}. That isn't confirmed yet, and I'm still checking."
    ASKED_CHECKING_UNNAMED = "I've submitted {request}. It isn't confirmed yet, and I'm still checking."
    IN_DOUBT = "I sent {request}, but I can't tell right now whether that still stands."
    IN_DOUBT_CHECKING = "I sent {request}, but I can't tell right now whether that still stands. I'm checking again."
    RECEIVED = "{request} was received, but I have no way to check the result."

    DONE = "I was able to {attempt}, and it's confirmed."
    DONE_SAYS_COLLEAGUE = "A colleague has confirmed that {request} went through."
    ALSO_DOUBLED = "I can see more than one record of it, so it may have happened more than once."
    REFERENCE = "The reference is {reference}."

    FAILED = "I couldn't {attempt}."
    FAILED_BECAUSE = "I couldn't {attempt}: {reason}."
    FAILED_ON_OUR_SIDE = "I couldn't {attempt} because of a problem on our side."
    FAILED_SAYS_COLLEAGUE = "A colleague has checked, and {request} did not go through."
    DIFFERS = "I tried to {attempt}, but it didn't come out as requested."
    DIFFERS_IN = "I tried to {attempt}, but the {parts} didn't come out as requested."
    CHANGED = "{request} was confirmed earlier, but that has since changed."
    CHANGED_IN = "{request} was confirmed earlier, but there has since been a change to the {parts}."
    CHANGED_BECAUSE = "{request} was confirmed earlier, but that has since changed: {reason}."
    NO_RECORD = "I tried to {attempt}, but I can't find any record of it, so I can't tell whether it went through."

    NOT_APPROVED = "I couldn't {attempt}, because it wasn't approved."
    NOT_APPROVED_IN_TIME = "I couldn't {attempt}, because it wasn't approved in time."
    NOT_SENT_IN_TIME = "I couldn't {attempt}, because I couldn't get it through in time."
    NEVER_SENT = "I couldn't {attempt}, and nothing was sent."
    WITHDRAWN = "{request} was withdrawn, so it was never sent."
    REPLACED_UNSENT = "{request} was never sent, because a later one replaced it."
    REPLACED = "{request} was replaced by a later one."

    AFTER_HOLDS = "{request} hasn't been sent yet, because an earlier step has to be confirmed first."
    AFTER_STOPPED = "I couldn't {attempt}, because an earlier step couldn't be confirmed."
    BEFORE_HOLDS = "{request} hasn't been sent yet, because I need to check something first."
    BEFORE_STOPPED = "I couldn't {attempt}, because a check that I have to make first didn't pass."
    BUDGET_HOLDS = "I need approval before I can {attempt}, because it's over my limit, so nothing has been sent yet."
    BUDGET_STOPPED = "I couldn't {attempt}, because it's over my limit."

    OWNER_ASKED_FOR = "I've asked for a colleague to look into it, but nobody has accepted it yet."
    OWNER_ACCEPTED = "A colleague has accepted your case."
    HANDOFF_ASKED_FOR = "I've asked for a colleague to take over, but nobody has accepted yet."
    HANDOFF_ACCEPTED = "A colleague has taken over your case."
    HANDOFF_ACCEPTED_BY = "My colleague {owner} has taken over your case."
    NO_HANDOFF = "I haven't passed this on to a colleague."
    CANNOT_CONFIRM = "I can't confirm that from here."
    CORRECTION = "I need to correct what I told you earlier."

    REQUEST = "the request to {attempt}"
    YOUR_REQUEST = "your request"
    UNNAMED_ATTEMPT = words.UNNAMED_ATTEMPT
    ONE_REQUEST = "one of your requests"
    ONE_ATTEMPT = "carry out one of your requests"
    OTHER_DETAILS = "other details"
    DAY = spoken.DAY
    DAY_AND_TIME = spoken.DAY_AND_TIME
