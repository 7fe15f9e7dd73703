"""What stands before every page: the session, the form's token, the security headers, and errors as HTML."""

from collections.abc import Awaitable, Callable
from urllib.parse import urlencode

from fastapi import Request, Response
from starlette.requests import ClientDisconnect

from app.base.errors import Refusal
from app.base.logs import log
from app.interfaces.console.sessions import SESSION_SECONDS, form_token, new_cookie
from app.interfaces.console.visit import HOME, SESSION_COOKIE, SIGN_IN_COOKIE, Visit, own_page, redirect
from app.interfaces.errors import Problem, problem_of
from app.interfaces.rest.routing import refuse_nul
from app.store.pool import Unavailable

Page = Callable[[Visit], Awaitable[Response]]

HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "cache-control": "no-store",
    "x-frame-options": "DENY",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
}
_CHECK_FIRST = "If you were saving something, look at whether it was recorded before you repeat it."


def guarded(page: Page, *, public: bool = False) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        visit = Visit(request)
        try:
            refuse_nul(request)
            if request.method == "POST":
                await visit.read_form()
            response = await (page(visit) if public else _signed_in(visit, page))
        except Exception as error:
            problem = _problem_of(error)
            back = visit.here if request.method == "POST" else HOME
            response = visit.bare_page("error.html", problem.status, problem=problem, back=back)
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    return endpoint


def _problem_of(error: Exception) -> Problem:
    match error:
        case Refusal():
            return problem_of(error)
        case Unavailable():
            return Problem(503, "database_unavailable", f"The database is not answering. {_CHECK_FIRST}")
        case ClientDisconnect():
            return Problem(400, "body_cut_short", "The form was cut short, so nothing was done.")
    log.exception("console.failed")
    return Problem(500, "internal_error", f"The gateway failed, and has logged why. {_CHECK_FIRST}")


async def _signed_in(visit: Visit, page: Page) -> Response:
    cookie, request = visit.cookie(SESSION_COOKIE), visit.request
    visit.session = await visit.sessions.find(cookie) if cookie else None
    if visit.session is None:
        here = visit.here
        if request.method == "POST":
            ended = Problem(403, "signed_out", "Your session has ended, so nothing was done. Sign in again.")
            return _sign_in_form(visit, here, ended)
        return redirect(f"{HOME}/sign-in" + ("" if here == HOME else f"?{urlencode({'next': here})}"))
    if request.method == "POST":
        visit.check_token(cookie)
    return await page(visit)


def _sign_in_form(visit: Visit, then: str, problem: Refusal | None = None) -> Response:
    cookie = visit.cookie(SIGN_IN_COOKIE) or new_cookie()
    status = problem_of(problem).status if problem else 200
    response = visit.bare_page("sign_in.html", status, problem=problem, csrf=form_token(cookie), next=then)
    visit.set_cookie(response, SIGN_IN_COOKIE, cookie, None)
    return response


async def show_sign_in(visit: Visit) -> Response:
    return _sign_in_form(visit, own_page(visit.asked("next")))


async def sign_in(visit: Visit) -> Response:
    then = own_page(visit.form.get("next"))
    try:
        visit.check_token(visit.cookie(SIGN_IN_COOKIE))
        if (key := await visit.gateway.keys.find(visit.form.get("key", "").strip())) is None:
            raise Problem(403, "unknown_key", "That is not a key of this gateway.")
        if key.role != "operator":
            raise Problem(403, "agent_key", f"That is an {key.role}'s key. The console takes an operator's key.")
    except Refusal as problem:
        log.info("console.sign_in_refused", cause=problem.code)
        return _sign_in_form(visit, then, problem)
    if earlier := visit.cookie(SESSION_COOKIE):
        await visit.sessions.end(earlier)
    session = await visit.sessions.begin(key)
    log.info("console.signed_in", tenant=key.tenant, by=key.name)
    response = redirect(then)
    visit.set_cookie(response, SESSION_COOKIE, session.cookie, SESSION_SECONDS)
    return response


async def sign_out(visit: Visit) -> Response:
    assert visit.session is not None
    await visit.sessions.end(visit.session.cookie)
    response = redirect(f"{HOME}/sign-in")
    visit.set_cookie(response, SESSION_COOKIE, "", 0)
    return response
