"""A queue in which tenants take turns, and in which each tenant's writes go ahead of its polls."""

from collections import OrderedDict
from typing import Generic, TypeVar

from app.transports.demand import Need

Item = TypeVar("Item")

ROUND = (Need.WRITE, Need.FIRST_READ, Need.WRITE, Need.WRITE, Need.POLL)
"""How one tenant's turns are spent. A need with nothing waiting is passed over."""


class _Share(Generic[Item]):
    def __init__(self) -> None:
        self.waiting: dict[Need, OrderedDict[Item, None]] = {}
        self.position = 0

    def take(self) -> Item:
        while (need := ROUND[self.position % len(ROUND)]) not in self.waiting:
            self.position += 1
        self.position += 1
        item = next(iter(self.waiting[need]))
        self.remove(need, item)
        return item

    def remove(self, need: Need, item: Item) -> None:
        del self.waiting[need][item]
        if not self.waiting[need]:
            del self.waiting[need]


class FairQueue(Generic[Item]):
    def __init__(self) -> None:
        self._shares: OrderedDict[str, _Share[Item]] = OrderedDict()
        self._size = 0

    def __len__(self) -> int:
        return self._size

    def add(self, tenant: str, need: Need, item: Item) -> None:
        if tenant not in self._shares:
            self._shares[tenant] = _Share()
        self._shares[tenant].waiting.setdefault(need, OrderedDict())[item] = None
        self._size += 1

    def take(self) -> Item:
        tenant, share = self._shares.popitem(last=False)
        item = share.take()
        if share.waiting:
            self._shares[tenant] = share
        self._size -= 1
        return item

    def discard(self, tenant: str, need: Need, item: Item) -> None:
        share = self._shares.get(tenant)
        if share and item in share.waiting.get(need, ()):
            share.remove(need, item)
            self._size -= 1
            if not share.waiting:
                del self._shares[tenant]
