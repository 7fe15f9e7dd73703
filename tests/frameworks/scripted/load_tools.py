"""Has a framework load the gateway's MCP tools, and prints each tool's arguments as the framework offers them."""

import asyncio
import json
import os
import sys

URL = f"{os.environ['READBACK_URL']}/mcp"
HEADERS = {"Authorization": f"Bearer {os.environ['READBACK_TOKEN']}"}


async def autogen():
    from autogen_ext.tools.mcp import StreamableHttpServerParams, mcp_server_tools

    tools = await mcp_server_tools(StreamableHttpServerParams(url=URL, headers=HEADERS))
    return {tool.name: list(tool.schema["parameters"]["properties"]) for tool in tools}


async def smolagents():
    from smolagents import MCPClient

    with MCPClient({"url": URL, "headers": HEADERS, "transport": "streamable-http"}, structured_output=True) as tools:
        return {tool.name: list(tool.inputs) for tool in tools}


async def llama_index():
    from llama_index.tools.mcp import BasicMCPClient, McpToolSpec

    tools = await McpToolSpec(BasicMCPClient(URL, headers=HEADERS)).to_tool_list_async()
    return {tool.metadata.name: list(tool.metadata.get_parameters_dict()["properties"]) for tool in tools}


async def google_genai():
    import httpx2
    from google.genai._mcp_utils import mcp_to_gemini_tools
    from mcp import Client
    from mcp.client.streamable_http import streamable_http_client

    async with (
        httpx2.AsyncClient(headers=HEADERS) as http,
        Client(streamable_http_client(URL, http_client=http)) as mcp,
    ):
        tools = mcp_to_gemini_tools((await mcp.list_tools()).tools)
    declarations = [one for tool in tools for one in tool.function_declarations]
    return {
        one.name: list(one.parameters.properties if one.parameters else one.parameters_json_schema["properties"])
        for one in declarations
    }


print(json.dumps(asyncio.run(globals()[sys.argv[1]]())))
