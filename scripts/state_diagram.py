"""Draws the state diagram in docs/architecture.md from TRANSITIONS: python scripts/state_diagram.py."""

import re
from collections import defaultdict
from pathlib import Path

from app.core.effect import Status
from app.core.transitions import TRANSITIONS, Trigger

PAGE = Path(__file__).parent.parent / "docs" / "architecture.md"
RARE = {Trigger.SAID_TO_HAVE_HAPPENED, Trigger.SAID_NOT_TO_HAVE_HAPPENED, Trigger.RESTORED, Trigger.REPORTED}


def diagram() -> str:
    arrows = defaultdict(list)
    for (source, trigger), target in TRANSITIONS.items():
        if source is not target and trigger not in RARE:
            arrows[source, target].append(trigger)
    order = list(Status)
    lines = [
        f"    {source} --> {target}: {' / '.join(arrows[source, target])}"
        for source, target in sorted(arrows, key=lambda pair: [order.index(status) for status in pair])
    ]
    return "\n".join(["```mermaid", "stateDiagram-v2", f"    [*] --> {Status.QUEUED}", *lines, "```"])


def drawn(page: str) -> str:
    return re.sub(r"```mermaid.*?```", diagram(), page, flags=re.DOTALL)


if __name__ == "__main__":
    PAGE.write_text(drawn(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
