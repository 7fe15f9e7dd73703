"""An operator without a browser, who submits the forms that the pages really hold, and effects for them to work on."""

import re
import uuid
from dataclasses import dataclass, field
from html.parser import HTMLParser

import httpx2

from tests.support.gateway import KEYS, OPERATOR, TOKENS
from tests.support.http import Reply
from tests.support.shop import TIMING, booking, config

HOSTILE = "\"'></textarea></title><script>window.hacked=1</script><img src=x onerror=window.hacked=1>{{7*7}}"
LIMITED = {"name": "bookings-desk", "tenant": "acme", "role": "operator", "token": "bookings-token-0123456789"}


def console_config(shop, **sections):
    calm = TIMING | {"poll_max": "1s", "deadline": "1h", "watch": []}
    actions = {
        "book": booking(timing=calm),
        "book_large": booking(timing=calm, approval={"expires": "1h"}, handoff={"queue": "finance"}),
        "book_urgent": booking(timing=calm, handoff={"queue": "urgent", "overdue_after": "1s"}),
    }
    return config(shop, actions, **{"keys": [*KEYS, LIMITED | {"actions": ["book"]}]} | sections)


class Cases:
    """Each effect is brought to its state by a real write, to a branch of its own."""

    def __init__(self, gateway, shop):
        self.gateway, self.shop = gateway, shop

    def _submit(self, action, slot=None, price=40, **options):
        values = {"branch": self.branch.name, "slot": slot or uuid.uuid4().hex[:8], "price": price}
        return self.gateway.submit(action, values, **{"wait_ms": 0} | options)

    def _new_branch(self):
        self.branch = self.shop.branch()
        return self.branch

    def submitted(self, action, **options):
        self._new_branch()
        return self._submit(action, **options)

    def held(self, action):
        return self.gateway.until(self.submitted(action), lambda effect: effect["reason"] == "paused")

    def confirmed(self, **options):
        self._new_branch()
        return self.gateway.until(self._submit("book", **options), "confirmed")

    def awaiting_approval(self, **options):
        self._new_branch()
        return self._submit("book_large", **options)

    def unknown(self, action="book", **options):
        self._new_branch().answers()
        return self.gateway.until(self._submit(action, **options), lambda effect: effect["reason"] == "not_found")

    def handed_off(self, action="book", note=None, **options):
        return self.gateway.did(self.unknown(action, **options), "handoff", {"note": note})

    def mismatched(self, observed="another slot", **options):
        self._new_branch().keeps_as(slot=observed)
        return self.gateway.until(self._submit("book", **options), "contradicted")

    def refused(self, why, **options):
        self._new_branch().answers(Reply(422, {"error": why}))
        return self.gateway.until(self._submit("book", **options), "rejected")

    def doubled(self, **options):
        """The reply is lost, and two records carry the effect's marker."""
        branch = self._new_branch()
        branch.on_write = lambda body: branch.keep(body) and branch.keep(body) and None
        return self.gateway.until(self._submit("book", **options), lambda effect: len(effect["candidates"]) == 2)


@dataclass
class Form:
    action: str
    hidden: dict = field(default_factory=dict)
    acts: list = field(default_factory=list)


class Page(HTMLParser):
    def __init__(self, reply):
        super().__init__()
        self.reply, self.status, self.forms, self.tags, self._text = reply, reply.status_code, [], [], []
        self.feed(reply.text)
        self.text = " ".join("".join(self._text).split())

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        self.tags.append((tag, attrs))
        if tag == "form":
            self.forms.append(Form(attrs["action"]))
        elif tag == "input" and attrs.get("type") == "hidden":
            self.forms[-1].hidden[attrs["name"]] = attrs["value"]
        elif tag == "button" and attrs.get("name") == "act":
            self.forms[-1].acts.append(attrs["value"])

    def handle_data(self, data):
        self._text.append(data)

    @property
    def acts(self):
        return {act for form in self.forms for act in form.acts} - {"replay"}

    @property
    def effects(self):
        return re.findall(r'<li id="row-(\w+)"', self.reply.text)

    @property
    def next(self):
        return next((attrs["href"] for _, attrs in self.tags if attrs.get("rel") == "next"), None)

    def form(self, act, **hidden):
        return next(form for form in self.forms if act in form.acts and hidden.items() <= form.hidden.items())


class Operator:
    def __init__(self, gateway):
        self.http = httpx2.Client(base_url=gateway.url, timeout=60, trust_env=False, verify=False)

    def sign_in(self, who=OPERATOR, **fields):
        """The reply, with its redirect not followed."""
        (form,) = [form for form in self.open("/console/sign-in").forms if form.action == "/console/sign-in"]
        return self.http.post(form.action, data=form.hidden | {"key": TOKENS.get(who, who)} | fields)

    def open(self, place, **query):
        """`place` is a path or an effect."""
        path = place if isinstance(place, str) else f"/console/effects/{place['id']}"
        return Page(self.http.get(path, params=query or None, follow_redirects=True))

    def submit(self, form, **fields):
        return Page(self.http.post(form.action, data=form.hidden | fields, follow_redirects=True))

    def press(self, place, act, **fields):
        return self.submit(self.open(place).form(act), act=act, **fields)

    @property
    def is_signed_in(self):
        return self.http.get("/console").status_code == 200


def signed_in(gateway, who=OPERATOR):
    operator = Operator(gateway)
    assert operator.sign_in(who).status_code == 303
    return operator
