"""Each framework's example, run by the real framework with a scripted model, against a real gateway."""

import json

import pytest

from tests.clients.rig import BOOKED, BUSY, PENDING, slot, statements
from tests.frameworks.programs import NODE, SCRIPTED, TOOLS, answer_of
from tests.support.http import Reply

THANKS = "Thanks for waiting. "
ENTRIES = {
    "openai_agents": ["answer", "answer_in_sentences"],
    "pydantic_ai": ["answer", "answer_in_sentences"],
    "langchain": ["answer", "answer_async"],
    "livekit": ["session"],
    "ai_sdk": ["answer", "answerInSentences"],
}
# The state of the shop's record, the model's draft, and what the customer must get. "Yes." answers "is it booked?".
STORIES = [
    ("done", THANKS + BOOKED, THANKS + BOOKED),
    ("working", THANKS + BOOKED, THANKS + PENDING),
    ("working", "Yes.", PENDING),
]


@pytest.mark.parametrize("framework", ENTRIES)
def test_repeated_call_writes_once_and_only_a_true_reply_is_given_and_recorded(
    framework, request, gateway, relay, shop
):
    plays, expected = [], []
    for entry in ENTRIES[framework]:
        for state, draft, told in STORIES:
            branch = shop.branch()
            branch.keeps_as(state=state)
            if state == "working":
                # It is there first, so that a slow machine cannot change the claim between two looks.
                gateway.until(gateway.submit("book", slot(branch), conversation=branch.name, wait_ms=0), "pending")
            wait = 30 if state == "done" else 0
            plays.append({"id": branch.name, "entry": entry, "input": slot(branch), "draft": draft, "wait": wait})
            expected.append((entry, branch, told, "confirmed" if state == "done" else "submitted"))
    # The gateway goes away between the tool calls and the check.
    outages = [play | {"id": "away", "input": {}, "draft": f"{BOOKED[:-1]} today."} for play in plays[:: len(STORIES)]]
    route, away = relay.handle, Reply(503, BUSY.body, {"retry-after": "3600"})
    relay.handle = lambda request: away if b" today." in request.content else route(request)
    if framework == "ai_sdk":
        command = [NODE, request.getfixturevalue("project") / "play_ai_sdk.mjs"]
    else:
        command = [TOOLS / "frameworks/bin/python", SCRIPTED / f"play_{framework}.py"]

    answers = answer_of(*command, json.dumps(plays + outages), url=relay.url)

    answers, held = answers[: len(plays)], answers[len(plays) :]
    apology = ["I'm sorry, I can't check on that right now."] if framework == "livekit" else []
    assert [said for said, _ in held] == [apology] * len(outages)
    for (entry, branch, told, claim_class), (said, (first, second)) in zip(expected, answers, strict=True):
        assert ("".join(said), len(branch.writes)) == (told, 1), entry
        assert (first["claim"]["class"], second["effect"], second["repeated"]) == (claim_class, first["effect"], True)
        assert statements(gateway, first["effect"]) == [told], entry
        if "sentences" in entry.lower() and told.startswith(THANKS):
            assert said[0] == THANKS
