"""What the file may say about tenants, and what it is warned of."""

import json

import pytest

from app.config.load import ConfigError, loads
from tests.support.gateway import KEYS
from tests.support.shop import booking
from tests.support.tenants import ALL_KEYS, ENCRYPTION_KEY

URL = {"base_url": "https://shop.example"}
OWN = URL | {"per_tenant": True}


def load(connection=URL, keys=KEYS[:1], **sections):
    whole = {"keys": keys, "encryption_key": ENCRYPTION_KEY, "connections": {"shop": connection}}
    return loads(json.dumps(whole | {"actions": {"book": booking()}} | sections).encode(), "gateway.yaml", {})


@pytest.mark.parametrize(
    ("connection", "keys", "warning"),
    [
        (URL, KEYS, "the tenants acme, other will share"),
        (URL, [KEYS[0], ALL_KEYS[-1]], "every tenant that an admin adds"),
        (URL, KEYS[:3], None),
        (URL, [KEYS[0], KEYS[3] | {"actions": []}], None),
        (URL | {"tenants": ["acme", "other"]}, ALL_KEYS, None),
        (OWN, ALL_KEYS, None),
    ],
)
def test_a_connection_that_tenants_share_unawares_is_warned_of(connection, keys, warning):
    warnings = load(connection, keys).warnings

    assert [warning in one for one in warnings] == [True] * bool(warning)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"connection": OWN | {"auth": {"bearer": "everybodys-token"}}}, "each tenant brings its own"),
        (
            {"connection": OWN | {"auth": {"oauth": {"refresh_token": "everybodys-token"}}}},
            "each tenant brings its own",
        ),
        ({"connection": OWN | {"auth": {"oauth": {"token_url": "shop.example"}}}}, "auth.oauth.token_url"),
        ({"connection": {"per_tenant": True}}, "allowed_hosts"),
        ({"connection": OWN | {"allowed_hosts": ["https://a.example/"]}}, "no scheme, port or path"),
        ({"connection": URL | {"allowed_hosts": ["a.example"]}}, "per_tenant"),
        ({"connection": OWN, "encryption_key": None}, "encryption_key"),
        ({"keys": [KEYS[0] | {"role": "admin"}]}, "no `tenant`"),
        ({"keys": [KEYS[0] | {"reads": "own"}]}, "`actions`"),
        ({"keys": [KEYS[0], KEYS[1] | {"previous_token": KEYS[0]["token"]}]}, "same token"),
        ({"tenants": {"private_networks": ["office"]}}, "network"),
    ],
)
def test_a_fault_is_named(changes, cause):
    with pytest.raises(ConfigError, match=cause) as raised:
        load(**changes)

    assert "everybodys-token" not in str(raised.value)
