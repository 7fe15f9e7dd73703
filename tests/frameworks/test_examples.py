"""The TypeScript and curl examples against a live gateway, and every example against the demo."""

import os
import re
import subprocess
import sys

import pytest

from tests.clients.example_stories import DRAFT, EXAMPLES, Stories, gateway, printed  # noqa: F401
from tests.frameworks.programs import NODE
from tests.support.gateway import COMMAND, eventually
from tests.support.postgres import create_database

CURL = ["sh", EXAMPLES / "guarded_reply.sh"]


@pytest.fixture(params=["typescript", "curl"])
def example(request, project):
    return CURL if request.param == "curl" else [NODE, project / "guarded_reply.mts"]


class TestExample(Stories):
    pass


def test_every_example_runs_against_the_demo(project, postgres, tmp_path):
    output = tmp_path / "demo.txt"
    environment = {name: value for name, value in os.environ.items() if not name.startswith("READBACK_")}
    with output.open("w") as file:
        command = [*COMMAND, "demo", "--port", "0", "--database-url", create_database(postgres.url)]
        demo = subprocess.Popen(command, env=environment, stdout=file, stderr=file)
    try:
        eventually(lambda: "Serving until" in output.read_text() or demo.poll() is not None, 180)
        found = re.search(r"(http://\S+)/v1/effects .*Bearer ([\w-]+)", output.read_text())
        assert found, output.read_text()
        url, token = found.groups()
        commands = [CURL, [sys.executable, EXAMPLES / "guarded_reply.py"], [NODE, project / "guarded_reply.mts"]]
        for number, command in enumerate(commands):
            assert printed(command, url, f"call-{number}", f"Z{number}", "9 Elm Road", DRAFT, token=token) == DRAFT
        over_mcp = [sys.executable, EXAMPLES / "over_mcp.py"]
        assert printed(over_mcp, url, "Z9", "9 Elm Road", token=token) == "Order Z9 is now addressed to 9 Elm Road."
    finally:
        demo.terminate()
        demo.wait(60)
