"""Encrypts what is stored. The first key seals, and any of them opens, so that a key can be rotated."""

import base64
import hashlib
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import orjson
from cryptography.fernet import Fernet, InvalidToken


class CannotOpen(Exception):
    """None of the keys sealed this."""


class Sealer:
    def __init__(self, keys: Sequence[str]) -> None:
        self._keys: list[str] = []
        self.use(keys)

    def use(self, keys: Sequence[str]) -> bool:
        """Whether a former key has gone."""
        former, self._keys = self._keys, list(keys)
        self._fernets = [Fernet(base64.urlsafe_b64encode(hashlib.sha256(key.encode()).digest())) for key in keys]
        return not set(former) <= set(keys)

    @property
    def has_key(self) -> bool:
        return bool(self._fernets)

    def seal(self, value: Any) -> bytes:
        return self._fernets[0].encrypt(orjson.dumps(value))

    def open(self, sealed: bytes) -> Any:
        return self._opened(sealed)[1]

    def resealed(self, sealed: bytes) -> bytes | None:
        """The same value under the first key. None if it is under that one already."""
        at, value = self._opened(sealed)
        return self.seal(value) if at else None

    def _opened(self, sealed: bytes) -> tuple[int, Any]:
        for at, fernet in enumerate(self._fernets):
            with suppress(InvalidToken):
                return at, orjson.loads(fernet.decrypt(sealed))
        raise CannotOpen
