"""Runs the tests of a file side by side, since they mostly wait for the gateway.

That goes for a test that takes `gateway`. Beside its parameters it may take only that, `fakes`, and a fake by its
provider's name.
"""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.actions.builtin.rig import FAKES, OwnGateway, Providers
from tests.support.gateway import Gateway
from tests.support.postgres import create_database

AT_ONCE = 16


@pytest.fixture(scope="session")
def providers():
    with Providers() as providers:
        yield providers


@pytest.fixture(scope="session")
def shared_gateway(providers, postgres, tmp_path_factory):
    gateway = Gateway(
        tmp_path_factory.mktemp("gateway"), providers.config(), create_database(postgres.url), forked=True
    )
    try:
        yield gateway.start()
    finally:
        gateway.stop()
    assert not [line for line in gateway.log().splitlines() if '"exception"' in line or "Traceback" in line]


def _run(item, gateway):
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    offered = parameters | gateway.fakes | {"gateway": gateway, "fakes": gateway.fakes}
    code = item.function.__code__
    item.function(**{name: offered[name] for name in code.co_varnames[: code.co_argcount]})


@pytest.fixture(scope="module")
def running(request, shared_gateway, providers):
    """The future of each of this file's chosen tests."""
    items = [item for item in request.session.items if item.path == request.path and "gateway" in item.fixturenames]
    pool = ThreadPoolExecutor(AT_ONCE)
    yield {item: pool.submit(_run, item, OwnGateway(shared_gateway, providers)) for item in items}
    pool.shutdown(cancel_futures=True)


@pytest.fixture
def gateway(request, running):
    """To pytest, the future of the test. The test itself is given an `OwnGateway`."""
    return running[request.node]


def pytest_generate_tests(metafunc):
    # pytest has to know these names. `_run` gives them their values.
    for name in sorted({"fakes", *FAKES} & set(metafunc.fixturenames)):
        metafunc.parametrize(name, [None], ids=[pytest.HIDDEN_PARAM])


def pytest_pyfunc_call(pyfuncitem):
    if "gateway" not in pyfuncitem.funcargs:
        return None
    pyfuncitem.funcargs["gateway"].result()
    return True
