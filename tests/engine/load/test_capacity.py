from app.engine.capacity import Shares


def fill(shares, tenant, limit):
    taken = 0
    while shares.has_room(tenant, limit):
        shares.take(tenant)
        taken += 1
    return taken


def test_lone_tenant_has_the_whole_limit_and_newcomers_an_equal_share():
    shares = Shares()
    assert [fill(shares, tenant, 60) for tenant in "abca"] == [60, 30, 20, 0]


def test_total_never_passes_twice_the_limit():
    shares = Shares()
    assert sum(fill(shares, str(tenant), 60) for tenant in range(500)) == 120


def test_tenant_that_has_left_no_longer_counts():
    shares = Shares()
    fill(shares, "a", 2)
    shares.give_back("a")
    shares.give_back("a")
    assert fill(shares, "b", 2) == 2
