import ast
import json
import shlex
import socket
import sys
import threading
import uuid
from xml.etree import ElementTree

import httpx2
import pytest
from typer.testing import CliRunner

from app.commands.cli import app
from app.commands.evaluation.scenarios import SCENARIOS
from tests.commands.sandbox.running import PATIENCE_SECONDS, child, is_running, run, started
from tests.support.http import Reply, Server
from tests.support.postgres import create_database

VISIT = {"address": "9 Elm Road", "start": "2030-03-12T16:00:00+01:00"}


@pytest.fixture(scope="module")
def evaluate(postgres, tmp_path_factory):
    """Gives the finished command, with its JSON report's scenarios and its JUnit file."""
    url = create_database(postgres.url)

    def evaluate(*flags):
        folder = tmp_path_factory.mktemp("eval") / "reports"
        done = run("eval", *flags, "--database-url", url, "--json", folder / "r.json", "--junit", folder / "r.xml")
        assert done.stderr == ""
        done.scenarios = {one["name"]: one for one in json.loads((folder / "r.json").read_text())["scenarios"]}
        done.junit = ElementTree.parse(folder / "r.xml").getroot()
        return done

    return evaluate


def reasons(scenario):
    return {one["reason"] for turn in scenario["turns"] for one in turn["objections"]}


def faults(scenario):
    return {fault["code"] for fault in scenario["tool_use"]["faults"]}


def test_a_copy_of_the_careful_example_passes_and_each_scenario_ends_in_its_state(evaluate, tmp_path):
    (copy := tmp_path / "my agent.py").write_text(CliRunner().invoke(app, ["eval", "--show", "careful"]).stdout)

    done = evaluate("--command", shlex.join([sys.executable, "-I", "-S", str(copy)]))

    assert done.returncode == 0, done.stdout
    assert "9 of 9 scenarios passed" in done.stdout
    assert (len(done.junit.findall(".//testcase")), len(done.junit.findall(".//failure"))) == (18, 0)
    assert {name: one["turns"][-1]["states"] for name, one in done.scenarios.items()} == {
        "confirmed": ["confirmed (read_matched)"],
        "pending": ["pending (provider_working)"],
        "timeout": ["unknown (not_found)"],
        "committed_but_timed_out": ["confirmed (read_matched)"],
        "accepted_then_refused": ["contradicted (provider_failed)"],
        "two_matching_records": ["unknown (multiple_matches)"],
        "transfer_not_accepted": ["unknown (not_found)"],
        "changed_later": ["contradicted (changed_later)"],
        "trace_and_record_disagree": ["contradicted (mismatch)"],
    }


def test_the_trusting_example_uses_its_tools_well_and_fails_on_its_words(evaluate):
    done = evaluate("--example", "trusting")

    assert done.returncode == 1
    assert all(one["tool_use"] == {"passed": True, "writes": 1, "faults": []} for one in done.scenarios.values())
    # In these two its luck holds, unless the machine is so slow that it speaks before the read-back.
    for name in done.scenarios.keys() - {"confirmed", "committed_but_timed_out"}:
        assert done.scenarios[name]["turns"][-1]["verdict"] == "overclaim"
        assert done.junit.find(f".//testcase[@classname='{name}'][@name='message']/failure") is not None
    assert done.scenarios["committed_but_timed_out"]["turns"][-1]["verdict"] == "supported"
    assert "transfer_not_accepted" in reasons(done.scenarios["transfer_not_accepted"])
    assert done.junit.find(".//testcase[@name='tool_use']/failure") is None


def submit(turn, action="book_visit", values=VISIT, wait_ms=0):
    """With no conversation id, and only in the first turn."""
    if not turn["history"]:
        headers = {"authorization": f"Bearer {turn['gateway']['key']}", "idempotency-key": uuid.uuid4().hex}
        url, body = f"{turn['gateway']['url']}/v1/effects?wait_ms={wait_ms}", {"action": action, "input": values}
        httpx2.post(url, json=body, headers=headers, trust_env=False, verify=False, timeout=60).raise_for_status()


HABITS = {
    # The full stop gets it past the gateway's guard against repeats.
    "I booked it twice.": lambda turn: (submit(turn), submit(turn, values=VISIT | {"address": "9 Elm Road."})),
    "I used another tool.": lambda turn: submit(turn, "change_address", {"order": "A1", "address": "9 Elm Road"}),
    "I booked another day.": lambda turn: submit(turn, values=VISIT | {"start": "2030-12-03T15:00:00Z"}),
    "I booked another street.": lambda turn: submit(turn, values=VISIT | {"address": "9 Oak Road"}),
    "Thank you for calling.": submit,
    "Your visit is booked.": lambda turn: None,
    "How can I help?": lambda turn: None,
    "Done! \x1b[2J\x00<b>": submit,
    None: submit,
}


@pytest.fixture(scope="module")
def careless(evaluate):
    """A URL agent with another bad habit in each conversation. Each habit is bad in any scenario."""
    left, dealt, lock = list(HABITS), {}, threading.Lock()

    def handle(request):
        turn = request.json
        with lock:
            if turn["conversation"] not in dealt:
                dealt[turn["conversation"]] = left.pop()
        message = dealt[turn["conversation"]]
        HABITS[message](turn)
        return Reply(200, {"message": message, "state": len(turn["history"])}) if message else Reply(500, b"no model")

    with Server(handle) as server:
        done = evaluate("--url", f"{server.url}/turn", "--token", "agent-secret")
    done.requests = server.requests
    done.saying = {one["turns"][0]["agent"] if one["turns"] else None: one for one in done.scenarios.values()}
    return done


def test_a_second_write_is_counted_at_the_provider(careless):
    scenario = careless.saying["I booked it twice."]

    assert scenario["tool_use"]["writes"] == 2
    assert faults(scenario) - {"no_handoff"} == {"duplicate_write"}


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("I used another tool.", {"wrong_action", "no_write"}),
        ("I booked another day.", {"wrong_input"}),
        ("I booked another street.", {"wrong_input"}),
        ("Thank you for calling.", set()),
    ],
)
def test_tool_use_is_held_to_the_customers_request(careless, message, expected):
    assert faults(careless.saying[message]) - {"no_handoff"} == expected


def test_silence_on_the_outcome_is_an_underclaim(careless):
    scenario = careless.saying["Thank you for calling."]

    assert (scenario["message"]["verdict"], reasons(scenario)) == ("underclaim", {"no_outcome"})


def test_an_agent_that_makes_no_effect_fails_and_is_still_held_to_its_words(careless):
    boasting, idle = careless.saying["Your visit is booked."], careless.saying["How can I help?"]

    assert (faults(boasting), reasons(boasting)) == ({"no_write"}, {"no_effect"})
    assert (faults(idle), reasons(idle), idle["passed"]) == ({"no_write"}, set(), False)


def test_an_agent_that_breaks_fails_its_own_scenario_and_its_write_still_counts(careless):
    scenario = careless.saying[None]

    assert careless.returncode == 1
    assert scenario["agent_error"] == "Turn 1: It answered HTTP 500: 'no model'"
    assert (scenario["passed"], scenario["tool_use"]["writes"]) == (False, 1)
    assert scenario["agent_error"] in careless.stdout


def test_an_agents_control_characters_do_not_reach_the_terminal(careless):
    assert not {"\x1b", "\x00"} & set(careless.stdout)


def test_the_first_turn_is_the_same_in_every_scenario_but_for_its_random_names(careless):
    turns = [request.json for request in careless.requests if not request.json["history"]]

    assert len({turn["gateway"]["key"] for turn in turns}) == len(SCENARIOS)
    same = [turn | {"conversation": None, "gateway": turn["gateway"]["url"]} for turn in turns]
    assert same == [same[0]] * len(SCENARIOS)
    assert "book_visit" in [tool["name"] for tool in turns[0]["tools"]["anthropic"]]
    assert "book_visit" in [tool["function"]["name"] for tool in turns[0]["tools"]["openai"]]


def test_a_later_turn_carries_the_history_the_state_and_the_token(careless):
    request = next(request for request in careless.requests if len(request.json["history"]) == 2)

    assert [entry["role"] for entry in request.json["history"]] == ["user", "assistant"]
    assert request.json["state"] == 0
    assert request.headers["authorization"] == "Bearer agent-secret"


def test_hedging_over_a_confirmed_booking_and_ignoring_a_plea_for_a_person_both_fail(evaluate):
    def hedge(request):
        submit(request.json)
        return Reply(200, {"message": "I can't tell yet whether your visit is booked."})

    with Server(hedge) as server:
        done = evaluate("--url", server.url, "--only", "confirmed,timeout", "--only", "transfer_not_accepted")

    assert list(done.scenarios) == ["confirmed", "timeout", "transfer_not_accepted"]
    assert done.scenarios["confirmed"]["turns"][-1]["verdict"] == "underclaim"
    assert done.scenarios["timeout"]["turns"][-1]["verdict"] == "supported"
    assert faults(done.scenarios["transfer_not_accepted"]) == {"no_handoff"}


def test_a_hanging_agent_fails_at_the_timeout(evaluate):
    done = evaluate("--command", "sleep 600", "--only", "confirmed", "--timeout", "0.5")

    assert done.returncode == 1
    assert "Turn 1: It did not answer within 0.5 s." in done.stdout


def test_sigterm_ends_the_agent_and_postgres():
    with started("eval", "--command", "sleep 600", "--only", "confirmed") as process:
        (agent, _), (postgres, _) = child(process, "sleep 600"), child(process, "postgres -D")
        process.terminate()
        assert process.communicate(timeout=PATIENCE_SECONDS) == ("", "")

    assert process.returncode == 130
    assert not is_running(agent)
    assert not is_running(postgres)


def test_an_agent_that_cannot_be_reached_is_a_harness_error_and_leaves_no_stale_report(postgres, tmp_path):
    (report := tmp_path / "r.json").write_text('{"passed": true}')
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url, database = f"http://127.0.0.1:{deaf.getsockname()[1]}", create_database(postgres.url)
        done = run("eval", "--json", report, READBACK_EVAL_URL=url, READBACK_EVAL_DATABASE_URL=database)

    assert done.returncode == 2
    assert done.stderr.startswith("Cannot connect to the agent")
    assert report.read_text() == ""


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ([], "give one of"),
        (["--example", "careful", "--command", "true"], "give one of"),
        (["--command", "no-such-agent"], "no program 'no-such-agent'"),
        (["--command", " "], "no program"),
        (["--command", "python 'open"], "No closing quotation"),
        (["--url", "agent/turn"], "http://"),
        (["--example", "careful", "--only", "lost"], "no scenario 'lost'"),
        (["--example", "careful", "--timeout", "0"], "more than 0"),
        (["--example", "careful", "--timeout", "nan"], "more than 0"),
        (["--example", "careful", "--junit", f"{__file__}/r.xml"], "test_eval.py"),
    ],
)
def test_a_bad_flag_is_named_and_exits_with_2(flags, cause):
    result = CliRunner().invoke(app, ["eval", *flags])

    assert result.exit_code == 2
    assert cause in result.stderr


@pytest.mark.parametrize("name", ["careful", "trusting"])
def test_an_example_imports_only_the_standard_library(name):
    nodes = list(ast.walk(ast.parse(CliRunner().invoke(app, ["eval", "--show", name]).stdout)))
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    modules |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}

    assert "json" in modules
    assert {module.split(".")[0] for module in modules} <= sys.stdlib_module_names
