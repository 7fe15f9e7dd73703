"""The engine's part of `app.store`, in memory. Each method is one statement. `test_tables` holds it to Postgres."""

from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal

from app.core.claims import is_safe_to_retry
from app.store.commits import BudgetMoved, RecordTaken
from app.store.related import MAX_RELATED, MAX_TWINS
from app.store.timers import parked_name, timer_of
from tests.simulation.timers import Timers

CLAIMED = ("caller", "operator", "content")
IN_DOUBT = ("sending", "unknown")
UNSENT_OR_SENDING = ("awaiting_approval", "queued", "sending")


@dataclass
class Spent:
    effect_id: str
    amount: Decimal
    at: float
    given_back: bool = False


class Tables:
    def __init__(self, now, dice, on_timer):
        self.now, self.rows, self.evidence = now, {}, defaultdict(list)
        self.timers = Timers(self.rows, dice, on_timer)
        self.aliases, self.spends, self.paused = defaultdict(set), defaultdict(dict), {}
        self.commits, self.effects, self.related = Commits(self), Effects(self), Related(self)
        self.budgets, self.pauses = Budgets(self), Pauses(self)
        self.definitions, self.rates, self.catches = Definitions(), Rates(now), Catches()

    def where(self, **intent):
        ((name, value),) = intent.items()
        return [] if value is None else [one for one in self.rows.values() if getattr(one.intent, name) == value]


@dataclass
class Part:
    tables: Tables


class Commits(Part):
    def insert(self, commit, delay=0, *, unless_twin_of=None):
        tables, intent = self.tables, commit.effect.intent
        is_taken = (
            intent.id in tables.rows
            or tables.effects.by_key(intent.tenant, intent.idempotency_key)
            or any(
                one.intent.twin_number == intent.twin_number for one in tables.where(duplicate_key=intent.duplicate_key)
            )
            or any(one.intent.turn == intent.turn for one in tables.where(lane=intent.lane))
            or self._is_claimed(commit.effect)
        )
        if is_taken or self._is_paused(commit) or (unless_twin_of and self._may_have_twin(intent, unless_twin_of)):
            return False
        return self._store(commit, delay)

    def save(self, commit, delay=0):
        effect, spends = commit.effect, self.tables.spends
        stored = self.tables.rows.get(effect.id)
        if stored is None or stored.version != effect.version - 1 or self._is_paused(commit):
            return False
        if self._is_claimed(effect):
            raise RecordTaken
        if commit.moves_budget:
            if any(spend.number in spends[spend.budget_key] for spend in commit.spends):
                raise BudgetMoved
            for spent in (one for budget in spends.values() for one in budget.values() if one.effect_id == effect.id):
                spent.given_back, spent.amount = is_safe_to_retry(effect), 0 if commit.spends else spent.amount
            for spend in commit.spends:
                spends[spend.budget_key][spend.number] = Spent(effect.id, spend.amount, effect.updated_at)
        return self._store(commit, delay)

    def reschedule(self, effect):
        self._set_timer(effect, *timer_of(effect, 0))

    def park(self, effect, until):
        self._set_timer(effect, parked_name(effect), until)

    def _set_timer(self, effect, backlog, due_at):
        if (stored := self.tables.rows.get(effect.id)) and stored.version == effect.version:
            self.tables.timers.set(effect.id, backlog, due_at)

    def _store(self, commit, delay):
        effect = self.tables.rows[commit.effect.id] = commit.effect
        self.tables.evidence[effect.id].append((self.tables.now(), commit))
        self.tables.timers.set(effect.id, *timer_of(effect, delay))
        return True

    def _is_paused(self, commit):
        return commit.is_attempt and self.tables.pauses.holding(commit.effect.intent) is not None

    def _is_claimed(self, effect):
        return (
            effect.matched_by in CLAIMED
            and effect.record_key is not None
            and any(
                one.record_key == effect.record_key and one.matched_by in CLAIMED and one.id != effect.id
                for one in self.tables.rows.values()
            )
        )

    def _may_have_twin(self, intent, former_key):
        tables = self.tables
        return (
            any(not one.settled for one in tables.where(input_key=intent.input_key))
            or tables.aliases[intent.duplicate_key]
            or (former_key != intent.duplicate_key and tables.where(duplicate_key=former_key))
        )


class Effects(Part):
    def load(self, effect_id):
        return self.tables.rows.get(effect_id)

    def load_all(self, ids):
        return [effect for effect_id in sorted(set(ids)) if (effect := self.load(effect_id))]

    def by_key(self, tenant, key):
        return next((one for one in self.tables.where(idempotency_key=key) if one.intent.tenant == tenant), None)

    def newer_than(self, ids, versions):
        seen = zip(map(self.load, ids), versions, strict=True)
        return [effect for effect, version in seen if effect and effect.version > version]

    def join(self, effect, conversation):
        """Nothing in the simulation reads a conversation."""

    def ids_under_other_definitions(self, digests, names):
        return [
            one.id
            for one in self.tables.rows.values()
            if not one.settled and (one.intent.action not in names or one.intent.definition not in digests)
        ]

    def ids_without_known_fate(self):
        return [one.id for one in self.tables.rows.values() if one.status in (*UNSENT_OR_SENDING, "unknown")]

    def inbox(self):
        return [
            one.id
            for one in self.tables.rows.values()
            if one.open_handoff or one.status in ("awaiting_approval", "unknown") or one.correction_owed
        ]


def _stands(effect):
    return not effect.settled or effect.status in ("confirmed", "acknowledged")


def _twin_number(effect):
    return effect.intent.twin_number


class Related(Part):
    def next_numbers(self, intent):
        twins, lane = self.tables.where(duplicate_key=intent.duplicate_key), self.tables.where(lane=intent.lane)
        return max(map(_twin_number, twins), default=-1) + 1, max((one.intent.turn for one in lane), default=-1) + 1

    def possible_twins(self, intent, former_key, since):
        tables = self.tables
        found = [one for one in tables.where(input_key=intent.input_key) if not one.settled]
        for key in (intent.duplicate_key, former_key):
            twins = sorted(tables.where(duplicate_key=key), key=_twin_number)
            assert len(twins) < MAX_TWINS, "the limits on a search for twins are not mirrored"
            recent = (one for one in twins if not one.settled or one.updated_at > since)
            found += [*twins[-1:], *(one for one in recent if one.status not in ("rejected", "canceled", "superseded"))]
        return tables.effects.load_all([*(one.id for one in found), *tables.aliases[intent.duplicate_key]])

    def retries(self, intent):
        twins = self.tables.where(duplicate_key=intent.duplicate_key)
        later = [one for one in twins if one.intent.twin_number > intent.twin_number]
        found = {one.id: one for one in (*later, *self.tables.where(retry_of=intent.id))}
        return [found[name] for name in sorted(found)]

    def add_aliases(self, aliases):
        for key, effect_id in aliases:
            self.tables.aliases[key].add(effect_id)

    def in_doubt(self, doubt_key):
        found = self.tables.where(doubt_key=doubt_key)
        return self.tables.effects.load_all(one.id for one in found if one.status in IN_DOUBT)

    def _lane(self, intent):
        return sorted(filter(_stands, self.tables.where(lane=intent.lane)), key=lambda one: -one.intent.turn)

    def earlier(self, intent):
        found = (one for one in self._lane(intent) if one.intent.turn < intent.turn)
        return sorted(found, key=lambda one: one.status not in UNSENT_OR_SENDING)[:MAX_RELATED]

    def later(self, intent):
        return [one for one in self._lane(intent) if one.intent.turn > intent.turn][:MAX_RELATED]

    def changers(self, tenant, subject):
        found = (one for one in self.tables.where(subject=subject) if _stands(one) or one.status == "superseded")
        named = (one for one in found if one.intent.tenant == tenant and one.intent.changes is not None)
        return sorted(named, key=lambda one: one.id, reverse=True)[:MAX_RELATED]

    def holders(self, tenant, reference):
        found = (one for one in self.tables.where(tenant=tenant) if one.reference == reference and _stands(one))
        return sorted(found, key=lambda one: (one.intent.created_at, one.id), reverse=True)[:MAX_RELATED]

    def rivals(self, intent, record_keys):
        def is_rival(one):
            if one.reference in record_keys and one.record_key not in record_keys.values():
                return True
            if not one.settled:
                is_unsure = one.reference is None or one.matched_by == "operator"
                return is_unsure and one.status in (*IN_DOUBT, "pending", "acknowledged")
            if one.reference is not None or (one.intent.lane is not None and one.matched_by is not None):
                return False
            if one.status == "contradicted" and one.id in self.tables.timers:
                return True
            return one.status in ("confirmed", "acknowledged", "contradicted") and one.updated_at >= intent.created_at

        return [one for one in self.tables.where(connection=intent.connection) if one.id != intent.id and is_rival(one)]

    def owned(self, record_keys, other_than):
        return {
            one.record_key
            for one in self.tables.rows.values()
            if one.reference in record_keys and one.record_key in record_keys.values() and one.id != other_than
        }


class Budgets(Part):
    def spent(self, budget_key, since, other_than):
        spends = self.tables.spends[budget_key]
        held = (one for one in spends.values() if one.at > since and not one.given_back and one.effect_id != other_than)
        return sum((one.amount for one in held), Decimal(0)), max(spends, default=-1) + 1


class Pauses(Part):
    def holding(self, intent):
        names = (("action", intent.action), ("connection", intent.connection))
        return next((name for kind, name in names if (intent.tenant, kind, name) in self.tables.paused), None)

    def in_force(self, tenant):
        return [pause for (owner, *_), pause in sorted(self.tables.paused.items()) if owner == tenant]

    def pause(self, tenant, kind, name, by, note):
        self.tables.paused.setdefault((tenant, kind, name), {"kind": kind, "name": name, "paused_by": by, "note": note})
        self._wake(tenant, kind, name)

    def resume(self, tenant, kind, name):
        self.tables.paused.pop((tenant, kind, name), None)
        self._wake(tenant, kind, name)

    def _wake(self, tenant, kind, name):
        for effect in self.tables.where(**{kind: name}):
            if effect.status == "queued" and effect.intent.tenant == tenant:
                self.tables.timers.wake(effect.id, self.tables.now())


class Catches:
    def duplicate(self, *_):
        """Only the report reads what is counted here."""


class Definitions:
    def __init__(self):
        self._sources = {}

    def publish(self, digest, source):
        self._sources.setdefault(digest, source)

    def source(self, digest):
        return self._sources.get(digest)


class Rates:
    def __init__(self, now):
        self._now, self._free_at = now, {}

    def reserve(self, name, gap_seconds, patience):
        wait = max(self._free_at.get(name, 0) - self._now(), 0)
        if wait <= patience:
            self._free_at[name] = self._now() + wait + gap_seconds
        return wait <= patience, wait

    def hold(self, name, seconds):
        if name in self._free_at:
            self._free_at[name] = max(self._free_at[name], self._now() + seconds)
