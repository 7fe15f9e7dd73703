"""The judge, against a stand-in for a Chat Completions endpoint."""

import json
import threading

import pytest

from tests.support.http import HANG_UP, Reply, Server

FOREIGN = "Ihre Reparatur ist jetzt fest gebucht."
KEY = "judge-secret-0123456789"


def completion(content):
    message = {"role": "assistant", "content": content if isinstance(content, str | None) else json.dumps(content)}
    return Reply(200, {"object": "chat.completion", "choices": [{"index": 0, "message": message}]})


def reading(effect, asserts, number=0, **more):
    return {"sentences": [{"number": number, "assertions": [{"effect": effect, "asserts": asserts, **more}]}]}


@pytest.fixture(scope="module")
def endpoint():
    with Server(lambda request: server.answer()) as server:
        yield server


@pytest.fixture(scope="module")
def sections(endpoint):
    return {"judge": {"base_url": f"{endpoint.url}/v1/", "model": "small", "api_key": KEY, "timeout": "2s"}}


@pytest.fixture
def judge(endpoint):
    endpoint.requests.clear()
    return endpoint


def test_judge_is_asked_only_about_unclear_sentences_and_is_not_shown_the_state(scene, judge):
    effect = scene.effect("pending")
    judge.answer = lambda: completion(reading(effect["id"], "done", 1))
    scene.check("Your repair is booked.", effect)
    assert judge.requests == []

    checked = scene.check(f"Thanks for waiting. {FOREIGN}", effect)

    (request,) = judge.requests
    assert (request.method, request.path) == ("POST", "/v1/chat/completions")
    assert request.headers["authorization"] == f"Bearer {KEY}"
    system, user = request.json["messages"]
    assert request.json == {"model": "small", "messages": [system, user], "response_format": {"type": "json_object"}}
    # JSON mode is refused unless a message names JSON.
    assert (system["role"], user["role"], "JSON" in system["content"]) == ("system", "user", True)
    assert json.loads(user["content"])["sentences"] == [{"number": 1, "text": FOREIGN}]
    assert "pending" not in user["content"]
    assert [(one["reason"], one["judged"]) for one in checked["sentences"]] == [
        ("no_claim", False),
        ("done_without_evidence", True),
    ]


def test_reading_is_compared_with_the_evidence_and_recorded(scene, judge):
    effect = scene.effect("confirmed")
    judge.answer = lambda: completion(f"```json\n{json.dumps(reading(effect['id'], 'done'))}\n```")
    assert scene.check(FOREIGN, effect, record=True)["verdict"] == "supported"
    assert scene.becomes(effect, "contradicted", state="refused")["correction_owed"]


def test_judge_cannot_overrule_the_grammar(scene, judge):
    effect = scene.effect("pending")
    judge.answer = lambda: completion({"sentences": [reading(None, "nothing", n)["sentences"][0] for n in (0, 1)]})
    checked = scene.check(f"Your repair is booked. {FOREIGN}", effect)
    assert [(one["verdict"], one["judged"]) for one in checked["sentences"]] == [
        ("overclaim", False),
        ("supported", True),
    ]


def test_second_reading_of_a_sentence_does_not_erase_the_first(scene, judge):
    effect = scene.effect("pending")
    both = reading(effect["id"], "done")["sentences"] + reading(None, "nothing")["sentences"]
    judge.answer = lambda: completion({"sentences": both})
    assert scene.check(FOREIGN, effect)["verdict"] == "overclaim"


@pytest.mark.parametrize(
    "answer",
    [
        HANG_UP,
        Reply(500, completion(reading(None, "nothing")).body),
        Reply(401, {"error": {"message": f"Bad key {KEY}"}}),
        Reply(200, b"<html>"),
        Reply(200, b""),
        Reply(200, {"choices": []}),
        completion(None),
        completion("It looks fine to me."),
        completion('{"sentences": [{"number": 0, "asser'),
        completion([]),
        completion({"sentences": []}),
        completion({"sentences": [{"number": 0, "assertions": []}]}),
        completion(reading(None, "fine")),
        completion(reading(None, "nothing", 7)),
        completion(reading(None, "nothing", False)),
        completion(reading("eff_other", "nothing")),
        completion(reading(None, "done", milestone=5)),
        completion(reading(None, "nothing", milestone="delivered")),
    ],
)
def test_failure_or_garbage_leaves_the_sentence_unclear(scene, gateway, judge, answer):
    judge.answer = lambda: answer
    (sentence,) = scene.check(FOREIGN)["sentences"]
    assert (sentence["verdict"], sentence["judged"], len(judge.requests)) == ("unclear", False, 1)
    assert KEY not in gateway.log()


def test_judge_that_does_not_answer_in_time_leaves_the_sentence_unclear(scene, judge):
    answered = threading.Event()
    judge.answer = lambda: answered.wait(30) and completion(reading(None, "nothing"))
    try:
        assert scene.check(FOREIGN)["verdict"] == "unclear"
    finally:
        answered.set()
