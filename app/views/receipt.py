"""A receipt: what it says, how it is signed, and how it is checked. Nothing here needs a gateway."""

import base64
import hashlib
import json
from collections.abc import Iterable, Sequence
from typing import Any

import jwt
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from app.core.effect import Effect
from app.views.effect import view_of
from app.views.shapes import Shape

ALGORITHM = "EdDSA"
TYPE = "readback-receipt+jwt"

_ASKED = ("action", "idempotency_key", "input", "customer", "account", "conversation", "submitted_by", "created_at")
_OBSERVED = ("status", "reason", "settled", "reference", "matched_by", "milestone", "mismatches", "attempts")


class Receipt(Shape):
    jws: str
    """In compact form, signed with Ed25519."""
    key_id: str


class PublicKey(Shape):
    kty: str
    crv: str
    x: str
    kid: str
    alg: str
    use: str


class PublicKeys(Shape):
    keys: list[PublicKey]


class BadReceipt(Exception):
    """The message is fit to show a user."""


def _base64(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def _canonical(value: Any) -> bytes:
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def jwk_of(public: str) -> dict[str, str]:
    """Its id is the thumbprint of RFC 7638."""
    key = {"kty": "OKP", "crv": "Ed25519", "x": public}
    return key | {"kid": _base64(hashlib.sha256(_canonical(key)).digest()), "alg": ALGORITHM, "use": "sig"}


def digest_of(evidence: Iterable[dict[str, Any]]) -> str:
    return hashlib.sha256(b"".join(_canonical(entry) + b"\n" for entry in evidence)).hexdigest()


def content_of(effect: Effect, evidence: Sequence[dict[str, Any]], issuer: str, now: float) -> dict[str, Any]:
    view = view_of(effect)
    statements = [{"at": entry["at"], **entry["data"]} for entry in evidence if entry["type"] == "statement"]
    return {
        "iss": issuer,
        "iat": int(now),
        "sub": effect.id,
        "tenant": effect.intent.tenant,
        "purged": effect.purged,
        "asked": {name: view[name] for name in (*_ASKED, "approval")},
        "observed": {name: view[name] for name in (*_OBSERVED, "detail", "sent_at", "observed_at")},
        "told": {
            "statements": statements,
            "may_say_now": view["claim"]["say"],
            "correction_owed": effect.correction_owed,
        },
        "evidence": {"entries": len(evidence), "sha256": digest_of(evidence)},
    }


class Signer:
    """The key is derived from a secret in the config, so all replicas have it and the database never does."""

    def __init__(self, secret: str) -> None:
        seed = HKDF(SHA256(), 32, salt=None, info=b"readback-gateway receipts").derive(secret.encode())
        self._key = Ed25519PrivateKey.from_private_bytes(seed)
        self.jwk = jwk_of(_base64(self._key.public_key().public_bytes_raw()))

    def sign(self, content: dict[str, Any]) -> str:
        return jwt.encode(content, self._key, ALGORITHM, {"kid": self.jwk["kid"], "typ": TYPE})


def verified(jws: str, public_keys: Any) -> dict[str, Any]:
    """What the receipt says, if one of the keys in this JWK set signed it."""
    try:
        keys = jwt.PyJWKSet.from_dict(public_keys)
    except (jwt.PyJWTError, AttributeError, TypeError):
        raise BadReceipt("the keys are not a JWK set, as /.well-known/jwks.json gives one") from None
    try:
        header = jwt.get_unverified_header(jws)
        if header.get("typ") != TYPE:
            raise BadReceipt("this is a JWS, but not a receipt")
        # A receipt does not expire, and a verifier's slow clock must not fail one.
        return jwt.decode(jws, keys[header.get("kid", "")], [ALGORITHM], {"verify_iat": False})
    except KeyError:
        raise BadReceipt("it was signed with a key that is not among these") from None
    except jwt.InvalidSignatureError:
        raise BadReceipt("the signature does not match: the receipt was changed after it was signed") from None
    except jwt.PyJWTError as error:
        raise BadReceipt(f"it is not a JWS signed with Ed25519 ({error})") from None
