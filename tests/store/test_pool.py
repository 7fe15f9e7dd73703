import asyncio
import time

import asyncpg
import pytest

from app.store.batch import Batcher
from app.store.pool import Database, Unavailable
from tests.support.postgres import create_database, sql


def run(url, story):
    async def main():
        db = Database(url, 2)
        await db.open()
        try:
            return await story(db)
        finally:
            await db.close()

    return asyncio.run(main())


def test_stalled_loop_is_not_blamed_on_the_database(postgres):
    async def story(db):
        answer = asyncio.create_task(db.fetch("SELECT 7", seconds=1.5))
        await asyncio.sleep(0)
        time.sleep(1.7)
        return (await answer)[0][0]

    assert run(postgres.url, story) == 7


def test_slow_database_is_given_up_on(postgres):
    with pytest.raises(Unavailable, match="TimeoutError"):
        run(postgres.url, lambda db: db.fetch("SELECT pg_sleep(30)", seconds=0.2))


def test_read_only_database_fails_the_ping_until_it_takes_writes_again(postgres):
    url = create_database(postgres.url)
    name = sql(url, "SELECT current_database()")[0][0]
    sql(url, "CREATE TABLE pauses ()")
    sql(postgres.url, f"ALTER DATABASE {name} SET default_transaction_read_only = on")

    async def story(db):
        with pytest.raises(Unavailable, match="read-only"):
            await db.ping()
        await asyncio.to_thread(sql, postgres.url, f"ALTER DATABASE {name} RESET default_transaction_read_only")
        await db.ping()

    run(url, story)


def test_commit_does_not_wait_behind_queries(postgres):
    async def story(db):
        queries = [asyncio.create_task(db.fetch("SELECT pg_sleep(60)", seconds=60)) for _ in range(3)]
        await asyncio.sleep(0.05)
        try:
            return await Batcher(db, "SELECT $1::bool").run("a", [True])
        finally:
            for query in queries:
                query.cancel()

    assert run(postgres.url, story) is True


def test_one_rows_fault_stays_its_own_and_every_row_of_a_batch_is_answered(postgres):
    async def story(db):
        batcher = Batcher(db, "SELECT 2 / $1::int > 1")
        rows = [batcher.run(str(divisor), [divisor]) for divisor in (1, 0, 2)]
        waiting = batcher.unanswered
        return waiting, await asyncio.gather(*rows, return_exceptions=True), batcher.unanswered

    before, (first, faulty, last), after = run(postgres.url, story)

    assert (before, first, type(faulty), last, after) == (3, True, asyncpg.DivisionByZeroError, False, 0)
