"""Runs examples/gitea.yaml, unchanged, against a real Gitea."""

import os
import shutil
import subprocess

import httpx2
import pytest

from app.commands.postgres.account import Account
from app.commands.postgres.datadir import scratch_dir
from tests.support.gateway import AGENT, COMMAND, TOKENS, eventually
from tests.support.http import HANG_UP, Reply, Server, free_port
from tests.support.paths import ROOT

INSTALLED = ROOT / ".tools" / "gitea"
PASSWORD = "test-pass-0123456789"
ISSUES = "/repos/owner/website/issues"

SETTINGS = """
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = {public_url}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[api]
MAX_RESPONSE_ITEMS = 2
[cron.update_checker]
ENABLED = false
"""


def _link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


class Gitea:
    """Gitea behind a relay on loopback, which can lose the reply to a write. Its lists have two items a page."""

    def __init__(self, folder, relay):
        self.port, self.relay, self.after_lost_write = free_port(), relay, None
        self.api = httpx2.Client(base_url=f"http://127.0.0.1:{self.port}/api/v1", timeout=60, trust_env=False)
        account, programs = Account.for_directory(folder / "home"), INSTALLED
        if account.borrowed:
            # Gitea refuses to run as root, and the borrowed account may be unable to enter the checkout.
            programs = folder / "programs"
            unneeded = shutil.ignore_patterns("include", "share", "perl5", "conda-meta")
            shutil.copytree(INSTALLED, programs, symlinks=True, ignore=unneeded, copy_function=_link_or_copy)
            for directory in (programs, *programs.glob("**/")):
                directory.chmod(0o755)
        home, self.log = folder / "home", folder / "gitea.log"
        home.mkdir()
        (home / "app.ini").write_text(SETTINGS.format(port=self.port, public_url=relay.url))
        account.take(home)
        account.take(home / "app.ini")
        environment = [f"HOME={home}", f"USER={account.name}", f"PATH={programs / 'bin'}:/usr/bin:/bin"]
        self._command = ["env", *environment, "gitea", "-w", str(home), "-c", str(home / "app.ini")]
        self._account = account

    def spawn(self, *arguments):
        with self.log.open("ab") as log:
            return self._account.spawn([*self._command, *arguments], log)

    def run(self, *arguments):
        assert self.spawn(*arguments).wait(120) == 0, self.log.read_text()[-2000:]

    def is_up(self, process):
        assert process.poll() is None, self.log.read_text()[-2000:]
        try:
            return self.api.get("/version").is_success
        except httpx2.TransportError:
            return False

    def call(self, method, path, body=None, user="owner"):
        return self.api.request(method, path, json=body, auth=(user, PASSWORD)).raise_for_status().json()

    def forward(self, request):
        headers = {name: request.headers[name] for name in ("authorization", "content-type") if name in request.headers}
        url = f"http://127.0.0.1:{self.port}{request.target}"
        reply = self.api.request(request.method, url, content=request.content, headers=headers)
        if request.method == "POST" and (then := self.after_lost_write):
            self.after_lost_write = None
            then()
            return HANG_UP
        return Reply(reply.status_code, reply.content, {"link": reply.headers["link"]} if reply.links else {})


@pytest.fixture(scope="module")
def gitea():
    assert (INSTALLED / "bin" / "gitea").exists(), "Gitea is not installed: run `make test-providers`"
    with scratch_dir() as folder, Server(None) as relay:
        server = Gitea(folder, relay)
        relay.handle = server.forward
        server.run("migrate")
        for user in ("owner", "outsider"):
            details = ["--username", user, "--password", PASSWORD, "--email", f"{user}@example.com"]
            server.run("admin", "user", "create", *details, "--must-change-password=false")
        process = server.spawn("web")
        try:
            eventually(lambda: server.is_up(process), 120)
            server.call("POST", "/user/repos", {"name": "website"})
            yield server
        finally:
            process.terminate()
            try:
                process.wait(30)
            except subprocess.TimeoutExpired:
                process.kill()


@pytest.fixture(scope="module")
def label(gitea):
    return gitea.call("POST", "/repos/owner/website/labels", {"name": "bug", "color": "#ee0701"})["id"]


def start_as(start, gitea, user):
    token = gitea.call("POST", f"/users/{user}/tokens", {"name": "gateway", "scopes": ["write:issue"]}, user)["sha1"]
    env = {
        "AGENT_TOKEN": TOKENS[AGENT],
        "GITEA_URL": gitea.relay.url,
        "GITEA_TOKEN": token,
        "GITEA_OWNER": "owner",
        "GITEA_REPO": "website",
    }
    return start((ROOT / "examples" / "gitea.yaml").read_text(encoding="utf-8"), env=env)


@pytest.fixture(scope="module")
def gateway(start_module_gateway, gitea):
    return start_as(start_module_gateway, gitea, "owner")


def test_issue_is_filed_and_confirmed(gateway, gitea, label):
    effect = gateway.submit("file_issue", {"title": " Checkout fails ", "body": "On “Pay”.", "labels": [label]})
    effect = gateway.until(effect, "confirmed", never=("contradicted", "rejected"))
    issue = gitea.call("GET", f"{ISSUES}/{effect['reference']}")
    assert (issue["title"], [one["name"] for one in issue["labels"]]) == ("Checkout fails", ["bug"])
    assert effect["claim"]["say"] == f"Your report is filed, as number {issue['number']}."


def test_labels_that_gitea_drops_for_an_outsider_are_contradicted(start_gateway, gitea, label):
    gateway = start_as(start_gateway, gitea, "outsider")
    effect = gateway.submit("file_issue", {"title": "Search is slow", "body": "Ten seconds.", "labels": [label]})
    effect = gateway.until(effect, "contradicted", never=("confirmed",))
    assert gateway.evidence(effect, "reply")[0]["data"]["status"] == 201
    assert effect["mismatches"] == [{"field": "labels", "expected": [label], "observed": []}]
    assert effect["claim"]["say"] == ("I tried to file your report, but the labels didn't come out as requested.")
    assert not effect["claim"]["safe_to_retry"]


def test_lost_reply_is_recovered_from_a_later_page_with_one_issue(gateway, gitea):
    gitea.after_lost_write = lambda: [gitea.call("POST", ISSUES, {"title": f"Other {n}"}) for n in range(3)]
    effect = gateway.submit("file_issue", {"title": "Logo is missing", "body": "On every page."})
    effect = gateway.until(effect, "confirmed", never=("contradicted", "rejected"))
    assert gateway.evidence(effect, "reply")[0]["status"] == "unknown"
    assert gateway.evidence(effect, "lookup")[-1]["data"]["pages"] > 1
    issues = [issue for page in range(1, 6) for issue in gitea.call("GET", f"{ISSUES}?state=all&page={page}")]
    assert [str(issue["number"]) for issue in issues if issue["title"] == "Logo is missing"] == [effect["reference"]]


def test_a_sweep_reports_the_issue_that_went_round_the_gateway(gateway, gitea):
    ours = gateway.until(gateway.submit("file_issue", {"title": "Swept", "body": "Ours."}), "confirmed")
    direct = gitea.call("POST", ISSUES, {"title": "By hand"})
    copy = gitea.call("POST", ISSUES, {"title": "Copied", "body": f"Ours.\n\n<!-- {ours['id']} -->"})
    where = ["--config", gateway.config_path, "--database-url", gateway.database_url]
    done = subprocess.run([*COMMAND, "sweep", "file_issue", *where], env=gateway.env, capture_output=True, text=True)
    lines = done.stdout.splitlines()
    assert done.returncode == 3, done.stderr
    assert f"{direct['number']}  By hand, by owner" in lines
    assert f"{copy['number']}  Copied, by owner  (it has the marker of {ours['id']}, which has another record)" in lines
    assert "Swept" not in done.stdout
