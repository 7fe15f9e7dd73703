"""What the fork server imports, once for all the gateways that it starts."""

import gc
from importlib import import_module

OURS = ("app.commands.cli", "app.commands.serve", "app.interfaces.mcp.server")
IMPORTED_LATE = ("sqlalchemy.dialects.postgresql", "pgqueuer", "pydantic.v1", "uvloop", "uvicorn.lifespan.on")

for name in (*OURS, *IMPORTED_LATE):
    import_module(name)
gc.freeze()
