"""The Python client of Readback Gateway."""

from readback_client.client import AsyncReadback, Readback
from readback_client.conversation import AsyncConversation, Conversation
from readback_client.effects import Submitted
from readback_client.errors import GatewayError, NotSent, ReadbackError, Refused, Unreachable
from readback_client.models import Effect

__all__ = [
    "AsyncConversation",
    "AsyncReadback",
    "Conversation",
    "Effect",
    "GatewayError",
    "NotSent",
    "Readback",
    "ReadbackError",
    "Refused",
    "Submitted",
    "Unreachable",
]
