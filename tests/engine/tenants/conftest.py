import pytest

from tests.support.http import Reply, Server
from tests.support.tenants import Provider


@pytest.fixture(scope="module")
def provider():
    with Provider() as server:
        yield server


@pytest.fixture(scope="module")
def receiver():
    with Server(lambda request: Reply(204)) as server:
        yield server
