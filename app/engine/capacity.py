"""Shares one of the process's limits among tenants."""

OVERDRAFT = 2
"""The most that is ever in use, as a multiple of the limit."""


class Shares:
    """A tenant that is alone may use the whole limit.

    What it holds cannot be taken back, so when the limit is reached, a tenant with less than an equal share may still
    go over it. The one that has more is refused until the total is under the limit again.
    """

    def __init__(self) -> None:
        self.total = 0
        self._held: dict[str, int] = {}

    def has_room(self, tenant: str, limit: int) -> bool:
        if self.total < limit:
            return True
        mine = self._held.get(tenant, 0)
        tenants = len(self._held) + (not mine)
        return mine * tenants < limit and self.total < OVERDRAFT * limit

    def take(self, tenant: str) -> None:
        self._held[tenant] = self._held.get(tenant, 0) + 1
        self.total += 1

    def give_back(self, tenant: str) -> None:
        self.total -= 1
        self._held[tenant] -= 1
        if not self._held[tenant]:
            del self._held[tenant]
