"""Ordinary work beside the stories, so that every figure of the report has something to show."""

import asyncio

from app.commands.sandbox.client import Client, SandboxError
from app.commands.sandbox.narration import Line
from app.commands.sandbox.stories import Cast, visit

BOOKINGS, REPEATED = 12, 3


async def _booking(cast: Cast, number: int) -> None:
    values = visit(address := f"{number + 1} Station Road", 11)
    effect = await cast.ask(f"chat-{number}", "book_visit", values)
    await cast.agent.until_reason(effect, "confirmed", "read_matched")
    if number < REPEATED:
        body = {"action": "book_visit", "input": values}
        await cast.agent.call("POST", "/v1/effects", body, key=f"again-{effect['id']}", refused_with=409)
    cast.writes(address)


async def _false_claim_put_right(cast: Cast, operator: Client) -> None:
    """An agent ignores the check. An operator takes the case, and corrects what the customer was told."""
    meeting = {"title": "Review", "guests": ["ada@example.com", "cy@example.org"]}
    effect = await cast.ask("chat-review", "schedule_meeting", meeting)
    await cast.agent.until_reason(effect, "contradicted", "mismatch")
    told = {"message": "Your meeting is scheduled.", "asserts": [{"effect": effect["id"], "asserts": "done"}]}
    await cast.agent.call("POST", "/v1/claims/check", told | {"effects": [effect["id"]], "record": True})
    case = f"{effect['links']['self']}/handoff"
    if not (await operator.call("POST", f"{case}/accept"))["correction_owed"]:
        raise SandboxError("The customer should be owed a correction, but is not.")
    await operator.call("POST", f"{case}/close", {"note": "Told Ada that Cy was not invited."})


async def fill_report(cast: Cast, operator: Client) -> None:
    await _false_claim_put_right(cast, operator)
    await asyncio.gather(*(_booking(cast, number) for number in range(BOOKINGS)))


async def caught(operator: Client) -> list[Line]:
    total = (await operator.call("GET", "/v1/report"))["total"]
    count = {name: figure["count"] for name, figure in total["figures"].items()}
    return [
        Line("Accepted, but not done", f"{count['accepted_then_contradicted']} of {total['effects']} effects"),
        Line("Lost replies recovered", f"{count['replies_recovered']} of {count['replies_lost']}"),
        Line("Duplicates refused", str(count["duplicates_refused"])),
        Line("Unfounded claims", f"{count['claims_stopped']} stopped, {count['claims_sent']} sent"),
    ]
