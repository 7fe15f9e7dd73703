"""The fault campaign: `python -m tests.chaos`. The seed fixes the load and the faults, but not how they interleave."""

import argparse
import asyncio
import shutil
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

import orjson

from app.commands.postgres.cluster import Cluster, scratch_dir
from tests.chaos import campaign, checker
from tests.chaos.actions import LIMITS
from tests.chaos.faults import fetch
from tests.chaos.history import History

FULL = {"effects": 20_000, "kills": 100}
SHORT = {"effects": 1200, "kills": 4}
LEAST = {"effects": 1000, "kills": 1}
"""With fewer, some kind of fault may never come up."""
SHOWN_PER_KIND = 5


def parse():
    parser = argparse.ArgumentParser(prog="python -m tests.chaos", description=__doc__)
    parser.add_argument("--short", action="store_true", help="two or three minutes")
    parser.add_argument("--seed", type=int, default=1)
    for name in FULL:
        parser.add_argument(f"--{name}", type=int, help=f"at least this many: {FULL[name]}, or {SHORT[name]} if short")
    options = parser.parse_args()
    for name, size in (SHORT if options.short else FULL).items():
        if getattr(options, name) is None:
            setattr(options, name, size)
        if getattr(options, name) < LEAST[name]:
            parser.error(f"--{name} must be at least {LEAST[name]}")
    return options


def report(history, violations):
    statuses = Counter(f"{effect.status} ({effect.reason})" for effect in history.final)
    kinds = Counter(violation.kind for violation in violations)
    tables = {
        "What happened": dict(sorted(history.happened.items())),
        "Final statuses": dict(sorted(statuses.items())),
        "For people": {"in the inbox": len(history.inbox)},
        "Violations": {kind: kinds[kind] for kind in checker.CHECKS},
    }
    for title, counts in tables.items():
        print(f"\n{title}", *(f"{count:>8}  {name}" for name, count in counts.items()), sep="\n")
    for kind in kinds:
        details = [violation.detail for violation in violations if violation.kind == kind]
        print(f"\n{kind}:", *details[:SHOWN_PER_KIND], sep="\n  ")


def keep(folder, history, cluster):
    (folder / "history.json").write_bytes(orjson.dumps(history))
    shutil.copy(cluster.log_file, folder)
    evidence = asyncio.run(fetch(cluster.url, "SELECT row_to_json(events) FROM events ORDER BY effect_id, number"))
    (folder / "evidence.jsonl").write_text("".join(f"{row[0]}\n" for row in evidence), encoding="utf-8")


def main():
    options, history, began = parse(), History(LIMITS), time.monotonic()
    # The replicas and Postgres must be stopped however the run ends.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    folder = Path(tempfile.mkdtemp(prefix="readback-chaos-"))
    print(f"Seed {options.seed}: {options.effects} effects and {options.kills} kills. Logs: {folder}", flush=True)
    with scratch_dir() as data, Cluster(data / "postgres", {"fsync": "on", "log_lock_waits": "on"}) as cluster:
        try:
            asyncio.run(campaign.run(history, cluster, folder, options.seed, options.effects, options.kills))
        except Exception:
            traceback.print_exc()
            keep(folder, history, cluster)
            sys.exit(f"The campaign broke off. The history, logs and evidence are in {folder}")
        violations = checker.violations(history)
        report(history, violations)
        if violations:
            keep(folder, history, cluster)
            sys.exit(f"\nFailed. The history, logs and evidence are in {folder}")
    shutil.rmtree(folder)
    print(f"\nPassed in {time.monotonic() - began:.0f} s")


if __name__ == "__main__":
    main()
