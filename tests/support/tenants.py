"""A provider at which every token opens an account of its own, and a platform that sets up tenants for it."""

import itertools
import signal
import uuid
from collections import defaultdict

from tests.support.gateway import KEYS, eventually
from tests.support.http import Reply, Server
from tests.support.postgres import sql
from tests.support.shop import TIMING, Branch, booking

ADMIN = "admin-token-0123456789"
ALL_KEYS = [*KEYS, {"name": "platform", "role": "admin", "token": ADMIN}]
ENCRYPTION_KEY = "an-encryption-key-0123456789-0123456789"
LOOPBACK = {"private_networks": ["127.0.0.1/32"], "allow_http": True, "event_hosts": ["127.0.0.1"]}
CALM = TIMING | {"watch": []}


class Account(Branch):
    """Every account numbers its records from 1, as shops do their orders."""

    def __init__(self):
        super().__init__()
        self._numbers = itertools.count(1)

    def keep(self, body, **changes):
        return super().keep(body, id=f"R{next(self._numbers)}", **changes)


class Provider(Server):
    def __init__(self):
        super().__init__(self._route)
        self.accounts = defaultdict(Account)

    def _route(self, request):
        token = request.headers.get("x-token") or request.headers.get("authorization", "").removeprefix("Bearer ")
        if not token:
            return Reply(401)
        account, (_, _, _, *rest) = self.accounts[token], request.path.split("/")
        account.requests.append(request)
        if request.method == "GET":
            return account.on_read(rest[0]) if rest else account.on_list(request)
        account.writes.append(request.json)
        return account.on_write(request.json)


def platform_config(provider, actions=None, connection=None, **sections):
    shop = {"base_url": provider.url, "per_tenant": True, "timeout": "5s"} | (connection or {})
    whole = {"keys": ALL_KEYS, "encryption_key": ENCRYPTION_KEY, "connections": {"shop": shop}}
    return whole | {"actions": {"book": booking(timing=CALM)} | (actions or {})} | sections


def admin(gateway, method, path, body=None, status=None):
    """The body of an admin route's answer, which must be a success unless `status` is given."""
    reply = gateway.call(method, f"/v1/{path}", body, ADMIN)
    assert reply.status_code == status if status else reply.is_success, reply.text
    return reply.json() if reply.content else None


class Tenant:
    """With an agent's and an operator's key, and unless told otherwise its own token for `shop`."""

    def __init__(self, gateway, *, connected=True, name=None):
        self.gateway, self.name = gateway, name or f"shop-{uuid.uuid4().hex[:8]}"
        self.secret = f"provider-{uuid.uuid4().hex}"
        admin(gateway, "PUT", f"tenants/{self.name}")
        self.agent, self.operator = self.add_key("bot"), self.add_key("person", role="operator")
        if connected:
            self.connect()

    def admin(self, method, path, body=None, status=None):
        return admin(self.gateway, method, f"tenants/{self.name}{path}", body, status)

    def add_key(self, name, role="agent", **more):
        return self.admin("POST", "/keys", {"name": name, "role": role, **more}, 201)["token"]

    def connect(self, connection="shop", status=None, **more):
        return self.admin("PUT", f"/connections/{connection}", {"auth": {"bearer": self.secret}} | more, status)

    def post(self, action="book", slot=None, gateway=None, **options):
        values = {"branch": "b", "slot": slot or uuid.uuid4().hex[:8]}
        return (gateway or self.gateway).post(action, values, **{"who": self.agent} | options)

    def submit(self, *arguments, **options):
        reply = self.post(*arguments, **options)
        assert reply.status_code == 202, reply.text
        return reply.json()

    def read(self, path):
        return self.gateway.read(path, self.operator)

    def do(self, path, body=None):
        reply = self.gateway.call("POST", path, body, self.operator)
        assert reply.is_success, reply.text
        return reply.json()

    def until(self, effect, wanted):
        test = wanted if callable(wanted) else lambda one: one["status"] == wanted
        return eventually(lambda: test(one := self.read(f"/v1/effects/{effect['id']}")) and one)

    def booked(self, *arguments, **options):
        return self.until(self.submit(*arguments, **options), "confirmed")


def dump(gateway):
    """Every row of every table as text, by table. Bytes are shown as they are, not in hex."""
    url, tables = gateway.database_url, {}
    for (table,) in sql(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"):
        tables[table] = "\n".join(repr(tuple(row)) for row in sql(url, f"SELECT * FROM {table}"))
    return tables


def tables_with(gateway, *texts):
    return {table for table, rows in dump(gateway).items() if any(text.lower() in rows.lower() for text in texts)}


def reload(gateway, config, outcome="config.reloaded", processes=1):
    """Send SIGHUP, and wait until the log has the outcome."""
    seen = gateway.log().count(f'"{outcome}"')
    gateway.configure(config)
    gateway.process.send_signal(signal.SIGHUP)
    eventually(lambda: gateway.log().count(f'"{outcome}"') >= seen + processes)
