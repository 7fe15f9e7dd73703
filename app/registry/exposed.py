"""Makes actions of an MCP server's tools. Pure."""

import re
from typing import Any

from app.actions.fields import NAME_PATTERN
from app.base.values import clean, map_text, shorten
from app.config.model import Config

MAX_DESCRIPTION_CHARS = 4000


def action_name(connection: str, tool: str) -> str:
    return f"{connection}.{tool}"


def is_open(config: Config, connection: str, tool: str) -> bool:
    """Whether `expose` offers the tool. One that an action of the file writes with would be a way round its gates."""
    wanted, name = (
        connection in config.connections and config.connections[connection].expose,
        action_name(connection, tool),
    )
    is_guarded = any(
        one.connection == connection and one.write and one.write.tool == tool for one in config.actions.values()
    )
    is_wanted = tool in wanted if isinstance(wanted, list) else wanted
    return is_wanted and not is_guarded and name not in config.actions


def source_of(connection: str, listing: dict[str, Any]) -> dict[str, Any]:
    """The action, as it would be written in the file. Raises ValueError if the tool cannot be named."""
    if not re.fullmatch(NAME_PATTERN, action_name(connection, listing["name"])):
        raise ValueError("with the connection's, its name is over 64 characters, or holds unusual ones")
    source: dict[str, Any] = map_text(
        {
            "connection": connection,
            "description": shorten(listing.get("description", ""), MAX_DESCRIPTION_CHARS),
            "input": listing["inputSchema"],
            "write": {"tool": listing["name"], "arguments": "{{ input }}"},
        },
        clean,
    )
    return source


def as_stored(source: Any) -> Any:
    """A stored definition is filled in from the environment, and a server's text must not name our variables."""
    if isinstance(source, dict):
        return {key: as_stored(item) for key, item in source.items()}
    if isinstance(source, list):
        return [as_stored(item) for item in source]
    return source.replace("${", "$${") if isinstance(source, str) else source
