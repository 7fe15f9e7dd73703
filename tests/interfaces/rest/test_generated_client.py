"""A live gateway, driven only through a client that openapi-python-client makes from its spec."""

import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from tests.support.gateway import AGENT, OPERATOR, TOKENS, eventually
from tests.support.shop import booking, config

PACKAGE = "generated_gateway_client"


@pytest.fixture(scope="module")
def gateway(start_module_gateway, shop):
    return start_module_gateway(config(shop, {"book": booking(), "book_approved": booking(approval={})}))


@pytest.fixture(scope="module")
def generated(gateway, tmp_path_factory):
    folder, programs = tmp_path_factory.mktemp("client"), Path(sys.executable).parent
    options = ["--url", f"{gateway.url}/openapi.json", "--meta", "none", "--output-path", folder / PACKAGE]
    # The generator warns if it cannot find ruff.
    environment = {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    command = [programs / "openapi-python-client", "generate", *options, "--fail-on-warning"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield done


@pytest.fixture(scope="module")
def models(generated):
    return import_module(f"{PACKAGE}.models")


@pytest.fixture(scope="module")
def api(gateway, generated):
    def call(operation, *arguments, who=AGENT, **named):
        client = import_module(PACKAGE).AuthenticatedClient(
            gateway.url,
            token=TOKENS.get(who, who),
            raise_on_unexpected_status=True,
            verify_ssl=False,
            httpx_args={"trust_env": False},
        )
        with client:
            return import_module(f"{PACKAGE}.api.{operation}").sync_detailed(*arguments, client=client, **named)

    return call


@pytest.fixture
def submit(api, models, branch):
    def submit(action="book", key="", wait_ms=30_000, slot="9:00", **more):
        values = models.EffectRequestInput.from_dict({"branch": branch.name, "slot": slot})
        body = models.EffectRequest(action=action, input_=values, conversation=branch.name)
        return api("effects.submit_effect", body=body, idempotency_key=branch.name + key, wait_ms=wait_ms, **more)

    return submit


def test_client_generates_without_a_warning(generated):
    assert generated.returncode == 0, generated.stderr
    assert "warning" not in (generated.stdout + generated.stderr).lower()


def test_effect_is_submitted_replayed_listed_and_spoken_of(api, models, submit, branch):
    first, again = submit(), submit()
    effect = first.parsed

    assert (first.status_code, effect.status) == (202, models.Status.CONFIRMED)
    assert effect.observed_at >= effect.created_at
    assert (again.parsed.id, again.headers["idempotent-replayed"], len(branch.writes)) == (effect.id, "true", 1)
    listed = api("effects.list_effects", conversation=branch.name, status=models.Status.CONFIRMED).parsed
    assert [one.id for one in listed.data] == [effect.id]
    assert {"attempt", "reply", "read"} <= {one.type_ for one in api("effects.list_evidence", effect.id).parsed.data}
    claim = api("effects.get_claim", effect.id).parsed
    assert (claim.class_, claim.may_assert) == (models.ClaimClass.CONFIRMED, [models.MayAssert.DONE])
    assert api("claims.get_conversation_claim", branch.name).parsed.parts[0].claim == claim
    draft = models.CheckRequest(message="I couldn't book your repair.", effects=[effect.id])
    checked = api("claims.check_message", body=draft).parsed
    assert (checked.verdict, checked.suggestion) == (models.Verdict.OVERCLAIM, claim.say)


def test_operator_approves(api, models, submit, branch):
    waiting = submit("book_approved").parsed
    assert (waiting.status, branch.writes) == (models.Status.AWAITING_APPROVAL, [])

    approved = api("people.approve_effect", waiting.id, body=models.Note(note="Fine."), who=OPERATOR).parsed

    assert (approved.approval.decided_by, approved.approval.note) == (OPERATOR, "Fine.")
    assert api("effects.get_effect", waiting.id, wait_ms=30_000).parsed.status is models.Status.CONFIRMED


def test_operator_takes_over_and_resolves(api, models, submit, branch):
    branch.answers()
    effect_id = submit(wait_ms=0).parsed.id
    eventually(lambda: api("effects.get_effect", effect_id).parsed.status is models.Status.UNKNOWN)

    assert api("people.request_handoff", effect_id).parsed.handoff.state is models.HandoffState.REQUESTED
    assert api("people.accept_handoff", effect_id, who=OPERATOR).parsed.handoff.owner == OPERATOR
    word = models.ResolveRequest(outcome=models.ResolveRequestOutcome.DID_NOT_HAPPEN, note="Not in the diary.")
    resolved = api("people.resolve_effect", effect_id, body=word, who=OPERATOR).parsed

    assert (resolved.reason, resolved.claim.safe_to_retry) == (models.Reason.OPERATOR_DID_NOT_HAPPEN, True)


def test_problems_are_typed(api, models, submit):
    effect = submit().parsed
    problems = [
        submit(key="-fresh").parsed,
        submit(key="-bad", slot=9).parsed,
        submit(slot="10:00").parsed,
        submit(who="wrong-token").parsed,
        api("people.approve_effect", effect.id).parsed,
        api("effects.get_effect", "eff_0").parsed,
    ]

    assert [(type(one), one.status, one.code) for one in problems] == [
        (models.Problem, 409, "duplicate_effect"),
        (models.Problem, 422, "invalid_request"),
        (models.Problem, 422, "idempotency_key_reused"),
        (models.Problem, 401, "unauthorized"),
        (models.Problem, 403, "forbidden"),
        (models.Problem, 404, "not_found"),
    ]
    assert (problems[0].existing.claim, problems[1].errors[0].field) == (effect.claim, "input.slot")


def test_actions_and_the_claim_table_parse(api, models):
    assert [offer.tools.anthropic["name"] for offer in api("actions.list_actions").parsed.data] == [
        "book",
        "book_approved",
    ]
    assert {rule.status for rule in api("claims.get_claim_table").parsed.data} == set(models.Status)
