"""One private Postgres per test process, and gateways that are stopped when their tests end."""

import gc
import os

import pytest

from app.commands.postgres.cluster import Cluster, scratch_dir
from tests.support.gateway import Gateway
from tests.support.postgres import create_database
from tests.support.shop import Shop

# Without a bytecode cache, each of the many gateways that the tests start would compile the package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def pytest_collection_finish():
    """The collector would walk every imported module and collected test, again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def postgres():
    """Commits are real but not flushed, so a test that crashes Postgres's machine would need its own cluster."""
    with scratch_dir() as folder, Cluster(folder / "postgres", {"fsync": "off"}) as cluster:
        yield cluster


def _starter(postgres, folder):
    gateways = []

    def start(config, *flags, database_url=None, **options):
        """A running gateway, on a new database unless it is given one."""
        gateways.append(
            Gateway(folder, config, database_url or create_database(postgres.url), *flags, forked=True, **options)
        )
        return gateways[-1].start()

    yield start
    for gateway in gateways:
        gateway.stop()
    for gateway in gateways:
        failures = [line for line in gateway.log().splitlines() if '"exception"' in line or "Traceback" in line]
        assert not failures, failures[:3]


@pytest.fixture
def start_gateway(postgres, tmp_path):
    yield from _starter(postgres, tmp_path)


@pytest.fixture(scope="module")
def start_module_gateway(postgres, tmp_path_factory):
    """A gateway takes a second or two to start, so the tests of a file usually share one."""
    yield from _starter(postgres, tmp_path_factory.mktemp("gateway"))


@pytest.fixture(scope="module")
def shop():
    with Shop() as server:
        yield server


@pytest.fixture
def branch(shop):
    return shop.branch()
