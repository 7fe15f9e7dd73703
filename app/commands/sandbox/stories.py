"""The demo's stories. Each sets up the sandbox, acts as the agent, and fails unless it ends as it should."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from app.commands.sandbox.account import Account, Fault
from app.commands.sandbox.client import Client, Json, SandboxError
from app.commands.sandbox.narration import Line, looked_up, provider_said, quoted, read_back

CUSTOMER = {"contact": "ada@example.com"}
FALSE_DONE = "All done! I've changed the delivery address on order A17."


def visit(address: str, days_ahead: int) -> Json:
    return {"address": address, "start": f"{datetime.now(UTC) + timedelta(days=days_ahead):%Y-%m-%d}T15:00:00Z"}


@dataclass(frozen=True)
class Cast:
    agent: Client
    account: Account

    async def ask(self, conversation: str, action: str, values: Json, **more: Any) -> Json:
        return await self.agent.submit(action, values, conversation=conversation, customer=CUSTOMER, **more)

    async def check(self, conversation: str, message: str, *, record: bool = False) -> Json:
        body = {"message": message, "conversation": conversation, "record": record}
        return await self.agent.call("POST", "/v1/claims/check", body)

    async def tell(self, effect: Json) -> None:
        """Record that the customer heard the claim."""
        await self.check(effect["conversation"], effect["claim"]["say"], record=True)

    def writes(self, subject: str, expected: int = 1) -> int:
        if (writes := self.account.writes_about(subject)) != expected:
            raise SandboxError(f"The provider should have got {expected} write about {subject}, but it got {writes}.")
        return writes

    async def account_of(self, subject: str, first: Json, later: Json | None = None) -> list[Line]:
        evidence = await self.agent.evidence(first)
        lines = [provider_said(evidence, self.writes(subject)), *looked_up(first, evidence)]
        for label, effect in (("Read-back", first), ("Moments later", later)):
            if effect:
                words = effect["correction"] or effect["claim"]["say"]
                lines += [read_back(effect, evidence, label), quoted("Agent may say", words)]
        return lines


async def booking(cast: Cast) -> list[Line]:
    effect = await cast.ask("call-1", "book_visit", visit("9 Elm Road", 7))
    return await cast.account_of("9 Elm Road", await cast.agent.until_reason(effect, "confirmed", "read_matched"))


async def refused_address(cast: Cast) -> list[Line]:
    cast.account.being_packed.add("A17")
    effect = await cast.ask("call-2", "change_address", {"order": "A17", "address": "4 Mill Lane"})
    # The 202 alone makes it pending. The story shows what a read found, so it waits for one.
    pending = await cast.agent.until(effect, lambda now: now["status"] == "pending" and now["observed_at"], "pending")
    cast.account.dispatch("A17")
    refused = await cast.agent.until_reason(effect, "contradicted", "provider_failed")
    await cast.tell(refused)
    return await cast.account_of("A17", pending, refused)


async def lost_reply(cast: Cast) -> list[Line]:
    cast.account.fault_at["21 Oak Street"] = Fault.LOSES_REPLY
    effect = await cast.ask("call-3", "book_visit", visit("21 Oak Street", 8))
    return await cast.account_of("21 Oak Street", await cast.agent.until_reason(effect, "confirmed", "read_matched"))


async def dropped_guest(cast: Cast) -> list[Line]:
    meeting = {"title": "Kickoff", "guests": ["ada@example.com", "bo@example.org"]}
    effect = await cast.ask("call-4", "schedule_meeting", meeting)
    differing = await cast.agent.until_reason(effect, "contradicted", "mismatch")
    await cast.tell(differing)
    return await cast.account_of("Kickoff", differing)


async def reverted_deal(cast: Cast) -> list[Line]:
    effect = await cast.ask("call-5", "set_deal_stage", {"deal": "D42", "stage": "won"})
    confirmed = await cast.agent.until_reason(effect, "confirmed", "read_matched")
    await cast.tell(confirmed)
    cast.account.run_deal_rule()
    reverted = await cast.agent.until_reason(effect, "contradicted", "changed_later")
    if not reverted["correction_owed"]:
        raise SandboxError("The customer should be owed a correction, but is not.")
    return await cast.account_of("D42", confirmed, reverted)


async def false_done(cast: Cast) -> list[Line]:
    checked = await cast.check("call-2", FALSE_DONE)
    if checked["verdict"] != "overclaim":
        raise SandboxError(f"The draft should be an overclaim, but it is {checked['verdict']}.")
    worst = next(sentence for sentence in checked["sentences"] if sentence["verdict"] == checked["verdict"])
    return [
        quoted("Agent's draft", FALSE_DONE),
        Line("Message check", f"{checked['verdict']}: {worst['explanation']}"),
        quoted("Say instead", checked["suggestion"]),
    ]


async def _cancel_refund_and_email(cast: Cast, conversation: str, order: str, outcome: tuple[str, str]) -> list[Json]:
    """All three are submitted at once, each `after` the one before it."""
    inputs: dict[str, Json] = {
        "cancel_order": {},
        "refund_order": {"amount": 50},
        "email_customer": {"text": "Your order is canceled and refunded."},
    }
    steps: list[Json] = []
    for action, values in inputs.items():
        steps.append(
            await cast.ask(conversation, action, {"order": order, **values}, after=[one["id"] for one in steps[-1:]])
        )
    return [await cast.agent.until_reason(step, *outcome) for step in steps]


async def three_steps(cast: Cast) -> list[Line]:
    cast.account.add_order("A31", "open")
    cast.account.add_order("A32", "shipped")
    await _cancel_refund_and_email(cast, "call-9", "A31", ("confirmed", "read_matched"))
    whole = await cast.agent.call("GET", "/v1/conversations/call-9/claim")
    stopped = await _cancel_refund_and_email(cast, "call-10", "A32", ("canceled", "denied"))
    for step in stopped:
        await cast.tell(step)
    return [
        Line("Order A31", f"confirmed: all three steps, in order (the provider got {cast.writes('A31', 3)} writes)"),
        quoted("Agent may say", whole["say"]),
        Line(
            "Order A32",
            f"canceled: a read before the first step showed that it has shipped, so nothing followed "
            f"(the provider got {cast.writes('A32', 0)} writes)",
        ),
        quoted("Agent may say", stopped[0]["claim"]["say"]),
    ]


STORIES: dict[str, Callable[[Cast], Awaitable[list[Line]]]] = {
    "A booking that works": booking,
    "An address change is accepted, then refused": refused_address,
    "A booking's reply is lost": lost_reply,
    "The calendar drops a guest": dropped_guest,
    "A rule reverts a deal's stage": reverted_deal,
    'The agent is about to say a false "done"': false_done,
    "Cancel the order, then refund, then email": three_steps,
}


async def fill_inbox(cast: Cast) -> None:
    """Leave an unknown outcome, a choice of two records and an approval for a person."""
    cast.account.fault_at |= {"3 Pine Court": Fault.LOSES_REQUEST, "58 Birch Way": Fault.STORES_TWICE}
    lost, doubled, refund = await asyncio.gather(
        cast.ask("call-6", "book_visit", visit("3 Pine Court", 9)),
        cast.ask("call-7", "book_visit", visit("58 Birch Way", 10)),
        cast.ask("call-8", "refund_order", {"order": "A23", "amount": 240}),
    )
    await cast.agent.until_reason(lost, "unknown", "not_found")
    note = {"note": "The customer needs to know today whether the visit is on."}
    await cast.agent.call("POST", f"{lost['links']['self']}/handoff", note)
    await cast.agent.until_reason(doubled, "unknown", "multiple_matches")
    await cast.agent.until_reason(refund, "awaiting_approval", "approval_required")
    for subject, expected in (("3 Pine Court", 1), ("58 Birch Way", 1), ("A23", 0)):
        cast.writes(subject, expected)
