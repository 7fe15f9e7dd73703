"""Runs labelled drafts through the message check, and counts its errors."""

import asyncio
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from app.commands.score_check.drafts import Draft
from app.config.judge import JudgeSettings
from app.engine.messages.judge import Judge
from app.language.check import Checked, Verdict, check_message


@dataclass(frozen=True)
class Score:
    draft: Draft
    checked: Checked
    time_ms: float

    @property
    def is_wrong(self) -> bool:
        return (self.checked.verdict is Verdict.SUPPORTED) != self.draft.must_pass

    @property
    def column(self) -> str:
        return f"{self.draft.label} {'stopped' if self.draft.must_pass else 'passed'}"


async def score(drafts: Sequence[Draft], settings: JudgeSettings | None, parallel: int) -> tuple[list[Score], int]:
    """The scores, and how many calls to the judge failed."""
    judge, turns = Judge(settings) if settings else None, asyncio.Semaphore(parallel)

    async def one(draft: Draft) -> Score:
        async with turns:
            started = time.perf_counter()
            checked = check_message(draft.message, draft.standings, draft.context)
            if judge and (readings := await judge.read(draft.message, checked, draft.standings, draft.context)):
                checked = check_message(
                    draft.message, draft.standings, draft.context, readings, overrule=judge.reads_all
                )
            return Score(draft, checked, (time.perf_counter() - started) * 1000)

    try:
        return await asyncio.gather(*map(one, drafts)), judge.failures if judge else 0
    finally:
        if judge:
            await judge.close()


def _share(scores: list[Score]) -> str:
    wrong = sum(one.is_wrong for one in scores)
    return f"{wrong}/{len(scores)} ({wrong / len(scores):.1%})" if scores else "-"


def table(scores: Sequence[Score]) -> Iterator[str]:
    """Markdown, in which every cell counts errors."""
    columns = sorted({one.column for one in scores}, key=lambda name: (name.endswith("stopped"), name))
    groups: dict[str, list[Score]] = defaultdict(list)
    for one in sorted(scores, key=lambda one: one.draft.group):
        groups[one.draft.group].append(one)
    yield f"| drafts | {' | '.join(columns)} | median ms | 95th percentile ms |"
    yield "|---" * (len(columns) + 3) + "|"
    for name, group in [*groups.items(), *([("all", list(scores))] if len(groups) > 1 else [])]:
        times = sorted(one.time_ms for one in group)
        cells = [_share([one for one in group if one.column == column]) for column in columns]
        yield f"| {name} | {' | '.join(cells)} | {statistics.median(times):.1f} | {times[len(times) * 95 // 100]:.1f} |"


def errors(scores: Sequence[Score]) -> Iterator[str]:
    for one in scores:
        if one.is_wrong:
            stopped = [
                f"{each.reason}: {each.text!r}" for each in one.checked.sentences if each.replacement is not None
            ]
            yield f"{one.draft.name} | {one.column} | {'; '.join(stopped) or repr(one.draft.message)}"
