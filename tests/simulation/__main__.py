"""The seeded simulation: `python -m tests.simulation`. One seed gives one history."""

import argparse
import gc
import itertools
import os
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from tests.chaos import checker
from tests.simulation.account import account
from tests.simulation.search import judged, missing
from tests.simulation.world import simulate

SEEDS_AT_ONCE = 40
GC_THRESHOLD = 100_000
SHOWN_AT_ONCE = 20
SHOWN_PER_KIND = 8
PROGRESS_SECONDS = 30


def parse():
    parser = argparse.ArgumentParser(prog="python -m tests.simulation", description=__doc__)
    parser.add_argument("--effects", type=int, default=1_000_000, help="run seeds until there were this many")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="or until this time is up")
    parser.add_argument("--seed", type=int, default=1, help="the first seed")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="how many processes share the seeds")
    parser.add_argument("--explain", type=int, metavar="SEED", help="tell how this seed's violations came about")
    options = parser.parse_args()
    if min(options.effects, options.jobs, options.seconds) <= 0:
        parser.error("--effects, --seconds and --jobs must be above 0")
    return options


def explain(seed):
    world = simulate(seed)
    violations = checker.violations(world.history)
    for violation in violations:
        print(f"\n{violation.kind}: {violation.detail}", *account(world, violation.detail), sep="\n")
    print(f"\nSeed {seed}: {len(world.history.final)} effects, {len(violations)} violations")
    return bool(violations)


def search(options):
    happened, found, seeds = Counter(), [], itertools.count(options.seed)
    began = shown_at = time.monotonic()
    with ProcessPoolExecutor(options.jobs, initializer=gc.set_threshold, initargs=(GC_THRESHOLD,)) as pool:
        while happened["effects"] < options.effects and time.monotonic() - began < options.seconds:
            for seed, counts, violations in pool.map(judged, itertools.islice(seeds, SEEDS_AT_ONCE)):
                happened += counts
                found += [(seed, violation) for violation in violations]
                if violations and len(found) <= SHOWN_AT_ONCE:
                    print(f"seed {seed}: {violations[0].kind}", flush=True)
            if time.monotonic() - shown_at > PROGRESS_SECONDS:
                shown_at = time.monotonic()
                print(f"{happened['effects']} effects, {len(found)} violations", flush=True)
    print("\nWhat happened", *(f"{count:>8}  {name}" for name, count in sorted(happened.items())), sep="\n")
    kinds = Counter(violation.kind for _, violation in found) + Counter({"too few faults": len(missing(happened))})
    print("\nViolations", *(f"{kinds[kind]:>8}  {kind}" for kind in checker.CHECKS), sep="\n")
    for kind in kinds:
        details = [f"seed {seed}: {one.detail}" for seed, one in found if one.kind == kind] or missing(happened)
        print(f"\n{kind}:", *details[:SHOWN_PER_KIND], sep="\n  ")
    outcome, seconds = "Failed" if kinds else "Passed", time.monotonic() - began
    print(f"\n{outcome}: {happened['effects']} effects, seeds {options.seed} to {next(seeds) - 1}, {seconds:.0f} s")
    return bool(kinds)


def main():
    options = parse()
    sys.exit(search(options) if options.explain is None else explain(options.explain))


if __name__ == "__main__":
    main()
