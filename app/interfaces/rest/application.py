"""Assembles the HTTP application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

import orjson
from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi

from app.engine.gateway import Gateway
from app.interfaces import console, mcp
from app.interfaces.rest import (
    actions,
    claims,
    conversations,
    docs,
    effects,
    health,
    people,
    problems,
    records,
    report,
    tenants,
)
from app.interfaces.rest.shortcut import Shortcut
from app.interfaces.webhooks import routes as webhooks

DESCRIPTION = (
    "An agent posts the effect that it intends. The gateway records it, sends the write at most once, reads the "
    "provider back, keeps watching, and says what the agent may truthfully claim. An HTTP status never means done: "
    "read `claim`."
)


class Application(FastAPI):
    def openapi(self) -> dict[str, Any]:
        if not self.openapi_schema:
            spec = get_openapi(title=self.title, version=self.version, description=self.description, routes=self.routes)
            problem = problems.ProblemBody.model_json_schema(
                ref_template="#/components/schemas/{model}", mode="serialization"
            )
            schemas = problem.pop("$defs") | spec["components"]["schemas"] | {"Problem": problem}
            spec["components"] = {
                "schemas": schemas,
                "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
            }
            for operation in (operation for path in spec["paths"].values() for operation in path.values()):
                if operation["tags"][0] not in ("operations", "webhooks"):
                    operation["security"] = [{"key": []}]
                # An optional body that may also be null makes generated Python clients fail when it is left out.
                for content in operation.get("requestBody", {}).get("content", {}).values():
                    content["schema"] = content["schema"].get("anyOf", [content["schema"]])[0]
            # A schema is named after its class, and generated clients know this one by its released name.
            spec["components"]["schemas"]["Effect"] = spec["components"]["schemas"].pop("EffectView")
            spec["components"]["schemas"] = dict(sorted(spec["components"]["schemas"].items()))
            self.openapi_schema = orjson.loads(orjson.dumps(spec).replace(b'/EffectView"', b'/Effect"'))
        return self.openapi_schema


def build(gateway: Gateway | None, *, work: bool = True, api: bool = True) -> FastAPI:
    """Without a gateway the application can only describe itself. Without `api` it serves only health and metrics."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        assert gateway is not None
        async with gateway.running(work=work):
            yield

    app = Application(
        title="Readback Gateway",
        version=version("readback-gateway"),
        description=DESCRIPTION,
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False},
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.gateway = gateway
    problems.install(app)
    if api:
        app.add_middleware(Shortcut)
        for router in (
            effects.router,
            people.router,
            report.router,
            claims.router,
            conversations.router,
            actions.router,
            webhooks.router,
        ):
            app.include_router(router)
        for router in (records.router, records.public_router, tenants.router):
            app.include_router(router)
        console.install(app)
    app.include_router(health.router)
    docs.install(app)
    if api and gateway:
        mcp.install(app, gateway)
    return app
