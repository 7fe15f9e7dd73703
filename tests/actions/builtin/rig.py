"""One gateway with every built-in action, in front of fakes of which each test has its own.

Each of the actions' requests gets one more header, which names the test. Nothing else in them is changed, except the
timing, and that a test can ask for approval.
"""

import copy
import functools
import uuid
from contextlib import ExitStack

from app.actions import library
from tests.actions.builtin.fakes import google, twilio
from tests.actions.builtin.fakes.base import TOKEN
from tests.actions.builtin.fakes.calcom import RECURRING, CalCom
from tests.actions.builtin.fakes.caldav import CalDav
from tests.actions.builtin.fakes.github import GitHub
from tests.actions.builtin.fakes.gmail import Gmail
from tests.actions.builtin.fakes.google_calendar import GoogleCalendar
from tests.actions.builtin.fakes.hubspot import HubSpot
from tests.actions.builtin.fakes.resend import Resend
from tests.actions.builtin.fakes.salesforce import MARKER, Salesforce
from tests.actions.builtin.fakes.shopify import Shopify
from tests.actions.builtin.fakes.slack import Slack
from tests.actions.builtin.fakes.stripe import Stripe
from tests.actions.builtin.fakes.zendesk import Zendesk
from tests.actions.builtin.steps import PUBLIC_URL, TIMING, WEBHOOK_SECRET
from tests.support.gateway import Gateway
from tests.support.http import Server

FAKES = {
    "calcom": CalCom,
    "caldav": CalDav,
    "github": GitHub,
    "gmail": Gmail,
    "google_calendar": GoogleCalendar,
    "hubspot": HubSpot,
    "resend": Resend,
    "salesforce": Salesforce,
    "shopify": Shopify,
    "slack": Slack,
    "stripe": Stripe,
    "twilio": twilio.Twilio,
    "zendesk": Zendesk,
}
VARS = {
    "calcom.create_booking": {"recurring": [RECURRING]},
    "resend.send_email": {"from": "Acme <support@example.com>"},
    "salesforce.create_record": {"marker_field": MARKER},
    "twilio.send_sms": {"account_sid": twilio.ACCOUNT, "from": twilio.SENDER},
}
SERVICE = {"from": twilio.SERVICE, "status_callback": f"{PUBLIC_URL}/v1/webhooks/twilio"}
VARIANTS = {
    "stripe.verify_refund": ("stripe.refund", {"allow_performed": True, "input": {"required": []}}),
    "twilio.by_service": ("twilio.send_sms", {"vars": SERVICE}),
    "zendesk.replaying": ("zendesk.create_ticket", {"write": {"idempotency": {"replay_within": "1h"}}}),
}
NEEDS_APPROVAL = {"locale": "en-US-POSIX"}
"""A customer whose every request waits for an operator."""


def _action(name, changes):
    own = {"timing": TIMING, "vars": VARS.get(name, {}), "approval": {"when": "customer.locale == 'en-US-POSIX'"}}
    action = copy.deepcopy(functools.reduce(library.override, (library.read(library.ACTIONS, name), own, changes)))
    lookup = action.get("lookup", {})
    for request in (*action.get("before", ()), action["write"], *action["reads"], lookup, lookup.get("fetch")):
        if request:
            request["headers"] = request.get("headers", {}) | {"X-Test": "{{ customer.contact }}"}
    return action


class Providers(ExitStack):
    """A server for each provider. A request that names no test, such as a probe, goes to the fakes under None."""

    def __init__(self):
        super().__init__()
        self.servers = {name: self.enter_context(Server(functools.partial(self._serve, name))) for name in FAKES}
        self.fakes = {}
        self.for_test(None)

    def for_test(self, tag):
        self.fakes[tag] = {name: fake(self.servers[name].url) for name, fake in FAKES.items()}
        return self.fakes[tag]

    def _serve(self, name, request):
        if request.path == "/token":
            return google.token(request)
        return self.fakes[request.headers.get("x-test")][name].serve(request)

    def _connection(self, name):
        url = self.servers[name].url
        oauth = {"oauth": google.GRANT | {"token_url": f"{url}/token"}}
        auth = dict.fromkeys(("gmail", "google_calendar", "salesforce", "slack"), oauth)
        auth["shopify"] = {"header": {"value": TOKEN}}
        auth["twilio"] = {"basic": {"username": twilio.ACCOUNT, "password": TOKEN}}
        connection = {"use": name, "base_url": url, "auth": auth.get(name, {"bearer": TOKEN}), "limits": {"rate": None}}
        is_signed = "webhook" in library.read(library.CONNECTIONS, name)
        return connection | ({"webhook": {"secret": WEBHOOK_SECRET}} if is_signed else {})

    def config(self):
        actions = {name: (name, {}) for name in library.names(library.ACTIONS)} | VARIANTS
        return {
            "encryption_key": "0123456789abcdef" * 2,
            "public_url": PUBLIC_URL,
            "connections": {name: self._connection(name) for name in FAKES},
            "actions": {name: _action(*action) for name, action in actions.items()},
        }


class OwnGateway(Gateway):
    """The shared gateway as one test sees it: its effects reach its own `fakes`, in a conversation of their own."""

    def __init__(self, shared, providers):
        vars(self).update(vars(shared))
        self.tag = uuid.uuid4().hex
        self.fakes = providers.for_test(self.tag)

    def post(self, action, values, customer=None, **options):
        customer = {"contact": self.tag} | (customer or {})
        return super().post(action, values, customer=customer, **{"conversation": self.tag} | options)
