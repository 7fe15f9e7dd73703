"""Reads on a company's own Postgres."""

import asyncio
import time
import uuid

import pytest

from app.actions.expressions import ExpressionError, Scope
from app.actions.requests import Fetch
from app.base.secrets import Secrets
from app.config.model import Connection
from app.transports.circuit import Circuits
from app.transports.errors import CannotCheck
from app.transports.fetcher import Fetcher
from app.transports.kinds import other_link
from tests.support.http import HANG_UP, Reply, Server, free_port
from tests.support.postgres import create_database, sql

TABLE = """CREATE TABLE orders (id serial PRIMARY KEY, code text, status text, note text, total numeric,
    placed timestamptz DEFAULT '2027-03-02 15:00-05', tags text[], extra jsonb)"""


@pytest.fixture(scope="module")
def company(postgres):
    url = create_database(postgres.url)
    sql(url, TABLE)
    sql(url, """INSERT INTO orders (code, total, tags, extra) VALUES ('A''1', 19.99, '{a,b}', '{"gift": true}')""")
    sql(url, "CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM orders RETURNING id'")
    return url


def reads(url, *statements, **settings):
    """The rows of each statement, or its error, all through one link."""

    async def run():
        connection = Connection.model_validate({"postgres": {"url": url, "max_rows": 3, "pool": 1}} | settings)
        link = other_link("db", connection, Circuits(None).of("db", "", connection.limits), Secrets([]))
        fetcher, found = Fetcher(lambda _: asyncio.sleep(0, link), "db", Secrets([]), time.time()), []
        for statement, *params in statements:
            try:
                rows = await fetcher.get(Fetch.model_validate({"sql": statement, "params": params}), Scope(input={}))
                found.append(rows and rows.body)
            except (CannotCheck, ExpressionError) as error:
                found.append(str(error))
        await link.close()
        return found

    return asyncio.run(run())


def test_rows_are_json_in_their_order(company):
    row = {"total": 19.99, "placed": "2027-03-02T20:00:00+00:00", "tags": ["a", "b"], "extra": {"gift": True}}
    assert reads(
        company,
        ["SELECT total, placed, tags, extra FROM orders WHERE id = 1;"],
        ["SELECT n AS found, 12345678901234567890123 AS big FROM generate_series(1, 2) n ORDER BY n DESC -- newest"],
        ["SELECT id FROM orders WHERE false"],
    ) == [[row], [{"found": n, "big": "12345678901234567890123"} for n in (2, 1)], None]


@pytest.mark.parametrize(
    ("condition", "value"),
    [
        ("id = $1", "1"),
        ("id = $1", 1.0),
        ("code = $1", "A'1"),
        ("total = $1", 19.99),
        ("placed = $1", "2027-03-02T21:00:00+01:00"),
        ("placed::date = $1", "2027-03-02"),
        ("id = ANY($1)", [1, "7"]),
        ("tags @> $1", ["a"]),
        ("extra @> $1", {"gift": True}),
        ("(id = 1) = $1", True),
        ("id = 1 AND $1::text IS NULL", "{{ input.left_out }}"),
    ],
)
def test_a_value_is_bound_whatever_its_columns_type(company, condition, value):
    assert reads(company, [f"SELECT id FROM orders WHERE {condition}", value]) == [[{"id": 1}]]


def test_a_value_is_never_part_of_the_statement(company):
    assert reads(company, ["SELECT id FROM orders WHERE code = $1", "' OR '' = '"]) == [None]


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        (["DELETE FROM orders RETURNING id"], "syntax error"),
        (["WITH gone AS (DELETE FROM orders RETURNING id) SELECT * FROM gone"], "top level"),
        (["SELECT 1; DELETE FROM orders"], "syntax error"),
        (["SELECT wipe()"], "read-only transaction"),
        (["SELECT generate_series(1, 4)"], "over 3 rows"),
        (["SELECT repeat('x', 9000000)"], "8 MiB"),
        (["SELECT pg_sleep(60)"], "no rows within 2 s"),
        (["SELECT pg_terminate_backend(pg_backend_pid())"], "the database"),
        (["SELECT * FROM nowhere"], "does not exist"),
        (["SELECT id FROM orders WHERE id = $1", "seven"], "invalid input syntax"),
        (["SELECT id FROM orders WHERE id = $1"], "takes 1 values"),
    ],
)
def test_what_writes_or_exceeds_a_limit_is_unchecked_and_the_next_read_works(company, statement, cause):
    error, after = reads(company, statement, ["SELECT id FROM orders WHERE id = 1"], timeout="2s")
    assert cause in error
    assert after == [{"id": 1}]


def test_a_database_that_is_down_is_unchecked():
    assert "cannot be reached" in reads(f"postgresql://me@127.0.0.1:{free_port()}/shop", ["SELECT 1"])[0]


@pytest.fixture(scope="module")
def api(company):
    def note(request):
        values = request.json
        if values["fault"] == "forget":
            return Reply(200, {"id": 999_999})
        (row,) = sql(
            company, "INSERT INTO orders (code, note) VALUES ($1, $2) RETURNING id", values["code"], values["note"]
        )
        return HANG_UP if values["fault"] == "hang_up" else Reply(200, {"id": row["id"]})

    with Server(note) as server:
        yield server


@pytest.fixture(scope="module")
def gateway(company, api, start_module_gateway):
    on_db, text = {"connection": "db"}, {"type": "string"}
    action = {
        "connection": "api",
        "input": {"properties": {"order": text, "fault": text}},
        "before": [
            on_db
            | {"name": "order", "sql": "SELECT * FROM orders WHERE code = $1", "params": ["{{ input.order }}"]}
            | {"record": "response.body[0]", "require": [{"that": "record.status == 'open'", "else": "It has left."}]}
        ],
        "write": {
            "path": "/notes",
            "json": {"code": "copy of {{ before.order.id }}", "note": "{{ effect.id }}", "fault": "{{ input.fault }}"},
            "reference": "reply.body.id",
        },
        "reads": [
            on_db
            | {"sql": "SELECT note FROM orders WHERE id = $1", "params": ["{{ reference }}"]}
            | {"expect": [{"field": "note", "observed": "record[0].note", "equals": "effect.id"}]}
        ],
        "lookup": on_db
        | {"sql": "SELECT id, note FROM orders WHERE note = $1", "params": ["{{ effect.id }}"]}
        | {"items": "page", "match": "item.note == effect.id", "reference": "item.id"},
        "timing": {"settle": "300ms", "poll_max": "300ms", "watch": []},
    }
    connections = {"api": {"base_url": api.url}, "db": {"postgres": company}}
    return start_module_gateway({"connections": connections, "actions": {"note": action}})


@pytest.mark.parametrize(
    ("status", "fault", "ends", "rows"),
    [
        ("open", "", "confirmed", 1),
        ("open", "hang_up", "confirmed", 1),
        ("open", "forget", "contradicted", 0),
        ("shipped", "", "canceled", 0),
        (None, "", "canceled", 0),
    ],
)
def test_a_write_over_http_is_gated_found_and_read_back_in_a_table(gateway, company, status, fault, ends, rows):
    code = uuid.uuid4().hex
    if status:
        sql(company, "INSERT INTO orders (code, status) VALUES ($1, $2)", code, status)
    effect = gateway.until(gateway.submit("note", {"order": code, "fault": fault}), ends)
    assert len(sql(company, "SELECT FROM orders WHERE note = $1", effect["id"])) == rows
