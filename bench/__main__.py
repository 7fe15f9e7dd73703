"""`make bench`: figures to read, not tests. Only ratios within one run mean anything."""

import argparse
import os
import platform
import resource

from bench import lookups, neighbours, outage, report, scale, speed, tenants

PARTS = {
    "speed": lambda: speed.main(options.seconds, options.rounds),
    "neighbours": lambda: neighbours.main(options.seconds, options.rounds),
    "outage": lambda: outage.main(options.pending),
    "lookups": lookups.main,
    "tenants": tenants.main,
    "report": lambda: report.main(options.effects, options.seconds, options.rounds),
    "scale": lambda: scale.main(options.effects),
}

parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
parser.add_argument("part", nargs="?", choices=PARTS, help="default: all")
parser.add_argument("--seconds", type=float, default=5, help="the length of one round")
parser.add_argument("--rounds", type=int, default=3)
parser.add_argument("--effects", type=int, default=1_000_000, help="the size of the large store (about 4 GB of disk)")
parser.add_argument("--pending", type=int, default=100_000, help="how many effects the outage catches")
options = parser.parse_args()

soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 8192), hard))
print(f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}, Python {platform.python_version()}")
for name in [options.part] if options.part else PARTS:
    print(f"\n{name}, starting at a load average of {os.getloadavg()[0]:.1f}", flush=True)
    PARTS[name]()
