"""Shows what a submit would do. It stores nothing, and calls a provider only for the action's `before` reads."""

from dataclasses import dataclass, replace
from typing import Any

from app.base.clock import Clock
from app.base.errors import invalid
from app.core import gates, queueing, twins
from app.core.changes import changed
from app.core.effect import GateKind
from app.core.gates import Verdict
from app.engine.gates import Gates, Passage, Purpose
from app.engine.neighbours import Neighbourhood, twin_request
from app.engine.planning import Planner, Submission
from app.language.wording import sentence_for
from app.store.store import Store
from app.views.preview import preview_of


@dataclass
class Previews:
    planner: Planner
    neighbourhood: Neighbourhood
    store: Store
    gates: Gates
    clock: Clock

    async def preview(self, submission: Submission) -> dict[str, Any]:
        if submission.request.performed:
            raise invalid("performed", "a write that has been made passes no gates, so there is nothing to preview")
        plan = await self.planner.plan(submission)
        await self.neighbourhood.named(submission)
        _, turn = await self.store.related.next_numbers(plan.intent)
        request, near, now = twin_request(submission, plan), await self.neighbourhood.around(plan), self.clock.now()
        twin = twins.verdict(request, near, now)
        effect = queueing.recorded(replace(plan.intent, turn=turn, second=twins.is_second(request, near, now))).effect
        passage = Passage(effect, plan.action, plan.scope, Purpose.INQUIRY, plan.write)
        verdicts: dict[GateKind, Verdict | None] = {}
        # Asking the rate gate would use up a call. The approval and the budgets may need what a failed read lacks.
        for kind in gates.ORDER[:-1]:
            if not (kind in (GateKind.APPROVAL, GateKind.BUDGET) and verdicts[GateKind.BEFORE]):
                verdicts[kind] = await self.gates.ask(passage, (kind,))
        confirmed = sentence_for(plan.action, plan.action.wording.confirmed, passage.scope)
        shown = passage.write.shown if passage.write else None
        return preview_of(
            changed(effect, reworded=passage.words), shown, verdicts, twin.effect if twin else None, confirmed, now
        )
