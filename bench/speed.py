"""Confirmed effects per second, beside the peers. Rounds take turns, so that a busy moment hits them all."""

import statistics
import time

import uvloop

from bench import load
from bench.rig import Rig
from tests.support.postgres import sql

CLIENTS = (1, 32, 256)
SLOW_CLIENTS = 1000


def _measure(rig, target, action, clients, seconds):
    before, cpu, began = rig.writes(), target.cpu_seconds(), time.perf_counter()
    result = uvloop.run(load.run(target.port, clients, seconds, action))
    assert rig.writes() - before == result.count, "the provider's count of writes differs from the answers"
    if action == "book_watched":
        # The clock runs until the last re-read is done, or a backlog would pass for speed.
        while sql(target.database_url, "SELECT FROM effects WHERE next_check_at IS NOT NULL LIMIT 1"):
            time.sleep(0.1)
        result.per_second = result.count / (time.perf_counter() - began)
    result.cpu_ms = (target.cpu_seconds() - cpu) * 1000 / result.count
    return result


def _compare(rig, contenders, clients, seconds, rounds):
    results = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, (target, action) in contenders.items():
            results[name].append(_measure(rig, target, action, clients, seconds))
    bare = statistics.median(one.per_second for one in results["bare handler"])
    for name, runs in results.items():
        rate, median, p99, cpu = (
            statistics.median(getattr(one, figure) for one in runs)
            for figure in ("per_second", "median_ms", "p99_ms", "cpu_ms")
        )
        print(
            f"{clients:>7}  {name:<26}{rate:>11.0f}{rate / bare:>8.2f}{median:>11.1f}{p99:>9.1f}{cpu:>8.2f}", flush=True
        )


def main(seconds, rounds):
    with Rig() as rig:
        gateway, two = rig.gateway(), rig.gateway("--workers", "2")
        contenders = {
            "gateway": (gateway, "book"),
            "bare handler": (rig.peer("bench.bare"), "book"),
            "DBOS": (rig.peer("bench.workflow"), "book"),
            "gateway, with a re-read": (gateway, "book_watched"),
            "gateway, two processes": (two, "book"),
        }
        for target, action in contenders.values():
            _measure(rig, target, action, 32, 1)
        print(f"{'clients':>7}  {'':<26}{'per second':>11}{'x bare':>8}{'median ms':>11}{'p99 ms':>9}{'CPU ms':>8}")
        for clients in CLIENTS:
            _compare(rig, contenders, clients, seconds, rounds)
        print("With a provider that takes 200 ms for each call:")
        slow = {
            "gateway": (gateway, "book_slow"),
            "bare handler": (rig.peer("bench.bare", "/slow"), "book"),
            "gateway, two processes": (two, "book_slow"),
        }
        _compare(rig, slow, SLOW_CLIENTS, 2 * seconds, rounds)
        print(f"The gateway's memory after all of that: {gateway.megabytes():.0f} MB")
