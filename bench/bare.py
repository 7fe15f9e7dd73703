"""The least that could be called the same job: three commits, the write and the read, and no more."""

import sys
import uuid
from contextlib import asynccontextmanager

import asyncpg
import httpx2
import orjson
import uvicorn
from fastapi import FastAPI, Request

PORT, DATABASE_URL, PROVIDER_URL = sys.argv[1:]


async def no_reset(connection):
    pass


@asynccontextmanager
async def lifespan(app):
    app.state.pool = await asyncpg.create_pool(DATABASE_URL, min_size=10, max_size=10, reset=no_reset)
    await app.state.pool.execute(
        "CREATE TABLE effects (id text PRIMARY KEY, key text UNIQUE, input json, status text, reference text)"
    )
    # The default of 100 connections would hold a slow provider to 250 effects a second.
    limits = {"limits": httpx2.Limits(max_connections=1000)} if PROVIDER_URL.endswith("/slow") else {}
    app.state.client = httpx2.AsyncClient(base_url=PROVIDER_URL, trust_env=False, timeout=30, **limits)
    yield


app = FastAPI(lifespan=lifespan)


@app.post("/v1/effects", status_code=202)
async def submit(request: Request):
    pool, client, effect_id = app.state.pool, app.state.client, uuid.uuid4().hex
    values, key = (await request.json())["input"], request.headers["idempotency-key"]
    await pool.execute(
        "INSERT INTO effects VALUES ($1, $2, $3, 'sending')", effect_id, key, orjson.dumps(values).decode()
    )
    reference = (await client.post("/records", json=values | {"marker": effect_id})).json()["id"]
    await pool.execute("UPDATE effects SET status = 'acknowledged', reference = $2 WHERE id = $1", effect_id, reference)
    record = (await client.get(f"/records/{reference}")).json()
    status = "confirmed" if all(record[name] == value for name, value in values.items()) else "contradicted"
    await pool.execute("UPDATE effects SET status = $2 WHERE id = $1", effect_id, status)
    return {"id": effect_id, "status": status}


uvicorn.run(app, port=int(PORT), log_level="warning", access_log=False, backlog=4096)
