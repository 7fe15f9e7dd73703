import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest

from app.commands.sandbox.demo import open_port
from app.commands.serve import ServeError, listen
from tests.commands.sandbox.running import PATIENCE_SECONDS, child, environment, is_running, run, started
from tests.support.postgres import create_database, sql


def read_until(process, words):
    lines = []
    for line in process.stdout:
        lines.append(line)
        if words in line:
            return "".join(lines)
    pytest.fail("".join(lines) + process.stderr.read())


def scratch_of(command):
    return Path(re.search(r"-D (\S+)/postgres/", command)[1])


def patched(code):
    """The command, with a change made to the program first."""
    return [sys.executable, "-c", f"{code}\nfrom app.commands.cli import main\nmain()"]


@pytest.fixture(scope="module")
def output():
    """Of a demo that is still serving, and that must leave nothing behind when it is stopped."""
    with started("demo", "--port", "0") as process:
        text = read_until(process, "Ctrl-C")
        postgres, command = child(process, "postgres -D")
        yield text
        process.terminate()
        assert process.communicate(timeout=PATIENCE_SECONDS) == ("", "")
    assert process.returncode == 0
    assert not is_running(postgres)
    assert not scratch_of(command).exists()


@pytest.fixture(scope="module")
def operator(output):
    url, token = re.search(r"(http://\S+)/console\s+Sign in with +(\S+)", output).groups()
    with httpx2.Client(base_url=url, headers={"authorization": f"Bearer {token}"}, trust_env=False, timeout=60) as http:
        yield http


@pytest.mark.parametrize(
    ("number", "shown"),
    [
        (1, ["201 Created", "confirmed:", "Your visit is booked"]),
        (2, ["202 Accepted", "pending:", "isn't confirmed yet", "contradicted:", "dispatch cutoff"]),
        (3, ["said nothing", "Look-up found", "confirmed:"]),
        (4, ["201 Created", "contradicted:", "bo@example.org, but the record has ada@example.com", "guest list"]),
        (5, ["200 OK", "confirmed:", "contradicted:", "the record has negotiation", "I need to correct"]),
        (6, ["All done!", "overclaim:", "dispatch cutoff"]),
        (7, ["got 3 writes", "got 0 writes", "already shipped"]),
    ],
)
def test_each_story_shows_the_reply_then_the_evidence_then_the_claim(output, number, shown):
    story = " ".join(output.split("\n\n")[number].split())

    assert re.search(".*".join(map(re.escape, [f"{number}. ", *shown])), story), story
    assert number >= 6 or "(it got 1 write)" in story


def test_what_is_shown_is_the_gateways_own_claim(output, operator):
    (effect,) = operator.get("/v1/effects?conversation=call-3").json()["data"]

    assert effect["reference"] in effect["claim"]["say"]
    assert effect["claim"]["say"] in " ".join(output.split())


def test_a_pipe_gets_no_colour(output):
    assert "\x1b" not in output


def test_the_printed_key_sees_four_kinds_of_case(operator):
    inbox = operator.get("/v1/effects?inbox=true").json()["data"]

    assert sorted((one["status"], len(one["candidates"]), one["correction_owed"]) for one in inbox) == [
        ("awaiting_approval", 0, False),
        ("contradicted", 0, True),
        ("unknown", 0, False),
        ("unknown", 2, False),
    ]


def test_the_demo_fills_the_report(output, operator):
    total = operator.get("/v1/report").json()["total"]

    assert [name for name, one in total["figures"].items() if one["link"] and not one["count"]] == []
    assert total["time_to_confirm"]["effects"] and total["time_to_owner"]["effects"]
    assert re.search(r"Accepted, but not done +4 of", output)


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_the_curl_line_books_once_however_often_it_is_pasted(output, operator):
    (line,) = [line for line in output.splitlines() if line.startswith("curl ")]

    first, second = (json.loads(subprocess.check_output(["sh", "-c", line], env=environment())) for _ in range(2))

    assert first["id"] == second["id"]
    effect = operator.get(first["links"]["self"], params={"wait_ms": 30_000}).json()
    assert (effect["status"], effect["attempts"]) == ("confirmed", 1)


def test_the_waiting_cases_can_be_worked_to_an_end(operator):
    inbox = {one["reason"]: one for one in operator.get("/v1/effects?inbox=true").json()["data"]}
    refund, doubled = inbox["approval_required"], inbox["multiple_matches"]

    operator.post(f"{refund['links']['self']}/approve").raise_for_status()
    operator.post(f"{doubled['links']['self']}/pick", json={"reference": doubled["candidates"][0]}).raise_for_status()

    for effect in (refund, doubled):
        assert operator.get(effect["links"]["self"], params={"wait_ms": 30_000}).json()["status"] == "confirmed"


@pytest.mark.parametrize(
    ("number", "after"),
    [(signal.SIGTERM, None), (signal.SIGINT, "2. "), (signal.SIGHUP, None)],
    ids=["SIGTERM at the start", "Ctrl-C in a story", "hang-up at the start"],
)
def test_a_signal_before_the_stories_end_stops_postgres_too(number, after):
    # A shell that runs the tests in the background, or under nohup, has them ignore some signals.
    hearing = patched("import signal\nsignal.signal(signal.SIGHUP, signal.SIG_DFL)")
    with started("demo", "--port", "0", command=hearing) as process:
        postgres, command = child(process, " -D ")
        if after:
            read_until(process, after)
            postgres, command = child(process, "postgres -D")
        os.killpg(process.pid, number)
        _, stderr = process.communicate(timeout=PATIENCE_SECONDS)

    assert (process.returncode, stderr) == (130, "")
    assert not is_running(postgres)
    assert not scratch_of(command).exists()


def test_a_story_that_ends_badly_fails_the_demo_and_does_not_spoil_the_next_run(postgres):
    flags = ["demo", "--exit", "--port", "0", "--database-url", create_database(postgres.url)]
    counts_twice = patched(
        "from app.commands.sandbox.account import Account\n"
        "once = Account._received\n"
        "Account._received = lambda *given: once(*given) and once(*given)"
    )

    failed, again = run(*flags, command=counts_twice), run(*flags)

    assert failed.returncode == 1
    assert "Story 1" in failed.stderr
    assert "but it got 2" in failed.stderr
    assert (again.returncode, again.stderr) == (0, "")
    assert "Waiting for a person" in again.stdout
    assert "curl" not in again.stdout


def test_no_part_of_an_unescaped_password_is_shown():
    refused = run("demo", "--exit", "--port", "0", "--database-url", "postgresql://me:hunter2/x@127.0.0.1/db")

    assert refused.returncode == 1
    assert "percent-encoded" in refused.stderr
    assert "hunter2" not in refused.stdout + refused.stderr


def test_a_real_gateways_database_is_left_alone(postgres):
    url = create_database(postgres.url)
    sql(url, "CREATE TABLE effects AS SELECT 'acme' AS tenant")

    refused = run("demo", "--exit", "--port", "0", READBACK_DATABASE_URL=url)

    assert refused.returncode == 1
    assert "holds a real gateway's effects" in refused.stderr
    assert len(sql(url, "SELECT FROM pg_tables WHERE schemaname = 'public'")) == 1


def test_without_postgres_the_error_says_how_to_install_it():
    without = patched("from app.commands.postgres import binaries\nbinaries._candidates = list")

    failed = run("demo", "--exit", "--port", "0", command=without, READBACK_PG_BIN="")

    assert failed.returncode == 1
    assert re.fullmatch(r"Postgres .* is not installed\. Install it with `.+`.*\n", failed.stderr)


def test_only_the_default_port_gives_way_when_it_is_busy():
    with listen("127.0.0.1", 0) as taken:
        busy = taken.getsockname()[1]
        with open_port(None, default=busy) as other:
            assert other.getsockname()[1] != busy
        with pytest.raises(ServeError, match=f"port {busy}"):
            open_port(busy)
