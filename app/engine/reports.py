"""What the gateway caught in a period."""

from app.config.model import Key
from app.engine.engine import Engine
from app.store.report import Tallies
from app.views.period import Period
from app.views.report import Report, ReportQuery


async def report_for(engine: Engine, caller: Key, wanted: ReportQuery) -> Report:
    """It counts the effects that the key could list."""
    period = Period.of(wanted.since, wanted.until, engine.clock.now())
    behind = await engine.store.digests.catch_up(caller.tenant)
    return Report(period, wanted.action, await Tallies(engine.store.db, caller).of(period, wanted.action), behind)
