"""`app.store.timers` in memory: the timer and the backlog of each row."""

from dataclasses import replace

from app.store.timers import CLAIM_SECONDS, Due, backlog_named


class Timers:
    def __init__(self, rows, dice, on_timer):
        self._rows, self._dice, self._on_timer = rows, dice, on_timer
        self._timers = {}
        """By effect: its backlog, and when it is due."""

    def __contains__(self, effect_id):
        return effect_id in self._timers

    def set(self, effect_id, backlog, due_at):
        if due_at is None:
            self._timers.pop(effect_id, None)
        else:
            self._timers[effect_id] = backlog, due_at
        # A worker probes a parked backlog whatever its timers, so there is work at once.
        self._on_timer(effect_id, 0 if backlog_named(backlog).is_parked else due_at)

    def wake(self, effect_id, now):
        self.set(effect_id, self._timers[effect_id][0], now)

    def due(self, now):
        earliest = {}
        for backlog, at in sorted(self._timers.values(), key=lambda timer: timer[1]):
            if at <= now or backlog_named(backlog).is_parked:
                earliest.setdefault(backlog, at)
        return Due(earliest, {}, 0)

    def _waiting(self, backlog, due_by):
        found = sorted((at, name) for name, (line, at) in self._timers.items() if line == backlog and at <= due_by)
        return [self._rows[name] for _, name in found]

    def _claimed(self, now, backlog, effects):
        unparked = replace(backlog_named(backlog), is_parked=False).name
        for effect in effects:
            self.set(effect.id, unparked, now + CLAIM_SECONDS)
        return [(unparked, effect) for effect in effects]

    def claim(self, now, wanted):
        found = {backlog: self._waiting(backlog, due_by)[:room] for backlog, (room, due_by) in wanted.items()}
        return [one for backlog, effects in found.items() for one in self._claimed(now, backlog, effects)]

    def claim_probe(self, now, parked):
        effects = self._waiting(parked, float("inf"))
        return self._claimed(now, parked, effects and [self._dice.choice(effects)])

    def renew(self, now, versions):
        for effect_id, version in versions.items():
            backlog, at = self._timers.get(effect_id, ("", float("inf")))
            if at < now + CLAIM_SECONDS / 2 and self._rows[effect_id].version == version:
                self.set(effect_id, backlog, now + CLAIM_SECONDS)

    def renew_deliveries(self, now, attempts):
        """The simulation has no endpoints."""

    def stranded(self, backlog, due_by, now, limit):
        def is_stranded(effect):
            if effect.paused_since is None:
                return effect.send_by > now and effect.gate is None
            is_overdue = effect.paused_since + effect.rules.deadline <= now
            return effect.gate.kind == "rate" and effect.handoff is None and is_overdue

        return [one for one in self._waiting(backlog, due_by) if one.status == "queued" and is_stranded(one)][:limit]
