"""Runs the real command in its own process, and talks to it over HTTP."""

import json
import os
import signal
import subprocess
import sys
import time
import uuid

import httpx2
import yaml

from tests.support.forked import Forked

KEYS = [
    {"name": "support-agent", "tenant": "acme", "role": "agent", "token": "agent-token-0123456789"},
    {"name": "desk", "tenant": "acme", "role": "operator", "token": "desk-token-0123456789"},
    {"name": "night-desk", "tenant": "acme", "role": "operator", "token": "night-token-0123456789"},
    {"name": "other-agent", "tenant": "other", "role": "agent", "token": "other-token-0123456789"},
    {"name": "other-desk", "tenant": "other", "role": "operator", "token": "otherdesk-token-0123456789"},
]
TOKENS = {key["name"]: key["token"] for key in KEYS}
AGENT, OPERATOR = "support-agent", "desk"
COMMAND = [sys.executable, "-m", "app"]
PATIENCE_SECONDS = 30


def eventually(look, seconds=PATIENCE_SECONDS):
    """The first truthy result of `look`."""
    end = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < end, f"nothing within {seconds} s"
        time.sleep(0.05)
    return found


class Gateway:
    """`config` is YAML text or a dict. Unless it has `keys`, it gets KEYS."""

    def __init__(self, folder, config, database_url, *flags, env=None, subcommand="serve", forked=False):
        name = uuid.uuid4().hex[:8]
        self.config_path, self.log_path = folder / f"{name}.yaml", folder / f"{name}.log"
        self.database_url, self.flags, self.subcommand = database_url, flags, subcommand
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("READBACK_")} | (env or {})
        self.port, self.process, self.is_forked = 0, None, forked
        self.configure(config)

    def configure(self, config):
        """Takes effect at the next start."""
        text = config if isinstance(config, str) else yaml.safe_dump(json.loads(json.dumps(config)), sort_keys=False)
        has_keys = any(line.startswith("keys:") for line in text.splitlines())
        self.config_path.write_text(text if has_keys else f"keys: {json.dumps(KEYS)}\n{text}", encoding="utf-8")

    def launch(self):
        self._logged = len(self.log())
        where = ["--config", str(self.config_path), "--port", str(self.port), "--database-url", self.database_url]
        arguments = [self.subcommand, *where, *self.flags]
        # A gateway with several workers starts processes of its own, and so is started as a user's would be.
        if self.is_forked and "--workers" not in self.flags:
            self.process = Forked(arguments, self.env, self.log_path)
        else:
            with self.log_path.open("ab") as log:
                self.process = subprocess.Popen([*COMMAND, *arguments], env=self.env, stdout=log, stderr=log)
        return self

    def await_ready(self):
        def listening():
            assert self.process.poll() is None, self.log()[-3000:]
            lines = self.log()[self._logged :].splitlines(keepends=True)
            return [json.loads(line)["port"] for line in lines if '"listening"' in line and line.endswith("\n")]

        (self.port,) = eventually(listening, 90)
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx2.Client(base_url=self.url, timeout=60, trust_env=False, verify=False)
        eventually(lambda: self.http.get("/readyz").status_code == 200)
        return self

    def start(self):
        """A second start uses the same port."""
        return self.launch().await_ready()

    def stop(self, how=signal.SIGTERM):
        if self.process and self.process.poll() is None:
            self.process.send_signal(how)
            self.process.send_signal(signal.SIGCONT)
            try:
                self.process.wait(PATIENCE_SECONDS)
            finally:
                self.process.kill()

    def kill(self):
        self.stop(signal.SIGKILL)

    def log(self):
        return self.log_path.read_text(errors="replace") if self.log_path.exists() else ""

    def call(self, method, path, body=None, who=AGENT, headers=None, **options):
        """`who` is a name in KEYS, a token, or None for no key."""
        key = {"authorization": f"Bearer {TOKENS.get(who, who)}"} if who else {}
        return self.http.request(method, path, json=body, headers=key | (headers or {}), **options)

    def post(self, action, values, key=None, wait_ms=3000, who=AGENT, **more):
        headers = {"idempotency-key": key or uuid.uuid4().hex}
        return self.call(
            "POST", f"/v1/effects?wait_ms={wait_ms}", {"action": action, "input": values, **more}, who, headers
        )

    def submit(self, action, values, **options):
        reply = self.post(action, values, **options)
        assert reply.status_code == 202, reply.text
        return reply.json()

    def read(self, path, who=AGENT):
        reply = self.call("GET", path, who=who)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def get(self, effect):
        return self.read(f"/v1/effects/{effect['id']}", _reader(effect))

    def evidence(self, effect, *types):
        entries = self.read(f"/v1/effects/{effect['id']}/events?limit=500", _reader(effect))["data"]
        return [entry for entry in entries if not types or entry["type"] in types]

    def act(self, effect, verb, body=None, who=AGENT):
        """The HTTP reply to POST /v1/effects/{id}/{verb}."""
        return self.call("POST", f"/v1/effects/{effect['id']}/{verb}", body, who)

    def did(self, effect, verb, body=None, who=AGENT):
        """The effect after an act that must succeed."""
        reply = self.act(effect, verb, body, who)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def until(self, effect, wanted, never=(), seconds=PATIENCE_SECONDS):
        """Polls until `wanted`, a status or a test, holds. Fails if the evidence shows a status in `never`."""
        end = time.monotonic() + seconds
        while not (wanted(effect) if callable(wanted) else effect["status"] == wanted):
            assert effect["status"] not in never, effect
            assert time.monotonic() < end, f"still {effect}\n{self.evidence(effect)[-3:]}"
            time.sleep(0.05)
            effect = self.get(effect)
        if never:
            assert not set(never) & {entry["status"] for entry in self.evidence(effect)}, self.evidence(effect)
        return effect

    def after_checks(self, effect, count=3):
        """The effect once this many more reads or look-ups have run: the way to show that a status stays."""
        seen = len(self.evidence(effect, "read", "lookup"))
        eventually(lambda: len(self.evidence(effect, "read", "lookup")) >= seen + count)
        return self.get(effect)


def _reader(effect):
    return effect["submitted_by"] if effect["submitted_by"] in TOKENS else AGENT
