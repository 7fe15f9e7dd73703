"""An outbound event as a message for a Slack-compatible incoming webhook."""

from typing import Any

_HEADLINES = {
    "effect.status_changed": "An effect changed status",
    "effect.milestone_reached": "An effect reached a milestone",
    "approval.needed": "Approval needed",
    "handoff.requested": "A case needs an owner",
    "handoff.accepted": "A case was accepted",
    "handoff.overdue": "A case is overdue, and still has no owner",
    "handoff.resolved": "A case was resolved",
    "correction.owed": "A customer is owed a correction",
}


def _escaped(text: str) -> str:
    """Text from agents and providers must not be able to mention a channel or pose as a link."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _about_effect(kind: str, effect: dict[str, Any]) -> list[str]:
    handoff = effect["handoff"] or {}
    about = " · ".join(filter(None, (effect["action"], effect["subject"])))
    return [
        f"{_HEADLINES[kind]}: {about}",
        f"Status: {effect['status']} ({effect['reason']})" + (f", queue: {handoff['queue']}" if handoff else ""),
        f"The agent may say: {effect['claim']['say']}",
    ]


def message(payload: dict[str, Any], public_url: str | None) -> dict[str, Any]:
    data = payload["data"]
    if effect := data.get("effect"):
        link = f"{public_url}/console/effects/{effect['id']}" if public_url else effect["id"]
        lines = [*_about_effect(payload["type"], effect), link]
    else:
        lines = [data["text"], *([public_url + data["path"]] if public_url else [])]
    return {"text": _escaped("\n".join(lines)), "mrkdwn": False, "unfurl_links": False}
