"""The tools that one key is offered, under names that every model API takes."""

import re
from collections import Counter

from mcp.types import Tool

from app.config.model import Key
from app.engine.gateway import Gateway
from app.interfaces.mcp import tools
from app.interfaces.mcp.shapes import portable
from app.registry.catalog import Definition
from app.registry.exposed import action_name
from app.views.offer import RESERVED_PREFIX, tool_name

_PASSED_ON = ("title", "description", "outputSchema", "annotations")


def offered_names(names: list[str], exposing: list[str]) -> dict[str, str]:
    """`notes.set_note` is `notes_set_note` if `notes` is exposed, unless another tool would have that name too."""

    def plain(name: str) -> str:
        flat = name.replace(".", "_")
        is_exposed = any(name.startswith(f"{connection}.") for connection in exposing)
        is_safe = re.fullmatch(r"[A-Za-z0-9_-]{1,64}", flat) and not flat.startswith(RESERVED_PREFIX)
        return flat if is_exposed and is_safe and tool_name(flat) == flat else tool_name(name)

    taken = Counter(map(plain, names))
    return {name: plain(name) if taken[plain(name)] == 1 else tool_name(name) for name in names}


class Menu:
    def __init__(self, gateway: Gateway, caller: Key) -> None:
        self.version = gateway.exposure.version
        actions = {one.name: one for one in gateway.catalog.offered_to(caller)}
        reads = {action_name(place, one.name): (place, one) for place, one in gateway.exposure.read_only_for(caller)}
        names = offered_names([*actions, *reads], gateway.exposure.connections)
        self.actions: dict[str, Definition] = {names[name]: one for name, one in actions.items()}
        self.read_only = {names[name]: (place, one.name) for name, (place, one) in reads.items()}
        """The connection and the upstream name of each tool that passes through."""
        self.tools = [tools.write_tool(one, name) for name, one in self.actions.items()]
        for name, (_, one) in reads.items():
            passed_on = {key: one.listing[key] for key in _PASSED_ON if key in one.listing}
            schema = portable({"properties": {}} | one.listing["inputSchema"])
            self.tools.append(Tool.model_validate(passed_on | {"name": names[name], "inputSchema": schema}))
        self.tools += tools.OWN_TOOLS
        self.schemas = {tool.name: tool.input_schema for tool in self.tools}
