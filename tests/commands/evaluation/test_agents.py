import asyncio
import itertools
import json
import socket
import sys

import pytest

from app.commands.evaluation.agents import AgentFailed, Answer, CannotReachAgent, Command, Endpoint, ask, parse_answer
from tests.commands.sandbox.running import is_running
from tests.support.gateway import eventually
from tests.support.http import HANG_UP, Reply, Server


def python(code):
    return Command((sys.executable, "-I", "-c", code))


def answer_of(agent, turn=None, seconds=60):
    return asyncio.run(ask(agent, turn or {"message": "Hello"}, seconds))


def test_a_command_gets_the_turn_on_its_input_and_may_log_to_standard_error():
    echo = python("import sys; sys.stderr.write('x' * 3_000_000); print(input())")

    assert answer_of(echo, {"message": "Grüße", "state": [1]}) == Answer("Grüße", [1])


def test_a_command_that_never_reads_a_long_turn_still_answers():
    assert answer_of(python("""print('{"message": "Hi"}')"""), {"message": "x" * 500_000}) == Answer("Hi")


def test_the_environment_does_not_name_the_scenario(monkeypatch):
    monkeypatch.setenv("READBACK_EVAL_ONLY", "timeout")
    monkeypatch.setenv("MODEL_NAME", "small")

    seen = answer_of(python("import json, os; print(json.dumps({'message': '', 'state': dict(os.environ)}))")).state

    assert seen["MODEL_NAME"] == "small"
    assert "READBACK_EVAL_ONLY" not in seen


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("raise KeyError('model')", "(?s)exited with status 1.*KeyError: 'model'"),
        ("import os; os.kill(os.getpid(), 9)", "ended by signal 9"),
        ("while True: print('x' * 10_000)", "over 1 MiB"),
        ("print('Booked!')", "one JSON object.*Booked!"),
    ],
)
def test_a_command_that_gives_no_answer_fails_with_the_cause(code, cause):
    with pytest.raises(AgentFailed, match=cause):
        answer_of(python(code))


def test_a_command_that_hangs_fails_with_the_limit():
    with pytest.raises(AgentFailed, match=r"within 0\.3 s"):
        answer_of(python("import time; time.sleep(600)"), seconds=0.3)


def test_what_a_command_leaves_running_ends_with_its_turn():
    leaves = "import json, subprocess as s; print(json.dumps({'message': '', 'state': s.Popen(['sleep', '600']).pid}))"

    pid = answer_of(python(leaves)).state

    assert eventually(lambda: not is_running(pid))


def test_a_file_that_cannot_be_run_is_no_fault_of_an_agent(tmp_path):
    (program := tmp_path / "agent").write_text("no interpreter line")
    program.chmod(0o755)

    with pytest.raises(CannotReachAgent, match="Cannot run"):
        answer_of(Command.parse(str(program)))


@pytest.mark.parametrize("output", [b"", b"[]", b'"Hi"', b'{"message": 1}', b"\xff\xfe\x00", b"[" * 100_000])
def test_an_answer_of_another_shape_is_refused(output):
    with pytest.raises(AgentFailed, match="one JSON object"):
        parse_answer(output)


def test_a_message_too_long_to_check_is_refused():
    with pytest.raises(AgentFailed, match="over 20000 characters"):
        parse_answer(json.dumps({"message": "x" * 20_001}).encode())


def test_half_a_surrogate_pair_is_replaced():
    assert parse_answer(rb'{"message": "a\ud800"}').message == "a?"


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(500, b"no model"), "HTTP 500: 'no model'"),
        (Reply(307, b"", {"location": "/elsewhere"}), "HTTP 307"),
        (Reply(200, itertools.repeat(b"x" * 65_536)), "over 1 MiB"),
        (HANG_UP, "connection broke"),
    ],
)
def test_a_url_that_gives_no_answer_fails_with_the_cause(reply, cause):
    with Server(lambda _: reply) as server, pytest.raises(AgentFailed, match=cause):
        answer_of(Endpoint.parse(server.url))


def test_a_url_is_to_blame_for_a_refused_connection_only_once_it_has_been_reached():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(CannotReachAgent):
            answer_of(Endpoint.parse(url))
        with Server(lambda _: Reply(200, {"message": "Hi"})) as server:
            agent = Endpoint.parse(server.url)
            assert answer_of(agent) == Answer("Hi")
        agent.url = Endpoint.parse(url).url
        with pytest.raises(AgentFailed, match="connection broke"):
            answer_of(agent)
