"""An edit of `per_tenant` leads a connection to another account, where an earlier effect has no business."""

import pytest

from tests.support.shop import booking
from tests.support.tenants import CALM, Provider, Tenant, platform_config, reload

SHARED = "everybodys-token"


def config(provider, *, per_tenant):
    """`mirrored` writes through a connection that never changes, and reads through the one that does."""
    read = booking()["reads"][0] | {"connection": "shop"}
    actions = {
        "approved": booking(timing=CALM | {"send_within": "300ms"}, approval={"expires": "1h"}),
        "mirrored": booking(timing=CALM, connection="front", reads=[read]),
    }
    shared = {"per_tenant": False, "auth": {"bearer": SHARED}}
    whole = platform_config(provider, actions, {} if per_tenant else shared)
    whole["connections"]["front"] = {"base_url": provider.url, "auth": {"bearer": "front-token"}}
    return whole


@pytest.mark.parametrize("was_per_tenant", [True, False])
def test_effects_from_before_the_switch_reach_neither_account(start_gateway, was_per_tenant):
    with Provider() as provider:
        gateway = start_gateway(config(provider, per_tenant=was_per_tenant))
        tenant = Tenant(gateway, connected=was_per_tenant)
        old, new = (provider.accounts[token] for token in (tenant.secret, SHARED)[:: 1 if was_per_tenant else -1])
        provider.accounts["front-token"] = old
        sent, unsent = [tenant.booked(action) for action in ("book", "mirrored")], tenant.submit("approved")

        reload(gateway, config(provider, per_tenant=not was_per_tenant))
        if not was_per_tenant:
            tenant.connect()
        rechecked = [tenant.do(f"/v1/effects/{effect['id']}/recheck") for effect in sent]
        tenant.do(f"/v1/effects/{unsent['id']}/approve")

        assert [effect["status"] for effect in rechecked] == ["confirmed", "confirmed"]
        assert all("another account" in effect["check_error"] for effect in rechecked)
        assert tenant.until(unsent, "canceled")["reason"] == "send_expired"
        assert (len(old.writes), new.requests) == (2, [])
        provider.accounts["front-token"] = new
        assert [tenant.booked(action)["reference"] for action in ("book", "mirrored")] == ["R1", "R2"]
