"""The frameworks live in environments of their own under .tools, and are run as programs."""

import json
import os
import subprocess

from tests.support.gateway import AGENT, TOKENS
from tests.support.paths import ROOT

TOOLS = ROOT / ".tools"
NODE = TOOLS / "node/bin/node"
MODULES = TOOLS / "typescript/node_modules"
EXAMPLES = ROOT / "examples/agent"
SCRIPTED = ROOT / "tests/frameworks/scripted"


def run(*command, cwd=ROOT, url="", **variables):
    """What the command printed. It must succeed."""
    environment = os.environ | {
        "PATH": f"{NODE.parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": os.pathsep.join(map(str, [ROOT / "clients/python", EXAMPLES])),
        "READBACK_URL": url,
        "READBACK_TOKEN": TOKENS[AGENT],
    }
    done = subprocess.run(command, cwd=cwd, env=environment | variables, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def answer_of(*command, **options):
    return json.loads(run(*command, **options).splitlines()[-1])


def type_check(project, *files):
    options = ["--strict", "--noEmit", "--skipLibCheck", "--module", "nodenext", "--target", "es2023"]
    command = [NODE, MODULES / ".bin/tsc", *options, "--types", "node", *files]
    return subprocess.run(command, cwd=project, capture_output=True, text=True, timeout=300).stdout
