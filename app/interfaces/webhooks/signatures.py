"""Checks that a webhook comes from its provider. Pure, and every comparison takes constant time."""

import base64
import hashlib
import hmac
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from functools import partial
from urllib.parse import parse_qsl, unquote, urlsplit

from standardwebhooks.webhooks import EmptyWebhookSecretError, Webhook

from app.actions.instants import parse_instant
from app.config.model import WebhookScheme

TOLERANCE_SECONDS = 300
MAX_FORM_FIELDS = 1000

_HUBSPOT_DECODES = re.compile("%(?:3A|2F|3F|40|21|24|27|28|29|2A|2C|3B)", re.IGNORECASE)
_TWILIO_DIGESTS = {"HMAC_SHA1": "sha1", "HMAC_SHA256": "sha256"}


class Verdict(StrEnum):
    GENUINE = "genuine"
    FORGED = "forged"
    STALE = "stale"


@dataclass(frozen=True)
class Inbound:
    url: str
    """The address that the provider called, query included."""
    headers: Mapping[str, str]
    """With names in lower case."""
    body: bytes

    def header(self, name: str) -> str:
        return self.headers.get(name, "")


@dataclass(frozen=True)
class _Signatures:
    given: Iterable[str]
    expected: list[str]
    signed_at: float | None = None


def form_fields(text: str) -> list[tuple[str, str]]:
    """Raises ValueError beyond the limit."""
    return parse_qsl(text, keep_blank_values=True, max_num_fields=MAX_FORM_FIELDS)


def _hex(secret: str, message: bytes) -> str:
    return hmac.digest(secret.encode(), message, "sha256").hex()


def _base64(secret: str, message: bytes, digest: str = "sha256") -> str:
    return base64.b64encode(hmac.digest(secret.encode(), message, digest)).decode()


def _number(text: str) -> int:
    if not re.fullmatch("[0-9]{1,15}", text):
        raise ValueError("not a timestamp")
    return int(text)


def _entries(header: str, name: str) -> list[str]:
    """The values of `name` in a header like `t=1,v1=a,v1=b`."""
    parts = (entry.partition("=") for entry in header.split(","))
    return [value.strip() for key, _, value in parts if key.strip() == name]


def _stripe(secret: str, inbound: Inbound) -> _Signatures:
    header = inbound.header("stripe-signature")
    at = next(iter(_entries(header, "t")), "")
    return _Signatures(_entries(header, "v1"), [_hex(secret, f"{at}.".encode() + inbound.body)], _number(at))


def _standard(prefixes: tuple[str, str], secret: str, inbound: Inbound) -> _Signatures:
    """Svix sends either set of names, by the sender's plan. The library's own `verify` would read the clock."""
    prefix = next((prefix for prefix in prefixes if inbound.header(f"{prefix}-signature")), prefixes[0])
    at = _number(inbound.header(f"{prefix}-timestamp"))
    expected = Webhook(secret).sign(inbound.header(f"{prefix}-id"), datetime.fromtimestamp(at, UTC), inbound.body)
    return _Signatures(inbound.header(f"{prefix}-signature").split(), [expected], at)


def _github(secret: str, inbound: Inbound) -> _Signatures:
    return _Signatures([inbound.header("x-hub-signature-256")], [f"sha256={_hex(secret, inbound.body)}"])


def _slack(secret: str, inbound: Inbound) -> _Signatures:
    at = inbound.header("x-slack-request-timestamp")
    expected = _hex(secret, f"v0:{at}:".encode() + inbound.body)
    return _Signatures([inbound.header("x-slack-signature")], [f"v0={expected}"], _number(at))


def _with_and_without_port(url: str) -> list[str]:
    parts = urlsplit(url)
    host = parts.netloc.removesuffix(f":{parts.port}")
    port = parts.port or (443 if parts.scheme == "https" else 80)
    return [parts._replace(netloc=netloc).geturl() for netloc in (host, f"{host}:{port}")]


def _twilio(secret: str, inbound: Inbound) -> _Signatures:
    algorithms = _entries(inbound.header("x-twilio-webhooks-signature-settings"), "algorithm")
    if (digest := _TWILIO_DIGESTS.get(next(iter(algorithms), "HMAC_SHA1").upper())) is None:
        raise ValueError("not an algorithm of Twilio's")
    if body_digest := dict(form_fields(urlsplit(inbound.url).query)).get("bodySHA256"):
        if not _same(body_digest, hashlib.sha256(inbound.body).hexdigest()):
            raise ValueError("not the body that the address names")
        fields = ""
    else:
        fields = "".join(name + value for name, value in sorted(set(form_fields(inbound.body.decode()))))
    # Twilio is not consistent about whether the address that it signs has the port.
    expected = [_base64(secret, (url + fields).encode(), digest) for url in _with_and_without_port(inbound.url)]
    return _Signatures([inbound.header("x-twilio-signature")], expected)


def _hubspot(secret: str, inbound: Inbound) -> _Signatures:
    at = inbound.header("x-hubspot-request-timestamp")
    # HubSpot's guide decodes these characters before signing, and its SDK does not.
    urls = (_HUBSPOT_DECODES.sub(lambda found: unquote(found[0]), inbound.url), inbound.url)
    expected = [_base64(secret, f"POST{url}".encode() + inbound.body + at.encode()) for url in urls]
    return _Signatures([inbound.header("x-hubspot-signature-v3")], expected, _number(at) / 1000)


def _shopify(secret: str, inbound: Inbound) -> _Signatures:
    return _Signatures([inbound.header("x-shopify-hmac-sha256")], [_base64(secret, inbound.body)])


def _calcom(secret: str, inbound: Inbound) -> _Signatures:
    return _Signatures([inbound.header("x-cal-signature-256")], [_hex(secret, inbound.body)])


def _zendesk(secret: str, inbound: Inbound) -> _Signatures:
    at = inbound.header("x-zendesk-webhook-signature-timestamp")
    expected = _base64(secret, at.encode() + inbound.body)
    return _Signatures([inbound.header("x-zendesk-webhook-signature")], [expected], parse_instant(at).timestamp())


_SCHEMES: dict[WebhookScheme, Callable[[str, Inbound], _Signatures]] = {
    "stripe": _stripe,
    "standard": partial(_standard, ("webhook", "svix")),
    "svix": partial(_standard, ("svix", "webhook")),
    "github": _github,
    "slack": _slack,
    "twilio": _twilio,
    "hubspot": _hubspot,
    "shopify": _shopify,
    "calcom": _calcom,
    "zendesk": _zendesk,
}


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())


def verify(scheme: WebhookScheme, secret: str, inbound: Inbound, now: float) -> Verdict:
    """Only a webhook whose signature is right can be stale. One that cannot be read is forged."""
    try:
        signatures = _SCHEMES[scheme](secret, inbound)
    except (ValueError, OverflowError, OSError, EmptyWebhookSecretError):
        return Verdict.FORGED
    if not any(_same(given, expected) for given in signatures.given for expected in signatures.expected):
        return Verdict.FORGED
    is_stale = signatures.signed_at is not None and abs(now - signatures.signed_at) > TOLERANCE_SECONDS
    return Verdict.STALE if is_stale else Verdict.GENUINE
