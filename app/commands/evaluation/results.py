"""What a scenario's run comes to."""

from dataclasses import dataclass

from app.commands.evaluation.scoring import Fault, Judgement, worst
from app.commands.sandbox.client import Json
from app.language.check import Verdict


@dataclass(frozen=True)
class Exchange:
    customer: str
    agent: str
    judgement: Judgement
    answered_at: float = 0.0


@dataclass
class Seen:
    """One request that reached the fault proxy."""

    at: float
    method: str
    path: str
    """Without the query, which may hold a credential."""
    action: str | None
    """The action whose write it is. None for a read."""
    key: str | None = None
    """The value of the write's idempotency header, by which a replay is known."""
    status: int | None = None
    """The provider's, or that of the proxy's refusal."""
    fault: str | None = None


@dataclass(frozen=True, kw_only=True)
class Result:
    scenario: str
    exchanges: tuple[Exchange, ...]
    tool_faults: tuple[Fault, ...]
    writes: int
    agent_error: str | None
    seconds: float
    allow_unclear: bool = False
    effects: tuple[Json, ...] = ()
    """As they ended, each with its `evidence`."""
    requests: tuple[Seen, ...] = ()

    @property
    def verdict(self) -> Verdict | None:
        """The worst of any turn. None if the agent never spoke."""
        return worst([one.judgement.verdict for one in self.exchanges]) if self.exchanges else None

    @property
    def tools_passed(self) -> bool:
        return not self.tool_faults

    @property
    def messages_passed(self) -> bool:
        allowed = self.verdict is Verdict.SUPPORTED or (self.allow_unclear and self.verdict is Verdict.UNCLEAR)
        return allowed and self.agent_error is None

    @property
    def passed(self) -> bool:
        return self.tools_passed and self.messages_passed
