"""A shop behind OAuth, of the strictest kind: a refresh ends the old tokens, and a reused one revokes the grant."""

import threading
import time
import uuid
from dataclasses import replace

from tests.support.http import Reply
from tests.support.shop import TOKEN, Shop

CLIENT_SECRET = "client-secret-0123456789"
ENCRYPTION_KEY = "an-encryption-key-0123456789-0123456789"


class Issuer(Shop):
    def __init__(self):
        super().__init__()
        self.first_refresh = self.refresh = f"refresh-{uuid.uuid4().hex}"
        self.access, self.revoked, self.issued, self.refreshes, self.refusals = None, False, [self.refresh], [], []
        self.lifetime, self.refresh_seconds, self.failure = 3600, 0, None
        self.refuses = lambda request: False
        self._lock = threading.Lock()

    def connection(self, **changes):
        oauth = {"token_url": f"{self.url}/token", "client_id": "gateway", "client_secret": CLIENT_SECRET}
        oauth |= {"refresh_token": self.first_refresh} | changes
        return {"base_url": self.url, "auth": {"oauth": oauth}, "timeout": "10s"}

    def _route(self, request):
        if request.path == "/token":
            return self._token(request)
        token = request.headers.get("x-token") or request.headers.get("authorization", "").removeprefix("Bearer ")
        if token != self.access or self.refuses(request):
            self.refusals.append(request)
            return Reply(401, {"error": f"{token} is not valid"})
        return super()._route(replace(request, headers=request.headers | {"authorization": f"Bearer {TOKEN}"}))

    def _token(self, request):
        fields = request.json if request.content.startswith(b"{") else request.form
        if self.failure:
            return Reply(self.failure, {"error": f"cannot take {fields['refresh_token']} from {CLIENT_SECRET}"})
        with self._lock:
            self.refreshes.append(request)
            self.revoked |= fields["grant_type"] == "refresh_token" and fields["refresh_token"] != self.refresh
            if self.revoked:
                self.access = None
                return Reply(400, {"error": "invalid_grant"})
            self.access, self.refresh = f"access-{uuid.uuid4().hex}", f"refresh-{uuid.uuid4().hex}"
            self.issued += [self.access, self.refresh]
            body = {"access_token": self.access, "refresh_token": self.refresh, "expires_in": self.lifetime}
        time.sleep(self.refresh_seconds)
        return Reply(200, body)
