"""A provider, or its balancer, that resets each connection as soon as it is made."""

import socket
import struct
import threading
from contextlib import suppress

import pytest

from tests.support import shop as shops
from tests.support.shop import TIMING, booking


@pytest.fixture
def resetting_url():
    def reset_all():
        with suppress(OSError):
            while True:
                connection, _ = listener.accept()
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                connection.close()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=reset_all, daemon=True).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        listener.shutdown(socket.SHUT_RDWR)


def test_a_connection_that_is_reset_at_once_is_an_outcome_like_any_other(shop, start_gateway, resetting_url):
    config = shops.config(shop, {"book": booking(timing=TIMING | {"deadline": "1s"})}, {"base_url": resetting_url})
    gateway = start_gateway(config)
    effects = [gateway.submit("book", {"branch": "b", "slot": str(slot)}, wait_ms=0) for slot in range(20)]
    for effect in effects:
        effect = gateway.until(effect, lambda effect: effect["status"] != "sending")
        assert not gateway.evidence(effect, "lease_expired")
        assert gateway.act(effect, "recheck").status_code == 200
