import pytest

from tests.interfaces.console.support import Cases, console_config, signed_in


@pytest.fixture(scope="module")
def gateway(start_module_gateway, shop):
    return start_module_gateway(console_config(shop))


@pytest.fixture(scope="module")
def cases(gateway, shop):
    return Cases(gateway, shop)


@pytest.fixture
def desk(gateway):
    return signed_in(gateway)
