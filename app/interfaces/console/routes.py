"""The console's addresses. A form posts to the page that it is on, so a refusal can be shown in place."""

from fastapi import APIRouter, Response

from app.interfaces.console import (
    conversation_page,
    effect_page,
    erase_page,
    events_page,
    guard,
    inbox_page,
    pauses_page,
    report_page,
    search_page,
)
from app.interfaces.console.rendering import ASSETS, ASSETS_VERSION
from app.interfaces.console.visit import HOME, Visit, redirect
from app.interfaces.errors import Problem


async def asset(visit: Visit) -> Response:
    if (name := visit.request.path_params["name"]) not in ASSETS:
        return await nowhere(visit)
    content, media_type = ASSETS[name]
    # During an upgrade, an older replica's file must not be cached under the newer one's version.
    kept = {"cache-control": "max-age=31536000, immutable"} if visit.asked("v") == ASSETS_VERSION else {}
    return Response(content, media_type=media_type, headers=kept)


async def nowhere(visit: Visit) -> Response:
    if visit.request.scope["path"] == f"{HOME}/":
        return redirect(HOME)
    raise Problem(404, "not_found", "The console has no such page.")


router = APIRouter(prefix=HOME)


def _add(methods: str, path: str, page: guard.Page, *, public: bool = False) -> None:
    router.add_api_route(path, guard.guarded(page, public=public), methods=methods.split())


_add("GET HEAD", "", inbox_page.show)
_add("GET HEAD", "/search", search_page.show)
_add("GET HEAD", "/report", report_page.show)
_add("GET HEAD", "/report.csv", report_page.download)
_add("GET HEAD", "/report/effects", report_page.show_list)
_add("GET HEAD", "/effects/{id}", effect_page.show)
_add("POST", "/effects/{id}", effect_page.act)
_add("GET HEAD", "/effects/{id}/receipt", effect_page.receipt)
_add("GET HEAD", "/erase", erase_page.show)
_add("POST", "/erase", erase_page.erase)
_add("GET HEAD", "/pauses", pauses_page.show)
_add("POST", "/pauses", pauses_page.pause)
_add("GET HEAD", "/pauses/resume", pauses_page.ask_to_resume)
_add("POST", "/pauses/resume", pauses_page.resume)
_add("GET HEAD", "/conversations/{id:path}", conversation_page.show)
_add("POST", "/conversations/{id:path}", conversation_page.act)
_add("GET HEAD", "/events", events_page.show)
_add("POST", "/events", events_page.act)
_add("GET HEAD", "/sign-in", guard.show_sign_in, public=True)
_add("POST", "/sign-in", guard.sign_in, public=True)
_add("POST", "/sign-out", guard.sign_out)
_add("GET HEAD", "/static/{name}", asset, public=True)
_add("GET HEAD POST", "/{rest:path}", nowhere, public=True)
