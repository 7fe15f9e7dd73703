"""A start that cannot succeed says why in one line."""

import asyncio
import socket

import pytest

from app.store import migrate as migration
from app.store.migrate import MigrationError, migrate
from tests.support.forked import run
from tests.support.gateway import Gateway
from tests.support.postgres import create_database, sql
from tests.support.shop import config

PASSWORD = "hunter2-Zx81"


@pytest.fixture
def serve(shop, tmp_path):
    path = Gateway(tmp_path, config(shop, connection={"tenants": ["acme"]}), None).config_path

    def failure(url, *flags):
        result = run("serve", "--config", path, "--port", 0, "--database-url", url, *flags)
        assert (result.returncode, result.stdout) == (1, ""), result.stderr
        (line,) = result.stderr.splitlines()
        return line

    return failure


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def refusal(url):
    with pytest.raises(MigrationError) as raised:
        asyncio.run(migrate(url))
    return str(raised.value)


def test_busy_port_is_named_before_the_database_is_touched(serve, postgres, shop):
    url = create_database(postgres.url)
    line = serve(url, "--port", shop.server_port)
    assert line == f"Cannot listen on 127.0.0.1 port {shop.server_port}: Address already in use"
    assert sql(url, "SELECT to_regclass('effects')")[0][0] is None


def test_unreachable_database_is_reported_without_its_password(serve, closed_port):
    line = serve(f"postgresql://app:{PASSWORD}@127.0.0.1:{closed_port}/app")
    assert line.startswith("The database cannot be used: ")
    assert str(closed_port) in line
    assert PASSWORD not in line


def test_empty_database_url_does_not_fall_back_on_a_private_database(serve):
    assert serve("") == "--database-url is empty."


def test_database_from_a_later_release_is_refused(serve, postgres):
    url = create_database(postgres.url)
    assert run("migrate", env={"READBACK_DATABASE_URL": url}).stdout == "The schema is up to date.\n"
    sql(url, "UPDATE alembic_version SET version_num = '9999'")
    assert serve(url).startswith("The database has schema 9999, from a later release of the gateway.")


@pytest.mark.parametrize(
    "url",
    [
        "mysql://app:{password}@127.0.0.1:{port}/app",
        "host=127.0.0.1 port={port} password={password}",
        "postgresql://app:{password}@127.0.0.1:x{port}/app",
        "postgresql://app:{password}@127.0.0.1:{port}/app?sslmode=perhaps",
        "postgresql://app:{password}@127.0.0.1:{port}/app?{password}",
        "postgresql://app:{password}@[::1:{port}/app",
        "postgresql://app:a@{password}@127.0.0.1:{port}/app",
        "postgresql://127.0.0.1:{port}/{password}@127.0.0.1:{port}/app",
        "postgresql://127.0.0.1:{port}#{password}@127.0.0.1:{port}/app",
        "postgresql://127.0.0.1:{port}?a={password}@127.0.0.1:{port}/app",
    ],
)
def test_malformed_url_gets_the_right_form_and_is_not_quoted(url, closed_port):
    message = refusal(url.format(password=PASSWORD, port=closed_port))
    assert message.startswith("The database URL must look like postgresql://")
    assert PASSWORD not in message


def test_server_that_never_answers_is_given_up_on(monkeypatch):
    monkeypatch.setattr(migration, "CONNECT_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        message = refusal(f"postgresql://app@127.0.0.1:{silent.getsockname()[1]}/app")
    assert message == "The database cannot be used: it did not answer within 0.2 seconds"


def test_missing_database_is_named(postgres):
    message = refusal(postgres.url.replace("/postgres?", "/nowhere?"))
    assert message == 'The database cannot be used: database "nowhere" does not exist'


def test_database_that_cannot_hold_every_character_is_refused(postgres):
    sql(postgres.url, "CREATE DATABASE western ENCODING 'LATIN1' TEMPLATE template0")
    assert "encoding is LATIN1" in refusal(postgres.url.replace("/postgres?", "/western?"))


def test_migration_that_meets_a_table_of_the_same_name_leaves_nothing_behind(postgres):
    url = create_database(postgres.url)
    sql(url, "CREATE TABLE events (id int)")
    assert refusal(url) == 'The database cannot be used: relation "events" already exists'
    assert [row[0] for row in sql(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'")] == ["events"]
