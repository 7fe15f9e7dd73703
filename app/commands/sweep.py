"""Runs `sweep` against the gateway's database, and words what it found."""

import asyncio
from pathlib import Path

from app.base.errors import Refusal
from app.base.values import one_line
from app.commands.live import gateways_database
from app.commands.postgres import datadir
from app.commands.serve import ServeError
from app.commands.wiring import wire
from app.config.load import Loaded
from app.config.model import Config
from app.engine.sweeps import Sweeps, Swept
from app.store.inspection import has_schema


def _any_tenant(config: Config, action: str) -> str:
    """On a shared connection every tenant sees the same records."""
    chosen = config.actions[action]
    used = [config.connections[name] for name in {chosen.connection, chosen.sweep and chosen.sweep.connection} if name]
    if any(one.per_tenant for one in used):
        raise ServeError("Each tenant has its own account for this action, so give --tenant.")
    named = (tenant for one in used for tenant in one.tenants or ())
    return next((tenant for tenant in named if all(one.serves(tenant) for one in used)), "")


async def _run(
    loaded: Loaded, url: str, action: str, since: float, tenant: str, account: str | None, behind_pooler: bool
) -> Swept:
    gateway = wire(loaded, url, behind_pooler=behind_pooler)
    async with gateway.connected():
        # Against another database than the gateway's, every record would be reported.
        if not await has_schema(gateway.store.db):
            raise ServeError("This database cannot be reached, or no gateway has used it. Give the gateway's own.")
        sweeps = Sweeps(gateway.catalog, gateway.providers, gateway.store)
        try:
            return await sweeps.run(gateway.catalog.current[action], since, tenant, account)
        except Refusal as refusal:
            raise ServeError(refusal.detail) from None


def sweep(
    loaded: Loaded,
    action: str,
    since: float,
    whose: tuple[str | None, str | None],
    database_url: str | None,
    data_dir: Path | None,
    *,
    behind_pooler: bool,
) -> Swept:
    """`whose` is a tenant and one of its accounts. Raises ServeError."""
    tenant, folder = whose[0] or _any_tenant(loaded.config, action), data_dir or datadir.default_data_dir()
    if not database_url and not (folder.expanduser() / "pgdata").exists():
        raise ServeError(f"No gateway has kept its data in {folder}. Give its --database-url or --data-dir.")
    with gateways_database(database_url, None if database_url else folder) as url:
        return asyncio.run(_run(loaded, url, action, since, tenant, whose[1], behind_pooler))


def lines_of(swept: Swept) -> list[str]:
    """One for each stray record. The provider's text goes to a terminal, and must stay on its line."""
    rows = ((one.record.reference, one.record.summary, one.note and f"({one.note})") for one in swept.strays)
    lines = ("  ".join(one_line(part) for part in row if part) for row in rows)
    return ["".join(char if char.isprintable() else " " for char in line) for line in lines]


def verdict_of(swept: Swept, since: str) -> str:
    verdict = f"Records since {since}: {swept.records}. Owned by no effect: {len(swept.strays)}."
    if swept.strays and swept.unmatched:
        verdict += f" Effects whose record has not been found, and may be among these: {swept.unmatched}."
    return verdict + (f" The list was not read to its end: {swept.obstacle}." if swept.obstacle else "")
