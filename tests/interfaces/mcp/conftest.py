"""A live gateway, and the official MCP client in a form that a plain test can call."""

from contextlib import ExitStack, asynccontextmanager
from functools import partial

import httpx2
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.support.gateway import AGENT, KEYS, TOKENS
from tests.support.shop import booking, config, update

LIMITED = {"name": "booker", "tenant": "acme", "role": "agent", "token": "booker-token-0123456789", "actions": ["book"]}


def _with_note(window):
    """Its `price` is compared by the read, and its `note` is not."""
    action = booking(duplicates={"key": "[input.branch, input.slot]", "window": window})
    action["input"]["properties"]["note"] = {"type": "string"}
    return action


def _settings(shop):
    clashing = booking()
    clashing["input"]["properties"] |= {
        "_readback": {"type": "string"},
        "readback": {"type": "string"},
        "conversation": {"type": "string"},
    }
    actions = {
        "book": booking(),
        "book_freely": booking(duplicates={"key": "[input.branch, input.slot]", "window": "0s"}),
        "book_twice_by_leave": booking(duplicates={"second": "approval"}),
        "book_with_note": _with_note("10m"),
        "book_with_note_freely": _with_note("0s"),
        "readback_check_effect": clashing,
        "account.update": update(),
    }
    return config(shop, actions, keys=[*KEYS, LIMITED], public_url="https://gateway.example.com")


class Session:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def start(self, name, arguments, **options):
        return self.portal.start_task_soon(partial(self.client.call_tool, name, arguments, **options))

    def call(self, name, arguments, **options):
        """The structured result, which the client has checked against the tool's output schema."""
        result = self.start(name, arguments, **options).result()
        assert not result.is_error, result.content
        return result.structured_content

    def refusal(self, name, arguments):
        result = self.start(name, arguments).result()
        assert result.is_error, result.structured_content
        assert "nothing was sent" in result.content[0].text
        return result.content[0].text


@asynccontextmanager
async def _client(url, headers, mode):
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False, verify=False) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http), mode=mode) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def gateway(start_module_gateway, shop):
    return start_module_gateway(_settings(shop))


@pytest.fixture(scope="module")
def replica(start_module_gateway, shop, gateway):
    return start_module_gateway(_settings(shop), database_url=gateway.database_url)


@pytest.fixture(scope="module")
def connect(gateway):
    with start_blocking_portal() as portal, ExitStack() as sessions:

        def session(who=AGENT, mode="auto", to=gateway, **headers):
            token = (TOKENS | {LIMITED["name"]: LIMITED["token"]})[who]
            client = _client(to.url, {"authorization": f"Bearer {token}", **headers}, mode)
            return Session(portal, sessions.enter_context(portal.wrap_async_context_manager(client)))

        yield session


@pytest.fixture(scope="module")
def agent(connect):
    return connect()
