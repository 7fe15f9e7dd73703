"""Turns a request into a plan. Whatever can be found wrong with it is found here, before anything is stored."""

import re
from dataclasses import dataclass

from app.actions.expectations import fields_set
from app.actions.expressions import ExpressionError, Scope
from app.actions.model import Action
from app.actions.parts import uses
from app.actions.scopes import input_scope
from app.base.clock import Clock
from app.base.errors import forbidden, invalid, invalid_fields
from app.base.values import fingerprint, shorten
from app.config.model import Key
from app.core.effect import Intent, owner_of
from app.core.lanes import lane_of
from app.engine.twin_keys import keys_of
from app.language.wording import filled, words_of
from app.registry.catalog import Catalog, Definition, Tenancy
from app.transports.providers import Providers, Write
from app.views.schemas import EffectRequest

MAX_SUBJECT_CHARS = 500

_TRACEPARENT = re.compile(r"[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}")


@dataclass(frozen=True, kw_only=True)
class Submission:
    """One request for an effect, over any interface."""

    caller: Key
    key: str
    request: EffectRequest
    traceparent: str | None = None
    memory: float | None = None
    """For how long the same arguments are taken for a repeat. It is given for a model, which does not keep its keys."""
    second_of: str | None = None


@dataclass(frozen=True)
class Plan:
    definition: Definition
    intent: Intent
    scope: Scope
    write: Write | None
    """None if the caller makes the write, or if it is filled in from `before` reads."""
    former_key: str
    record_key: str | None
    """Of the record that the caller says it has made."""

    @property
    def action(self) -> Action:
        return self.definition.action


def request_fingerprint(request: EffectRequest, action: Action | None = None) -> str:
    """Given the action, an input that is null counts as left out."""
    if action:
        request = request.model_copy(update={"input": action.input.normal(request.input)})
    return fingerprint(request.model_dump(exclude_defaults=True))


def _require_possible(action: Action, request: EffectRequest) -> None:
    if faults := action.input.faults(request.input):
        raise invalid_fields(faults)
    callers_own = "performed" if request.performed else "by_caller" if request.by_caller else None
    if callers_own and not action.allow_performed:
        raise invalid(callers_own, "this action does not have `allow_performed: true`")
    if request.performed and (request.by_caller or request.after):
        raise invalid("performed", "the write has been made, so it cannot also have `by_caller` or `after`")
    if not callers_own and action.write is None:
        raise invalid("by_caller", "this action has no `write`, so say `by_caller: true` or give `performed`")


@dataclass
class Planner:
    catalog: Catalog
    providers: Providers
    clock: Clock

    async def plan(self, submission: Submission) -> Plan:
        """Raises Refusal."""
        caller, request = submission.caller, submission.request
        if (definition := self.catalog.current.get(request.action)) is None:
            raise invalid("action", f"there is no action {request.action!r}; GET /v1/actions lists them")
        if not self.catalog.permits(caller, definition):
            raise forbidden(f"This key may not use the action {request.action!r}.")
        _require_possible(definition.action, request)
        tenancy = await self.catalog.tenancy(caller.tenant, request.account, definition)
        try:
            return self._filled_in(definition, submission, tenancy)
        except ExpressionError as error:
            cause = self.providers.secrets.text(str(error))
            raise invalid("input", f"the action cannot be filled in with it: {cause}") from None

    def _filled_in(self, definition: Definition, submission: Submission, tenancy: Tenancy) -> Plan:
        caller, request, action = submission.caller, submission.request, definition.action
        effect_id, now, owner = self.clock.new_id("eff"), self.clock.now(), owner_of(caller.tenant, request.account)
        values = action.input.normal(request.input)
        customer = request.customer.model_dump(exclude_none=True) if request.customer else None
        scope = input_scope(action, effect_id, now, values, customer, request.conversation, tenancy.vars)
        is_known = not (request.performed or request.by_caller or (action.before and uses(action.write, "before")))
        write = self.providers.prepare(action, scope) if is_known else None
        is_exact = action.replaces or action.changes
        subject = action.subject.text(scope) if action.subject and is_exact else filled(action.subject, scope)
        keys, traceparent = keys_of(definition, owner, scope), submission.traceparent
        sensitive = sorted(action.input.sensitive & values.keys())
        intent = Intent(
            id=effect_id,
            tenant=caller.tenant,
            idempotency_key=submission.key,
            fingerprint=request_fingerprint(request, action if values != request.input else None),
            action=definition.name,
            definition=definition.digest,
            connection=action.connection,
            submitted_by=caller.name,
            created_at=now,
            input=values,
            customer=customer,
            account=request.account,
            realm=tenancy.realm,
            read_realms=tenancy.read_realms,
            vars=tenancy.vars,
            conversation=request.conversation,
            subject=subject and shorten(subject, MAX_SUBJECT_CHARS),
            retry_of=request.retry_of,
            performed=request.performed is not None,
            by_caller=request.by_caller,
            after=tuple(dict.fromkeys(request.after)),
            traceparent=traceparent if traceparent and _TRACEPARENT.fullmatch(traceparent) else None,
            sensitive=tuple(sensitive),
            subject_is_sensitive=any(uses(action.subject, "input", name) for name in sensitive),
            duplicate_key=keys.duplicate,
            input_key=keys.input,
            doubt_key=keys.doubt,
            lane=lane_of(owner, action.connection, subject or "") if action.replaces else None,
            changes=action.changes.text(scope) if action.changes else None,
            fields=fields_set(action, scope) if action.meets_other_writes else (),
            rules=definition.rules,
            words=words_of(definition.name, action, scope),
        )
        record_key = None
        if request.performed and action.needs_reference:
            record_key = self.providers.record_key(intent, action, scope, request.performed.reference)
        return Plan(definition, intent, scope, write, keys.former, record_key)
