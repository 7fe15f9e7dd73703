"""The protocol of transports, over a Postgres database that is only ever read."""

import asyncio
import time
from dataclasses import dataclass, field
from typing import Any, NoReturn

import asyncpg

from app.actions.expressions import ExpressionError, Scope
from app.actions.requests import Fetch
from app.actions.templates import as_text
from app.base.http import LARGE_REPLY_BYTES, MAX_REPLY_BYTES
from app.base.secrets import Secrets
from app.base.values import BadJson, parse_tolerantly
from app.config.model import Connection
from app.core.effect import Reason
from app.transports.circuit import Circuit, Fault, Slot
from app.transports.errors import CannotCheck, NotReady
from app.transports.health import Side
from app.transports.probing import Health
from app.transports.protocol import Reading, Reply, Writing, probe_by_reading
from app.transports.values import PlainCall, answered, fill, plain_call

IDLE_SECONDS = 60.0
SERVER_SHARE = 0.9
"""Of the timeout. The server ends a slow statement itself, which keeps the connection and names the cause."""

_SENT_AS_TEXT = [
    "int2",
    "int4",
    "int8",
    "numeric",
    "float4",
    "float8",
    "bool",
    "date",
    "time",
    "timetz",
    "timestamp",
    "timestamptz",
    "interval",
    "uuid",
]
"""A reference is text even where its column is a number, and a time is text always, so Postgres parses them."""
# As a subquery the statement cannot be a command, a second statement, or a WITH that changes rows.
_AS_JSON = """SELECT count(*), CASE WHEN coalesce(sum(octet_length(line)), 0) <= {size}
THEN '[' || coalesce(string_agg(line, ','), '') || ']' END
FROM (SELECT row_to_json(found.*)::text AS line FROM (
{statement}
) AS found LIMIT {rows}) AS lines"""
_BEGIN = "BEGIN READ ONLY; SET LOCAL statement_timeout = {ms}; SET LOCAL TimeZone = 'UTC'"
_UNREACHABLE = (OSError, asyncpg.InterfaceError, asyncpg.PostgresConnectionError, asyncpg.InternalClientError)


@dataclass(frozen=True)
class Rows:
    body: list[Any]
    is_large: bool
    headers: dict[str, str] = field(default_factory=dict)

    def as_variable(self) -> dict[str, Any]:
        return {"body": self.body}


def prepare_query(sql: str, fetch: Fetch, scope: Scope) -> PlainCall:
    """An input that was left out is NULL, so that the parameters after it keep their numbers."""
    return plain_call("SQL", sql, [fill(one, scope) for one in fetch.params])


def _bound(value: Any, *, is_array: bool) -> Any:
    if is_array and isinstance(value, list):
        return [_bound(item, is_array=False) for item in value]
    return None if value is None else as_text(value)


async def _send_as_text(connection: Any) -> None:
    for name in _SENT_AS_TEXT:
        await connection.set_type_codec(name, schema="pg_catalog", encoder=str, decoder=str, format="text")


class SqlLink:
    def __init__(self, name: str, connection: Connection, circuit: Circuit, secrets: Secrets) -> None:
        assert connection.postgres is not None
        self.name, self.connection, self.circuit, self.secrets = name, connection, circuit, secrets
        self._database = connection.postgres
        self._pool: asyncpg.Pool | None = None

    async def free_slot(self) -> None:
        return None

    async def slot(self, *, after_401: bool = False) -> NoReturn:
        raise NotReady(Reason.CREDENTIALS_UNAVAILABLE, f"the connection {self.name!r} serves reads only")

    async def write(self, slot: Slot, call: PlainCall, writing: Writing) -> NoReturn:
        raise AssertionError("this transport gives no slot for a write")

    async def _rows(self, call: PlainCall) -> Any:
        if self._pool is None:
            # With no minimum this connects to nothing, so no other task gets in between.
            self._pool = await asyncpg.create_pool(
                self._database.url,
                min_size=0,
                max_size=self._database.pool,
                max_inactive_connection_lifetime=IDLE_SECONDS,
                statement_cache_size=0,
                init=_send_as_text,
                server_settings={"application_name": "readback-gateway"},
            )
        statement = _AS_JSON.format(statement=call.target, rows=self._database.max_rows + 1, size=MAX_REPLY_BYTES)
        async with self._pool.acquire() as connection:
            try:
                await connection.execute(_BEGIN.format(ms=max(int(self.connection.timeout * SERVER_SHARE * 1000), 1)))
                prepared = await connection.prepare(statement, name="")
                types = prepared.get_parameters()
                if len(types) != len(call.body):
                    raise ExpressionError(f"the statement takes {len(types)} values, and `params` has {len(call.body)}")
                values = [
                    _bound(one, is_array=kind.kind == "array") for one, kind in zip(call.body, types, strict=True)
                ]
                found = await prepared.fetchrow(*values)
                await connection.execute("ROLLBACK")
            except BaseException:
                # It may be waiting for a server that is gone, and a polite release would wait with it.
                connection.terminate()
                raise
        return found

    async def _query(self, call: PlainCall) -> Any:
        await self.circuit.enter(Side.READS)
        began, fault = time.perf_counter(), None
        with Slot(self.circuit, self.connection.timeout) as slot:
            try:
                async with asyncio.timeout(slot.timeout):
                    return await self._rows(call)
            except (TimeoutError, asyncpg.QueryCanceledError):
                fault = Fault.NO_REPLY
                raise CannotCheck(f"the database gave no rows within {slot.timeout:g} s") from None
            except (asyncpg.InvalidAuthorizationSpecificationError, asyncpg.InsufficientPrivilegeError) as error:
                fault = Fault.DENIED
                raise CannotCheck(f"the database refused: {error}", is_denied=True) from None
            except (asyncpg.PostgresError, ValueError) as error:
                is_down = isinstance(error, asyncpg.PostgresConnectionError | asyncpg.OperatorInterventionError)
                fault = Fault.SERVER if is_down else Fault.CLIENT
                raise CannotCheck(f"the database answered: {error}") from None
            except _UNREACHABLE as error:
                fault = Fault.CONNECT
                raise NotReady(Reason.UNREACHABLE, f"the database cannot be reached: {error}") from None
            finally:
                slot.called("read", time.perf_counter() - began, fault)

    async def read(self, call: PlainCall, reading: Reading) -> Rows | None:
        count, text = await self._query(call)
        reading.evidence["rows"] = int(count)
        if int(count) > self._database.max_rows or text is None:
            raise CannotCheck(f"the statement gives over {self._database.max_rows} rows, or over 8 MiB")
        try:
            rows = Rows(parse_tolerantly(text), len(text) > LARGE_REPLY_BYTES)
        except BadJson as error:
            raise CannotCheck(f"the rows cannot be read: {error}") from None
        fetch, seen = reading.fetch, answered(reading.scope, rows)
        if fetch.unavailable_when and fetch.unavailable_when.holds(seen):
            raise CannotCheck("`unavailable_when` holds")
        is_missing = fetch.missing_when.holds(seen) if fetch.missing_when else not (rows.body or fetch.is_list)
        return None if is_missing else rows

    def page_at(self, call: PlainCall, reply: Reply, address: Any) -> None:
        raise CannotCheck("a statement has no next page")

    async def probe(self, fetch: Fetch | None, scope: Scope, secrets: Secrets) -> tuple[Health, str]:
        fetch = fetch or Fetch.model_validate({"sql": "SELECT 1"})
        return await probe_by_reading(self, prepare_query(fetch.sql or "", fetch, scope), fetch, scope, secrets)

    async def close(self) -> None:
        if self._pool:
            self._pool.terminate()
