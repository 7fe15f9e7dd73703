"""Effects whose words were filled in from a real action, with no gateway."""

from app.actions.model import Action
from app.actions.scopes import input_scope
from app.core.effect import Effect, Intent, Reason, Status
from app.language.wording import sentence_for, words_of
from tests.support.shop import booking

LANGUAGES = ("es", "fr", "de", "pt")
CONFIRMED = (Status.CONFIRMED, Reason.READ_MATCHED)
PENDING = (Status.PENDING, Reason.PROVIDER_WORKING)
REFUSED = (Status.REJECTED, Reason.PROVIDER_REFUSED)


def action_with(**wording):
    return Action.model_validate(booking(wording=wording))


def effect_of(action, state=CONFIRMED, values=None, customer=None, name="e", created_at=0, **fields):
    scope = input_scope(action, name, created_at, values or {}, customer)
    names = ("tenant", "idempotency_key", "fingerprint", "action", "definition", "connection", "submitted_by")
    intent = Intent(
        **dict.fromkeys(names, "book"),
        id=name,
        created_at=created_at,
        input=values or {},
        customer=customer,
        words=words_of("book", action, scope),
    )
    if state == CONFIRMED:
        read = scope.plus(reference=fields.get("reference", ""))
        fields["sentence"] = sentence_for(action, action.wording.confirmed, read)
    return Effect(intent=intent, status=state[0], reason=state[1], **fields)
