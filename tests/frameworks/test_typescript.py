"""The TypeScript client, as its built package, against a real gateway. Each test runs a few lines of it in Node."""

import json
import re
import threading

import pytest

from readback_client import Readback
from readback_client.conversation import Conversation
from tests.clients.rig import ADMIN_TOKEN, BOOKED, BUSY, PENDING, slot, statements, tenants_config
from tests.clients.test_sentences import CASES
from tests.frameworks.programs import NODE, answer_of, type_check
from tests.support.gateway import OPERATOR, TOKENS
from tests.support.http import HANG_UP, Reply, free_port
from tests.support.shop import TOKEN

PRELUDE = """
import { NotSent, Readback, Refused } from "readback-client";
const { input, id, deskToken, BOOKED, ...given } = JSON.parse(process.argv[1]);
const gateway = new Readback(), desk = new Readback({ token: deskToken }), hasty = new Readback({ repeatForMs: 0 });
const chat = gateway.conversation(id, { waitMs: 30_000 });
const thrown = (promise) => promise.then(() => null, (error) => ({ ...error, message: error.message }));
"""


@pytest.fixture
def js(project, relay, branch):
    def evaluate(body, **given):
        given |= {"input": slot(branch), "id": f"call/{branch.name}?é", "deskToken": TOKENS[OPERATOR], "BOOKED": BOOKED}
        program = f"{PRELUDE}console.log(JSON.stringify(await (async () => {{ {body} }})()))"
        return answer_of(NODE, "--input-type=module", "-e", program, json.dumps(given), cwd=project, url=relay.url)

    return evaluate


@pytest.fixture
def pending(gateway, branch):
    branch.keeps_as(state="working")
    effect = gateway.submit("book", slot(branch), conversation=f"call/{branch.name}?é", wait_ms=0)
    return gateway.until(effect, "pending")["id"]


def test_it_has_every_method_of_the_python_client(js):
    for python, name in (Readback, "gateway"), (Conversation, "chat"):
        methods = [re.sub("_(.)", lambda at: at[1].upper(), one) for one in dir(python) if not one.startswith("_")]
        assert js(f"return given.methods.filter((one) => !{name}[one] && one !== 'close')", methods=methods) == []


def test_examples_pass_a_strict_type_check_and_a_misspelt_value_does_not(project):
    source = (project / "guarded_reply.mts").read_text()
    (project / "misspelt.mts").write_text(f'{source}(await chat.claim()).next_action === "request_hand_off";')
    (error,) = type_check(project, *(file.name for file in project.glob("*.mts"))).splitlines()
    assert error.startswith("misspelt.mts") and "request_hand_off" in error


def test_lost_reply_503_and_timeout_are_repeated_under_one_key_and_write_once(js, relay, branch):
    over = threading.Event()
    relay.answers("/effects", BUSY)
    relay.faults.append(("/effects", lambda request: over.wait(60) and HANG_UP))
    relay.loses_reply("/effects")
    effect = js("""
        const made = await new Readback({ timeoutMs: 500, repeatForMs: 60_000 }).submit("book", input, { waitMs: 0 });
        return gateway.wait(made)""")
    over.set()
    assert (effect["status"], len(branch.writes), relay.faults) == ("confirmed", 1, [])
    assert {one.headers["idempotency-key"] for one in relay.seen("/effects")} == {effect["idempotency_key"]}


@pytest.mark.parametrize(
    "then", [Reply(401, {"code": "unauthorized", "detail": "No."}), Reply(302, b"", {"location": "/"})]
)
def test_doubt_is_never_taken_for_a_refusal_and_gives_the_key_to_go_on_with(js, relay, branch, then):
    relay.loses_reply("/effects")
    relay.answers("/effects", then)
    error, effect = js("""
        const error = await thrown(gateway.submit("book", input));
        return [error, await gateway.submit("book", input, { key: error.key, waitMs: 30_000 })]""")
    assert (error["name"], effect["status"], effect["twin"], len(branch.writes)) == (
        "Unreachable",
        "confirmed",
        False,
        1,
    )


def test_bad_requests_name_their_cause(js, branch):
    errors = js(
        """return Promise.all([
            gateway.submit("book", { ...input, slot: 7 }),
            gateway.submit("book", { ...input, price: NaN }),
            gateway.submit("book", input, { key: "a\\nb" }),
            gateway.effect("../actions"),
            new Readback({ url: given.closed, repeatForMs: 200 }).actions(),
        ].map(thrown))""",
        closed=f"http://127.0.0.1:{free_port()}",
    )
    for error, cause in zip(errors, ["input.slot", "price is NaN", "printable", "404", "ECONNREFUSED"], strict=True):
        assert cause in error["message"]
    assert branch.writes == []


def test_twin_from_another_conversation_can_be_spoken_of(js, gateway, branch):
    first, result, said = js("""return [
        await gateway.submit("book", input, { key: `clé 日本 ${id}`, conversation: "yesterday", waitMs: 0 }),
        await chat.callTool("book", JSON.stringify({ ...input, price: 9 }), "call_0"),
        await chat.reply(BOOKED)]""")
    assert first["idempotency_key"].startswith("clé 日本")
    assert (result["effect"], result["claim"]["class"], result["not_applied"]) == (first["id"], "confirmed", ["price"])
    assert (said, statements(gateway, first["id"]), len(branch.writes)) == (BOOKED, [BOOKED], 1)


def test_preview_writes_nothing(js, branch):
    assert (js("return gateway.preview('book', input)")["would_send"], branch.writes) == (True, [])


def test_reused_call_id_is_one_write_for_each_request(js, branch):
    js("""for (const slot of "AAB") await chat.callTool("book", { ...input, slot }, "call_0"); return null""")
    assert [write["slot"] for write in branch.writes] == ["A", "B"]


def test_model_is_told_of_its_mistake_and_of_doubt(js, relay):
    relay.loses_reply("/effects")
    lost, unparsed, invalid = js("""return [
        await hasty.conversation(id, { waitMs: 0 }).callTool("book", input, "1"),
        await chat.callTool("book", "{", "2"),
        await chat.callTool("book", {}, "3")]""")
    assert "unknown whether" in lost["error"] and "JSON" in unparsed["error"] and "slot" in invalid["error"]


def test_mismatch_goes_to_an_owner_whose_lost_act_is_not_repeated(js, relay, branch):
    branch.keeps_as(slot="elsewhere")
    relay.loses_reply("/accept")
    error, effect, evidence = js("""
        const effect = await chat.submit("book", input);
        const error = await thrown(desk.acceptHandoff(effect));
        return [error, await gateway.effect(effect), await gateway.evidence(effect)]""")
    assert (error["name"], effect["handoff"]["cause"], effect["claim"]["class"]) == (
        "Unreachable",
        "agent",
        "transferred",
    )
    assert "attempt" in [entry["type"] for entry in evidence]


def test_conversation_is_handed_over_with_no_write(js):
    draft = "A colleague has taken over your case."
    before, after = js(
        """await chat.handoff("Wants a person");
        const before = await chat.reply(given.draft);
        await desk.conversation(id).acceptHandoff("Ada");
        return [before, await chat.reply(given.draft)]""",
        draft=draft,
    )
    assert before != draft == after


def test_conversations_case_is_released_and_closed(js):
    seen = js("""
        const ours = desk.conversation(id), seen = [await chat.handoff("Wants a person")];
        seen.push(await ours.acceptHandoff("Ada"), await chat.case(), await ours.releaseHandoff("Not my field"));
        await ours.acceptHandoff("Bo");
        return [...seen, await ours.closeHandoff("Answered")].map((one) => one.state)""")
    assert seen == ["requested", "accepted", "accepted", "requested", "resolved"]


def test_effects_case_is_released_resolved_and_closed(js, branch, pending):
    released, resolved, closed = js(
        """await gateway.handoff(given.effect, "Takes too long");
        await desk.acceptHandoff(given.effect);
        const released = await desk.releaseHandoff(given.effect, "Not my field");
        const resolved = await desk.resolve(given.effect, "happened", "Seen in the shop's diary");
        await gateway.handoff(given.effect, "Has a question");
        await desk.acceptHandoff(given.effect);
        return [released, resolved, await desk.closeHandoff(given.effect, "Answered")]""",
        effect=pending,
    )
    assert (released["handoff"]["state"], closed["handoff"]["state"]) == ("requested", "resolved")
    assert (resolved["status"], resolved["reason"], len(branch.writes)) == ("confirmed", "operator_happened", 1)


def test_withdrawn_and_denied_effects_are_listed_by_the_page_and_write_nothing(js, branch):
    ended, listed = js("""
        const ask = (slot) => chat.submit("book.approved", { ...input, slot });
        const ended = [await gateway.cancel(await ask("A"), "Changed their mind"), await desk.deny(await ask("B"))];
        const first = await gateway.effects({ conversation: id, limit: 1 });
        const second = await gateway.effects({ conversation: id, limit: 1, after: first.cursor });
        return [ended, [...second.data, ...first.data]]""")
    assert [(one["status"], one["reason"]) for one in ended] == [("canceled", "withdrawn"), ("canceled", "denied")]
    assert ([one["id"] for one in listed], branch.writes) == ([one["id"] for one in ended], [])


def test_recorded_message_is_owed_a_correction_once_a_recheck_finds_it_untrue(js, gateway, branch):
    effect = js("const effect = await chat.submit('book', input); await chat.record(BOOKED); return effect")
    next(iter(branch.records.values()))["slot"] = "elsewhere"
    js("return gateway.recheck(given.effect)", effect=effect)
    assert gateway.until(effect, "contradicted")["correction"]
    assert (statements(gateway, effect["id"]), len(branch.writes)) == ([BOOKED], 1)


def test_stream_is_cut_into_the_same_sentences_as_in_python(js, relay):
    relay.handle = lambda request: Reply(200, {"verdict": "supported"})
    assert (
        js("return Promise.all(given.cases.map((one) => Array.fromAsync(chat.stream(one.join('')))))", cases=CASES)
        == CASES
    )


def test_stream_replaces_overclaims_once_and_records_the_whole(js, gateway, pending):
    said = js(
        "return Array.fromAsync(chat.stream(`Thanks for waiting. ${BOOKED} You're all set! Is there anything else?`))"
    )
    assert said == ["Thanks for waiting. ", f"{PENDING} ", "Is there anything else?"]
    assert statements(gateway, pending) == ["".join(said)]


def test_interrupted_stream_records_only_what_it_gave(js, gateway, pending):
    assert js("for await (const one of chat.stream(`${BOOKED} Is there anything else?`)) return one") == f"{PENDING} "
    assert statements(gateway, pending) == [PENDING]


def test_reply_is_held_back_when_the_gateway_is_away_unless_told_otherwise(js, relay):
    relay.goes_down()
    whole, streamed, sent = js("""return [
        await thrown(hasty.conversation(id).reply(BOOKED)),
        await thrown(hasty.conversation(id).stream(BOOKED).next()),
        await Array.fromAsync(hasty.conversation(id, { ifUnreachable: "send" }).stream(`Thanks. ${BOOKED}`))]""")
    assert (whole["name"], streamed["name"], sent, len(relay.requests)) == (
        "Unreachable",
        "Unreachable",
        ["Thanks. ", BOOKED],
        3,
    )


@pytest.fixture
def performs(js, shop):
    """`book(then)` writes to the shop itself, and then calls `then`."""
    prelude = """
        const write = (then) => async ({ branch, slot }, { marker }) => {
            const headers = { authorization: `Bearer ${given.token}` }, body = JSON.stringify({ slot, tag: marker });
            const reply = await fetch(`${given.shop}/${branch}/records`, { method: "POST", headers, body });
            then();
            return reply.json();
        };
        const book = (then = () => {}, action = "book", waitMs = 30_000) =>
            chat.performs(action, write(then), { reference: (record) => record.id, waitMs });
    """
    return lambda body: js(prelude + body, shop=shop.url, token=TOKEN)


def test_racing_calls_of_a_wrapped_function_write_once(performs, branch):
    effects = performs("return Promise.all([1, 2, 3, 4].map(() => book()(input)))")
    assert ({effect["status"] for effect in effects}, len(branch.writes)) == ({"confirmed"}, 1)
    assert [effect["result"]["id"] for effect in effects if "result" in effect] == list(branch.records)


def test_error_after_the_write_is_unknown_and_the_record_is_found(performs, branch):
    effect = performs("return book(() => { throw new Error('timeout') })(input)")
    assert (effect["status"], effect["matched_by"], len(branch.writes)) == ("confirmed", "marker", 1)


def test_permit_that_came_expired_leads_to_no_write(performs, relay, branch):
    relay.backdates_permit()
    assert (performs("return book()(input)")["status"], branch.writes) == ("queued", [])


def test_refusal_is_safe_to_retry(js):
    effect = js("return chat.performs('book', () => { throw new Refused('the bay is closed') })(input)")
    assert (effect["status"], effect["detail"], effect["claim"]["safe_to_retry"]) == (
        "rejected",
        "the bay is closed",
        True,
    )


def test_wrapped_function_runs_only_with_the_approved_input(performs, branch):
    statuses = performs("""
        const first = await book(undefined, "book.approved")(input);
        await desk.approve(first);
        const other = await book(undefined, "book.approved", 0)({ ...input, price: 500 });
        return [first.status, other.status, (await book(undefined, "book.approved")(input)).status]""")
    assert (statuses, len(branch.writes)) == (["awaiting_approval", "queued", "confirmed"], 1)


def test_tenant_is_onboarded_served_exported_and_deleted(js, start_gateway, shop, branch):
    seen = js(
        """const { url } = given, admin = new Readback({ url, token: given.admin }), auth = { bearer: given.secret };
        const as = async (key) => new Readback({ url, token: (await key).token });
        const { name } = await admin.putTenant("shop-a");
        await admin.putConnection(name, "shop", { auth });
        await admin.putAccount(name, "shop", "ada", { auth });
        await admin.putEndpoint(name, "chat", { url: "https://hooks.example.com/a", format: "slack" });
        const endpoints = await admin.endpoints(name);
        await admin.deleteEndpoint(name, "chat");
        await admin.createKey(name, { name: "agent", role: "agent" });
        const agent = await as(admin.rotateKey(name, "agent"));
        const operator = await as(admin.createKey(name, { name: "desk", role: "operator" }));
        const options = { account: "ada", customer: { id: "ada" }, waitMs: 30_000 };
        const effect = await agent.conversation(id, options).submit("book", input);
        const seen = {
            status: effect.status,
            receiptParts: (await agent.receipt(effect)).jws.split(".").length,
            exported: (await admin.exportTenant(name)).filter((line) => line.type === "effect").length,
            erased: (await operator.erase("ada")).erased.length,
            named: (await admin.tenant(name)).name,
            listed: (await admin.tenants()).data.some((one) => one.name === name),
            changedBy: (await admin.tenantChanges(name)).data.some((change) => change.by === "root"),
            auth: (await admin.connection(name, "shop")).auth,
            unreadable: (await admin.reseal()).unreadable,
            endpoints: [endpoints.length, (await admin.endpoints(name)).length],
        };
        await admin.deleteKey(name, "agent");
        await admin.deleteAccount(name, "shop", "ada");
        await admin.deleteConnection(name, "shop");
        const left = [(await admin.tenantKeys(name)).length, (await admin.connections(name)).length];
        return { ...seen, left, deleting: (await admin.deleteTenant(name, { force: true })).deleting }""",
        url=start_gateway(tenants_config(shop)).url,
        admin=ADMIN_TOKEN,
        secret=TOKEN,
    )
    assert seen == {
        "status": "confirmed",
        "receiptParts": 3,
        "exported": 1,
        "erased": 1,
        "named": "shop-a",
        "listed": True,
        "changedBy": True,
        "auth": "bearer",
        "unreadable": 0,
        "endpoints": [1, 0],
        "left": [1, 0],
        "deleting": True,
    }
