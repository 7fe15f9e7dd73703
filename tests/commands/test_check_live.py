import json

import pytest
from typer.testing import CliRunner

from app.commands.cli import app
from app.commands.postgres.cluster import Cluster, scratch_dir
from tests.support.gateway import KEYS
from tests.support.http import HANG_UP, Reply, Server, free_port
from tests.support.postgres import create_database
from tests.support.shop import TOKEN, booking, config
from tests.transports.issuer import ENCRYPTION_KEY, Issuer

ANSWERS = {
    "/me": Reply(200, {"ok": True}),
    "/expired": Reply(401, {"error": f"{TOKEN} has expired"}),
    "/scope": Reply(403, b"no\nscope\x1b[2J"),
    "/in-body": Reply(200, {"ok": False, "error": "missing_scope"}),
    "/login": Reply(200, b"<html>"),
    "/busy": Reply(429),
    "/limit": Reply(403, {"error": "rate limit"}),
    "/down": Reply(503),
    "/moved": Reply(302, headers={"location": "/me"}),
    "/silent": HANG_UP,
}


@pytest.fixture
def provider():
    with Server(lambda request: ANSWERS.get(request.path, Reply(404))) as server:
        yield server


@pytest.fixture
def check(tmp_path):
    def run(whole, *flags):
        """The exit code, and each connection's line."""
        (tmp_path / "gateway.yaml").write_text(json.dumps({"keys": KEYS[:1]} | whole))
        arguments = ["check", "--config", str(tmp_path / "gateway.yaml"), "--live", *map(str, flags)]
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert TOKEN not in result.output
        return result.exit_code, result.output.splitlines()[1:]

    return run


@pytest.mark.parametrize(
    ("probe", "code", "verdict"),
    [
        ({"path": "/me"}, 0, "ok: GET /me answered 200"),
        ({"path": "/none", "missing_when": "response.status == 404"}, 0, "ok"),
        ({"path": "/expired"}, 1, 'cannot read back: GET /expired answered 401 {"error":"[redacted] has expired"}'),
        ({"path": "/scope", "throttled_when": "record.error == 'rate limit'"}, 1, "cannot read back"),
        ({"path": "/in-body", "unavailable_when": "!record.ok"}, 1, "cannot read back"),
        ({"path": "/login", "unavailable_when": "!record.ok"}, 1, "failed: the probe cannot be worked out"),
        ({"path": "/limit", "throttled_when": "record.error == 'rate limit'"}, 1, "failed"),
        *(({"path": path}, 1, "failed") for path in ("/none", "/busy", "/down", "/moved")),
        ({"path": "/silent"}, 1, "unreachable"),
    ],
)
def test_one_read_gives_one_line(provider, check, probe, code, verdict):
    exit_code, (line,) = check(config(provider, connection={"probe": probe}))
    assert exit_code == code
    assert line.startswith(f"shop: {verdict}") and line.isprintable()
    assert ("book, update could never be confirmed" in line) == verdict.startswith("cannot read back")
    assert [(one.method, one.headers["authorization"]) for one in provider.requests] == [("GET", f"Bearer {TOKEN}")]


def test_connection_without_a_probe_is_said_to_be_unchecked(provider, check):
    code, (line,) = check(config(provider))
    assert (code, provider.requests) == (0, [])
    assert line.startswith("shop: not checked") and "probe: {path: /me}" in line


def test_action_is_checked_by_its_own_probe_and_vars(provider, check):
    own = booking(probe={"path": "/{{ vars.what }}"}, vars={"what": "scope"})
    actions = {"book": booking(), "mail": own, "post": own}
    code, (line,) = check(config(provider, actions, {"probe": {"path": "/me"}}))
    assert code == 1
    assert "but mail, post could never be confirmed; ok for book" in line
    assert sorted(request.path for request in provider.requests) == ["/me", "/scope"]


def test_only_the_actions_that_read_through_a_connection_are_named(provider, check):
    elsewhere = booking(lookup=None, reads=[booking()["reads"][0] | {"connection": "ledger"}])
    whole = config(provider, {"book": booking(), "pay": elsewhere}, {"probe": {"path": "/me"}})
    whole["connections"] |= {
        "ledger": {"base_url": provider.url, "probe": {"path": "/scope"}},
        "away": {"base_url": f"http://127.0.0.1:{free_port()}", "probe": {"path": "/me"}},
    }
    code, (shop, ledger, away) = check(whole)
    assert code == 1 and shop.startswith("shop: ok")
    assert ledger.endswith("but pay could never be confirmed")
    assert away.startswith("away: unreachable: could not connect")


def test_rate_limited_connection_needs_no_database(provider, check, tmp_path):
    whole = config(provider, connection={"probe": {"path": "/me"}, "limits": {"rate": 1}})
    assert check(whole, "--data-dir", tmp_path / "data") == (0, ["shop: ok: GET /me answered 200"])
    assert not (tmp_path / "data").exists()


@pytest.fixture
def issuer():
    with Issuer() as server:
        server.main = server.branch()
        connection = server.connection() | {"probe": {"path": f"/{server.main.name}/records"}}
        server.config = config(server, connection=connection, encryption_key=ENCRYPTION_KEY)
        yield server


def test_oauth_token_is_not_spent_without_the_database(issuer, check):
    code, (line,) = check(issuer.config)
    assert (code, issuer.requests) == (1, [])
    assert "--database-url or --data-dir" in line


def test_gateway_carries_on_with_the_token_that_a_check_rotated(issuer, check, postgres, start_gateway):
    url = create_database(postgres.url)
    assert check(issuer.config, "--database-url", url)[0] == 0
    gateway = start_gateway(issuer.config, database_url=url)
    for slot in ("9:00", "10:00"):
        gateway.until(gateway.submit("book", {"branch": issuer.main.name, "slot": slot}), "confirmed")
        issuer.access = None
        assert check(issuer.config, "--database-url", url)[0] == 0
    assert (len(issuer.refreshes), issuer.revoked, len(issuer.main.writes)) == (3, False, 2)


def test_data_directory_can_be_in_use_or_not(issuer, check):
    with scratch_dir() as folder:
        with Cluster(folder / "data", {"fsync": "off"}):
            assert check(issuer.config, "--data-dir", folder / "data")[0] == 0
        assert check(issuer.config, "--data-dir", folder / "data")[0] == 0
    assert len(issuer.refreshes) == 1


@pytest.mark.parametrize("url", ["nonsense", "postgresql://me:hunter22@127.0.0.1:{port}/none"])
def test_database_that_cannot_be_used_is_explained(issuer, check, url):
    code, (line,) = check(issuer.config, "--database-url", url.format(port=free_port()))
    assert (code, issuer.requests) == (1, [])
    assert line.startswith("The database") and "hunter22" not in line
