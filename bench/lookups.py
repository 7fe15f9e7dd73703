"""What large look-ups cost a gateway: the CPU as the rows grow, and the stalls and memory with ten pages of 6.5 MB."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psutil

from app.commands.postgres.cluster import Cluster, scratch_dir
from tests.support.gateway import Gateway
from tests.support.http import HANG_UP, Reply
from tests.support.postgres import create_database
from tests.support.shop import Shop, booking, config

LARGE_ROWS = 57_000
LARGE_LOOKUPS = 10


def _lose_reply(gateway, shop, action, rows):
    """Submit a write whose record has to be found at the end of one long page."""
    branch = shop.branch()
    others = [
        {"id": f"r{n}", "n": n, "tag": "", "tags": ["a", "b"], "fee": {"x": 1.5}, "t": "x" * 26} for n in range(rows)
    ]
    head = json.dumps({"more": False, "rows": others}).encode()[:-2]
    branch.keeps_then(HANG_UP)
    branch.on_list = lambda _: Reply(200, head + b"," + json.dumps(*branch.records.values()).encode() + b"]}")
    return lambda: gateway.submit(action, {"branch": branch.name, "slot": "9:00"}, wait_ms=0), len(head)


def _growth(gateway, shop, process):
    for rows in (1, 500, 2000, 8000, 32000):
        submit, _ = _lose_reply(gateway, shop, "names_page", rows)
        before = sum(process.cpu_times()[:2])
        gateway.until(submit(), "confirmed", seconds=300)
        if rows > 1:
            print(f"{rows:>6} rows, `match` names `page`: {sum(process.cpu_times()[:2]) - before:.2f} CPU-seconds")


def _stalls(gateway, shop, process, action):
    prepared = [_lose_reply(gateway, shop, action, LARGE_ROWS) for _ in range(LARGE_LOOKUPS)]
    idle, asked = process.memory_info().rss, len(shop.requests)
    peak, longest = idle, 0.0
    with ThreadPoolExecutor(1) as pool:
        effects = [submit() for submit, _ in prepared]
        done = pool.submit(lambda: [gateway.until(effect, "confirmed", seconds=300) for effect in effects])
        while not done.done():
            began = time.perf_counter()
            gateway.call("GET", "/healthz")
            longest, peak = max(longest, time.perf_counter() - began), max(peak, process.memory_info().rss)
            time.sleep(0.01)
        done.result()
    pages = sum(one.method == "GET" and one.path.endswith("/records") for one in shop.requests[asked:])
    print(
        f"{LARGE_LOOKUPS} look-ups of {prepared[0][1] / 1e6:.1f} MB, {action}: {pages} pages fetched, /healthz took at "
        f"most {longest * 1000:.0f} ms, and memory went from {idle / 2**20:.0f} to {peak / 2**20:.0f} MB"
    )


def main():
    lookup = booking()["lookup"] | {"match": "size(page.rows) > 0 && item.tag == effect.id"}
    whole = {"plain": booking(timing={"watch": []}), "names_page": booking(lookup=lookup, timing={"watch": []})}
    with scratch_dir() as folder, Cluster(folder / "postgres") as cluster, Shop() as shop:
        for measure in (_growth, partial(_stalls, action="plain"), partial(_stalls, action="names_page")):
            gateway = Gateway(folder, config(shop, whole, {"timeout": "60s"}), create_database(cluster.url)).start()
            try:
                measure(gateway, shop, psutil.Process(gateway.process.pid))
            finally:
                gateway.stop()


if __name__ == "__main__":
    main()
