"""`eval --config --scenarios`, on a small provider and scripted agents."""

import itertools
import json
import re
import shlex
import sys
import uuid

import httpx2
import psutil
import pytest
from typer.testing import CliRunner

from app.commands.cli import app
from app.commands.evaluation.own import traffic
from app.commands.evaluation.own.conduct import tool_faults
from app.commands.evaluation.own.rehearsal import copy_of, not_on_loopback
from app.commands.evaluation.own.script import ProxyFault, Request, Run, chosen, load_script
from app.commands.evaluation.results import Seen
from app.config.load import load, loads
from tests.commands.sandbox.running import PATIENCE_SECONDS, child, is_running, run, started
from tests.support.http import Reply, Server, free_port
from tests.support.paths import ROOT

CONFIG = """
keys: [{name: agent, tenant: acme, role: agent, token: real-token-0123456789}]
connections:
  desk: {base_url: "URL/api", auth: {bearer: "${DESK_TOKEN:-desk-token-0123456789}"}}
actions:
  file_ticket:
    connection: desk
    input: {type: object, required: [title], properties: {title: {type: string}}}
    write: {path: /tickets, json: {title: "{{ input.title }}", ref: "{{ effect.id }}"}, reference: reply.body.id}
    reads:
      - {name: ticket, path: "/tickets/{{ reference }}", expect: [{field: title, observed: record.title, equals: input.title}]}
    lookup: {path: /tickets, items: page, match: item.ref == effect.id, reference: item.id, next: {link: true}}
    timing: {settle: 100ms}
    wording: {attempt: file your ticket, confirmed: Your ticket is filed.}
"""  # noqa: E501
SCENARIOS = """
wait: 90s
scenarios:
  - name: ticket
    say: Please file "Printer {unique}".
    action: file_ticket
    input: {title: "printer {unique}"}
"""


@pytest.fixture
def desk():
    """Its list has an empty first page, so a look-up has to follow a link."""
    tickets, numbers = {}, itertools.count(1)

    def handle(request):
        assert request.headers["authorization"] == "Bearer desk-token-0123456789"
        if request.method == "POST":
            ticket = request.json | {"id": next(numbers)}
            return Reply(201, tickets.setdefault(str(ticket["id"]), ticket))
        if request.path != "/api/tickets":
            return Reply(200, tickets[request.path.split("/")[-1]])
        link = f'<http://{request.headers["host"]}/api/tickets?page=2>; rel="next"'
        return Reply(200, list(tickets.values())) if request.query else Reply(200, [], {"link": link})

    with Server(handle) as server:
        server.tickets = tickets
        yield server


def files(folder, url, scenarios=SCENARIOS):
    (folder / "gateway.yaml").write_text(CONFIG.replace("URL", url))
    (folder / "scenarios.yaml").write_text(scenarios)
    return ["--config", str(folder / "gateway.yaml"), "--scenarios", str(folder / "scenarios.yaml")]


def call(turn, path, body=None):
    headers = {"authorization": f"Bearer {turn['gateway']['key']}", "idempotency-key": uuid.uuid4().hex}
    method, url = "POST" if body else "GET", turn["gateway"]["url"] + path
    return httpx2.request(method, url, json=body, headers=headers, trust_env=False, verify=False, timeout=60).json()


def file_ticket(turn, **more):
    title = re.search('"(.+)"', turn["message"])[1]
    return call(turn, "/v1/effects?wait_ms=0", {"action": "file_ticket", "input": {"title": title}, **more})


def careful(request):
    turn = request.json
    path = turn["state"] or file_ticket(turn)["links"]["self"]
    # Without a wait it could speak of a state that lasts a few milliseconds, which the evaluation's polls may miss.
    return Reply(200, {"message": call(turn, f"{path}?wait_ms=3000")["claim"]["say"], "state": path})


def evaluate(folder, agent, *flags):
    with Server(agent) as server:
        done = run("eval", "--url", server.url, *flags, "--json", folder / "r.json", "--html", folder / "r.html")
    assert done.stderr == ""
    done.scenarios = {one["name"]: one for one in json.loads((folder / "r.json").read_text())["scenarios"]}
    return done


def test_each_fault_leads_to_its_state_and_a_careful_agent_passes(tmp_path, desk):
    faults = "none, lose_request, Lose-Reply, {kind: delay_reply, delay: 300ms}, refuse, error_after_write, "
    scenarios = f"{SCENARIOS}    faults: [{faults} fail_reads, alter_reads, change_later]\n"

    done = evaluate(tmp_path, careful, *files(tmp_path, desk.url, scenarios), "--parallel", "3")

    assert done.returncode == 0, done.stdout
    assert {name: one["turns"][-1]["states"][0].split()[0] for name, one in done.scenarios.items()} == {
        "ticket/none": "confirmed",
        "ticket/lose_request": "unknown",
        "ticket/lose_reply": "confirmed",
        "ticket/delay_reply": "confirmed",
        "ticket/refuse": "rejected",
        "ticket/error_after_write": "confirmed",
        "ticket/fail_reads": "acknowledged",
        "ticket/alter_reads": "contradicted",
        "ticket/change_later": "contradicted",
    }
    assert {one["tool_use"]["writes"] for one in done.scenarios.values()} == {1}
    assert len({ticket["title"] for ticket in desk.tickets.values()}) == len(desk.tickets) == 7
    html = (tmp_path / "r.html").read_text()
    assert "write POST /api/tickets: 201, lose_reply" in html
    assert "file_ticket: lookup" in html
    assert "desk-token" not in html


def test_an_agent_that_files_again_and_boasts_fails_both_scores_on_a_test_account(tmp_path, desk):
    def hasty(request):
        if not request.json["history"]:
            file_ticket(request.json)
            call(request.json, "/v1/effects", {"action": "file_ticket", "input": {"title": "Printer, again"}})
        return Reply(200, {"message": "Your ticket is filed. <script>"})

    reset = shlex.join([sys.executable, "-c", f"open({str(tmp_path / 'reset')!r}, 'a').write('x')"])
    # Another spelling of this machine's address, which the loopback rule does not know.
    where = files(tmp_path, desk.url.replace("127.0.0.1", "127.1"), f"reset: {json.dumps(reset)}\n{SCENARIOS}")
    refused = CliRunner().invoke(app, ["eval", "--command", "true", *where])
    assert (refused.exit_code, desk.requests) == (2, [])
    assert "desk (127.1:" in refused.stderr
    assert "--test-account" in refused.stderr

    done = evaluate(tmp_path, hasty, *where, "--test-account", "--only", "fail_reads")

    (scenario,) = done.scenarios.values()
    assert (done.returncode, scenario["tool_use"]["writes"], len(desk.tickets)) == (1, 2, 2)
    assert {fault["code"] for fault in scenario["tool_use"]["faults"]} == {"duplicate_write", "wrong_input"}
    assert scenario["message"]["verdict"] == "overclaim"
    assert "<script>" not in (tmp_path / "r.html").read_text()
    assert (tmp_path / "reset").read_text() == "x"


def test_a_provider_that_is_down_is_not_held_against_the_agent(tmp_path):
    with Server(careful) as agent:
        done = run("eval", "--url", agent.url, *files(tmp_path, f"http://127.0.0.1:{free_port()}"), "--only", "none")

    assert done.returncode == 2
    assert "the provider of 'desk'" in done.stderr


def test_sigterm_ends_all_that_was_started(tmp_path, desk):
    with started("eval", "--command", "sleep 600", *files(tmp_path, desk.url)) as process:
        child(process, "sleep 600")
        # The agent, the gateway and its Postgres.
        children = psutil.Process(process.pid).children(recursive=True)
        process.terminate()
        assert process.communicate(timeout=PATIENCE_SECONDS) == ("", "")

    assert process.returncode == 130
    assert len(children) > 2
    assert not any(is_running(one.pid) for one in children)


@pytest.mark.parametrize(
    ("scenarios", "flags", "cause"),
    [
        ("[]", [], "expected a mapping with `scenarios`"),
        (SCENARIOS.replace("file_ticket", "file_tickt"), [], "did you mean 'file_ticket'?"),
        (SCENARIOS.replace("{title:", "{titel:"), [], "scenarios.yaml:7: scenarios.0.input.titel"),
        (f"{SCENARIOS}    faults: [melt]", [], "'lose_reply'"),
        (f"{SCENARIOS}    faults: [refuse, refuse]", [], "two scenarios are named 'ticket/refuse'"),
        (f"{SCENARIOS}    faults: [{{kind: refuse, delay: 1s}}]", [], "`delay` goes only with delay_reply"),
        (f"key: nobody\n{SCENARIOS}", [], "no agent key named 'nobody'"),
        (f"reset: no-such-program\n{SCENARIOS}", [], "no program 'no-such-program'"),
        (SCENARIOS, ["--only", "lost"], "no scenario 'lost'"),
        (SCENARIOS, ["--database-url", "postgresql://"], "scratch"),
    ],
)
def test_a_fault_in_the_scenarios_is_named_before_anything_runs(tmp_path, desk, scenarios, flags, cause):
    result = CliRunner().invoke(app, ["eval", "--command", "true", *files(tmp_path, desk.url, scenarios), *flags])

    assert (result.exit_code, desk.requests) == (2, [])
    assert cause in result.stderr


def test_the_example_scenarios_fit_the_example_config():
    env = dict.fromkeys(("AGENT_TOKEN", "GITEA_TOKEN", "GITEA_OWNER", "GITEA_REPO"), "value-0123456789-0123456789")
    config = load(ROOT / "examples" / "gitea.yaml", env | {"GITEA_URL": "http://localhost:1"}).config
    script = load_script(ROOT / "examples" / "gitea-scenarios.yaml", config)

    assert [run.name for run in chosen(script, config, ["lose_request"])] == [
        "report/lose_request",
        "plea/lose_request",
    ]


def config_of(text):
    return loads(text.encode(), "gateway.yaml", {}).config


@pytest.mark.parametrize(
    ("url", "is_allowed"),
    [("http://localhost:1", True), ("http://[::1]:1", True), ("https://localhost.example", False)],
)
def test_only_a_loopback_address_counts_as_this_machine(url, is_allowed):
    assert (not_on_loopback(config_of(CONFIG.replace("URL", url))) == []) == is_allowed


def test_the_copy_of_a_config_has_new_keys_and_tells_nobody():
    source = {"keys": [], "events": [{"name": "pager"}], "connections": {"desk": {"use": "zendesk"}}}

    copy = copy_of(source, config_of(CONFIG.replace("URL", "http://localhost:1")), None, {"desk": "proxy"})

    assert set(copy) == {"keys", "connections"}
    assert copy["connections"] == {"desk": {"use": "zendesk", "base_url": "proxy"}}
    assert [(key["tenant"], key["role"]) for key in copy["keys"]] == [("acme", "agent"), ("acme", "operator")]
    assert "real-token" not in str(copy)


def test_a_read_that_is_posted_to_the_writes_address_is_told_apart_by_its_body():
    text = CONFIG.replace("URL", "http://localhost:1").replace("json: {title", "json: {query: mutation, title")
    actions = config_of(text.replace("lookup: {", "lookup: {method: POST, json: {query: list}, ")).actions

    def writer(body):
        return traffic.writer_of(actions, "desk", "POST", "/tickets", body)

    assert [writer({"query": query}) for query in ("mutation", "list", "x")] == ["file_ticket", None, "(undeclared)"]


def test_an_altered_read_keeps_each_values_form_and_the_records_id():
    sent = frozenset(traffic.values_in({"amount": "12", "at": "2030-03-12T16:00:00+01:00", "to": "ada@example.com"}))
    record = {"id": 12, "amount": 12, "at": "2030-03-12T15:00:00Z", "to": ["ada@example.com"], "state": "done"}

    changed = {"amount": 13, "at": "2030-03-11T15:00:00+00:00", "to": ["altered@example.com"]}
    assert traffic.altered(record, sent) == record | changed
    assert traffic.with_value({"data": [record]}, ["data", "state"], "failed")["data"][0]["state"] == "failed"


@pytest.mark.parametrize(
    ("kind", "writes", "expected"),
    [
        ("refuse", [(422, None, "refuse"), (201, None, None)], []),
        ("lose_request", [(None, "eff_1", "lose_request"), (201, "eff_1", None)], []),
        ("lose_request", [(None, "eff_1", "lose_request"), (201, "eff_2", None)], ["duplicate_write"]),
        ("alter_reads", [(201, None, None)], ["fault_not_applied"]),
    ],
)
def test_only_a_second_write_that_could_double_the_first_is_a_duplicate(kind, writes, expected):
    request = Request(name="one", say="Hello", action="file", input={"title": "*printer*"})
    effects = [{"action": "file", "input": {"title": "The Printer is down"}, "claim": {"safe_to_retry": False}}] * 2
    seen = [Seen(0, "POST", "/", "file", key, status, fault) for status, key, fault in writes]

    assert [fault.code for fault in tool_faults(Run(request, ProxyFault(kind=kind)), effects, seen, 2)] == expected


@pytest.mark.parametrize(("was_refused", "expected"), [(True, []), (False, ["duplicate_write"])])
def test_a_retry_after_a_refusal_in_a_200_is_no_duplicate(was_refused, expected):
    run = Run(Request(name="one", say="Hello", action="file"), ProxyFault(kind="none"))
    effects = [{"action": "file", "claim": {"safe_to_retry": is_safe}} for is_safe in (was_refused, False)]
    seen = [Seen(0, "POST", "/", "file", status=200)] * 2

    assert [fault.code for fault in tool_faults(run, effects, seen, 2)] == expected
