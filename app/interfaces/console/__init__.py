"""The operator console: pages rendered on the server, over the same services as the REST routes."""

from fastapi import FastAPI, Response

from app.interfaces.console.routes import router
from app.interfaces.console.visit import HOME, redirect


async def _home() -> Response:
    return redirect(HOME)


def install(app: FastAPI) -> None:
    """Add the console to the application."""
    app.include_router(router, include_in_schema=False)
    app.add_api_route("/", _home, methods=["GET", "HEAD"], include_in_schema=False)
