"""A history, indexed for the checks."""

from collections import defaultdict

from tests.chaos.history import CREATES, NEVER, Call

_REFUSED = (403, 404, 409, 422)


def grouped(items, name):
    groups = defaultdict(list)
    for item in items:
        groups[getattr(item, name)].append(item)
    return groups


def has_failed(write, at):
    return write.failed_at is not None and write.failed_at <= at


def had_a_case(effect):
    """One that closed by itself reached nobody."""
    return effect.case not in (None, "no_longer_needed", "confirmed")


class Facts:
    def __init__(self, history):
        self.history, self.limits = history, history.limits
        self.final = {effect.id: effect for effect in history.final}
        self.lanes = grouped(history.final, "subject")
        self.arrived = grouped(history.writes, "effect")
        self.all_applied = [write for write in history.writes if write.record]
        self.applied = grouped(self.all_applied, "effect")
        self.makers = {write.record: write.effect for write in reversed(self.all_applied)}
        self.reads = grouped(history.reads, "effect")
        self.submits = grouped((call for call in history.calls if call.verb == "submit"), "key")
        self.acts = grouped((call for call in history.calls if call.about and call.code not in _REFUSED), "about")
        self.answers = [call for call in history.calls if call.effect]
        self.answers_about = defaultdict(list)
        for call in self.answers:
            self.answers_about[call.effect.id].append(call)
        self.accounts = [*self.answers, *(Call("list", NEVER, NEVER, 200, effect) for effect in history.final)]
        """Everything that the gateway said of an effect."""
        last_on_record = {write.record: write for write in self.all_applied}
        self.sound = {
            write.effect
            for write in last_on_record.values()
            if write.failed_at is None and write.reverted_at is None and not write.is_wrong
        }
        """The effects whose write has stood as asked ever since it was made."""

    def submits_of(self, effect_id):
        effect = self.final.get(effect_id)
        return self.submits[effect.key] if effect else []

    def request_of(self, effect_id):
        return next((call.body for call in self.submits_of(effect_id)), None) or {}

    def acted(self, effect_id, verb, by=NEVER, **body):
        """The acts of this kind that were asked for by then, and not refused."""
        return [
            call
            for call in self.acts[effect_id]
            if call.verb == verb and call.asked_at <= by and body.items() <= (call.body or {}).items()
        ]

    def showings(self, effect, by=NEVER):
        """The effect's own reads, up to then, that showed its wish fulfilled."""
        reads = self.reads[effect.id]
        return [read for read in reads if read.shown == "done" and read.wish == effect.wish and read.at <= by]

    def could_be_confirmed(self, effect, by=NEVER):
        return bool(self.showings(effect, by) or self.acted(effect.id, "resolve", by, outcome="happened"))

    def changers(self, effect):
        """The effects that were asked to change the record which it had created."""
        return self.lanes.get(effect.reference, []) if effect.kind in CREATES else []

    def later(self, effect):
        """The other effects on its subject or its record, but for those that were answered before it was asked for."""
        asked_at = min((call.asked_at for call in self.submits[effect.key]), default=0)
        return [
            other
            for other in (*self.lanes[effect.subject], *self.changers(effect))
            if other.id != effect.id and not any(call.at < asked_at for call in self.answers_about[other.id])
        ]
