"""One request to the console: its session, its form, its cookies, and the page that answers it."""

import hmac
import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from app.base.errors import Refusal
from app.base.values import storable
from app.config.model import Key
from app.engine.outbound import Outbound
from app.interfaces.console import notices
from app.interfaces.console.rendering import address, conversation_path, render
from app.interfaces.console.sessions import Session, Sessions, form_token
from app.interfaces.errors import Problem, problem_of
from app.interfaces.rest.routing import bounded_body, gateway_of
from app.views.operator_schemas import MAX_NOTE_CHARS
from app.views.pause import with_holds

if TYPE_CHECKING:
    from app.engine.gateway import Gateway

HOME = "/console"
SESSION_COOKIE = "readback_session"
SIGN_IN_COOKIE = "readback_sign_in"
NOTICE_COOKIE = "readback_notice"
MAX_FORM_FIELDS = 100

_COOKIE = re.compile(r"[A-Za-z0-9_-]{43}(\.([0-9a-f]{2}){1,64})?")
_PAGES = (
    r"search|pauses|pauses/resume|events|erase|report|report/effects|effects/\w{1,64}|conversations/[\w%.~-]{1,3100}"
)
_OWN_PAGE = re.compile(rf"/console(/({_PAGES}))?(\?[\w%&=.+*~@-]{{0,6000}})?", re.ASCII)


def own_page(wanted: str | None) -> str:
    """Where to go after signing in: the address if it is one of the console's pages, and never anywhere else."""
    return wanted if wanted and _OWN_PAGE.fullmatch(wanted) else HOME


def redirect(target: str) -> Response:
    return RedirectResponse(target, 303)


@dataclass
class Visit:
    request: Request
    session: Session | None = None
    form: dict[str, str] = field(default_factory=dict)

    @property
    def gateway(self) -> "Gateway":
        return gateway_of(self.request)

    @property
    def sessions(self) -> Sessions:
        return Sessions(self.gateway.store.sessions, self.gateway.keys)

    @property
    def caller(self) -> Key:
        assert self.session is not None
        return self.session.key

    @property
    def path(self) -> str:
        """As the console's own links spell it."""
        path: str = self.request.scope["path"]
        conversation = path.removeprefix(f"{HOME}/conversations/")
        return path if conversation == path else address(conversation_path(conversation))

    @property
    def here(self) -> str:
        query = self.request.scope["query_string"].decode("latin-1")
        return own_page(self.path + (f"?{query}" if query else ""))

    @property
    def is_update(self) -> bool:
        """Whether an open page is asking for its latest version."""
        return "readback-update" in self.request.headers

    def asked(self, name: str) -> str:
        return self.request.query_params.get(name, "").strip()

    def cookie(self, name: str) -> str | None:
        value = self.request.cookies.get(name, "")
        return value if _COOKIE.fullmatch(value) else None

    def set_cookie(self, response: Response, name: str, value: str, seconds: int | None) -> None:
        secure = self.request.scope["scheme"] == "https" or (self.gateway.config.public_url or "").startswith("https:")
        # Lax, not Strict: a link in a chat message must open the case without another sign-in.
        response.set_cookie(name, value, seconds, path=HOME, secure=secure, httponly=True, samesite="lax")

    async def read_form(self) -> None:
        body = await bounded_body(self.request)
        # A sibling subdomain can plant cookies, which a token alone would not catch.
        if self.request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
            raise Problem(403, "cross_site", "The form was sent from another site, so nothing was done.")
        if not self.request.headers.get("content-type", "").lower().startswith("application/x-www-form-urlencoded"):
            raise Problem(415, "not_a_form", "The body must be a URL-encoded form.")
        try:
            pairs = parse_qsl(body.decode(), errors="strict", max_num_fields=MAX_FORM_FIELDS)
        except ValueError:
            raise Problem(400, "bad_form", f"A form must be UTF-8, with at most {MAX_FORM_FIELDS} fields.") from None
        self.form = {name: value.replace("\r\n", "\n") for name, value in pairs}

    def check_token(self, cookie: str | None) -> None:
        if not cookie or not hmac.compare_digest(self.form.get("csrf", "").encode(), form_token(cookie).encode()):
            detail = (
                "The form is out of date, or cookies are blocked, so nothing was done. Try again from a fresh page."
            )
            raise Problem(403, "stale_form", detail)

    def text(self, name: str, limit: int = MAX_NOTE_CHARS) -> str:
        value = self.form.get(name, "").strip()
        if len(value) > limit:
            raise Problem(422, "invalid_request", f"The {name} has {len(value):,} characters. The limit is {limit:,}.")
        if not storable(value):
            raise Problem(422, "invalid_request", f"The {name} holds a NUL character.")
        return value

    def bare_page(self, template: str, status: int = 200, **values: Any) -> Response:
        """A page that asks nothing of the database, which may be what failed."""
        shared: dict[str, Any] = {
            "me": self.session and self.session.key,
            "csrf": self.session and form_token(self.session.cookie),
            "typed": self.form,
            "pauses": [],
            "failed_events": 0,
            "notice": None,
            "problem": None,
            "query": "",
        }
        return HTMLResponse(render(template, shared | values), status)

    async def pauses(self) -> list[dict[str, Any]]:
        return with_holds(await self.gateway.pauses.in_force(self.caller), self.gateway.catalog.current)

    async def page(self, template: str, problem: Refusal | None = None, **values: Any) -> Response:
        assert self.session is not None
        sealed = "" if self.is_update or problem else self.request.cookies.get(NOTICE_COOKIE, "")
        notice = notices.opened(sealed, self.path, self.session.cookie)
        shared = {
            "pauses": await self.pauses(),
            "failed_events": len(await Outbound(self.gateway, self.caller).replayable_failures()),
            "notice": notice,
            "problem": problem,
        }
        response = self.bare_page(template, problem_of(problem).status if problem else 200, **shared, **values)
        if notice:
            self.set_cookie(response, NOTICE_COOKIE, "", 0)
        return response

    def done(self, path: str, notice: notices.Notice, **query: str | None) -> Response:
        """Go to a page, which shows the notice once."""
        assert self.session is not None
        response, sealed = redirect(address(path, **query)), notices.sealed(notice, address(path), self.session.cookie)
        self.set_cookie(response, NOTICE_COOKIE, sealed, notices.NOTICE_SECONDS)
        return response
