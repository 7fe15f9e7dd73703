"""Receipts, checked by our command and by a second JOSE library."""

import base64
import hashlib
import json

import pytest
from joserfc import jws
from joserfc.errors import BadSignatureError
from joserfc.jwk import KeySet
from typer.testing import CliRunner

from app.commands.cli import app
from app.views.receipt import Signer
from tests.support import shop as shops
from tests.support.tenants import CALM, ENCRYPTION_KEY, reload

# joserfc prefers the newer name `Ed25519` for the algorithm, which fewer libraries know.
pytestmark = pytest.mark.filterwarnings("ignore:EdDSA is deprecated")


def config(shop, **sections):
    return shops.config(shop, {"book": shops.booking(timing=CALM)}, **sections)


def booked(gateway, shop):
    values = {"branch": shop.branch().name, "slot": "9:00 ✓", "price": 12.5}
    return gateway.until(gateway.submit("book", values, conversation=values["branch"]), "confirmed")


def keys_of(gateway):
    return gateway.read("/.well-known/jwks.json", who=None)


def opened(token, keys):
    return json.loads(jws.deserialize_compact(token, KeySet.import_key_set(keys), ["EdDSA"]).payload)


def encoded(value):
    return base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")


@pytest.fixture(scope="module")
def gateway(start_module_gateway, shop):
    return start_module_gateway(config(shop, encryption_key=ENCRYPTION_KEY))


@pytest.fixture(scope="module")
def effect(gateway, shop):
    effect = booked(gateway, shop)
    told = {"conversation": effect["conversation"], "message": effect["claim"]["say"], "record": True}
    assert gateway.call("POST", "/v1/claims/check", told).json()["recorded"]
    return effect


@pytest.fixture
def receipt(gateway, effect):
    return gateway.read(f"/v1/effects/{effect['id']}/receipt")


@pytest.fixture
def verify(gateway, tmp_path):
    def run(data, *flags):
        (tmp_path / "keys.json").write_text(json.dumps(keys_of(gateway)))
        (tmp_path / "receipt").write_bytes(data if isinstance(data, bytes) else data.encode())
        arguments = ["receipt", "verify", str(tmp_path / "receipt"), "--keys", str(tmp_path / "keys.json"), *flags]
        return CliRunner().invoke(app, arguments, catch_exceptions=False)

    return run


def test_another_library_reads_what_was_asked_observed_and_told(gateway, effect, receipt):
    content, (key,) = opened(receipt["jws"], keys_of(gateway)), KeySet.import_key_set(keys_of(gateway)).keys

    assert (content["sub"], content["asked"]["input"]) == (effect["id"], effect["input"])
    assert (content["observed"]["status"], content["observed"]["reference"]) == ("confirmed", effect["reference"])
    assert [one["message"] for one in content["told"]["statements"]] == [effect["claim"]["say"]]
    assert (receipt["key_id"], key.is_private) == (key.thumbprint(), False)
    lines = [
        json.dumps(one, sort_keys=True, separators=(",", ":"), ensure_ascii=False) for one in gateway.evidence(effect)
    ]
    assert content["evidence"]["sha256"] == hashlib.sha256("\n".join([*lines, ""]).encode()).hexdigest()


@pytest.mark.parametrize(
    "saved",
    [
        json.dumps,
        lambda receipt: json.dumps(receipt, indent=2).encode("utf-16"),
        lambda receipt: f"\ufeff{receipt['jws'][:70]}\r\n{receipt['jws'][70:]}\r\n",
    ],
)
def test_command_verifies_a_receipt_however_it_was_saved(effect, receipt, verify, saved):
    result = verify(saved(receipt))

    assert (result.exit_code, json.loads(result.stdout)["sub"]) == (0, effect["id"])


def test_a_changed_or_foreign_receipt_fails(gateway, receipt, verify):
    head, payload, signature = receipt["jws"].split(".")
    content = opened(receipt["jws"], keys_of(gateway))
    changed = f"{head}.{encoded(content | {'sub': 'eff_other'})}.{signature}"
    unsigned = f"{encoded({'alg': 'none', 'typ': 'readback-receipt+jwt', 'kid': receipt['key_id']})}.{payload}."

    for text, cause in (
        (changed, "was changed"),
        (unsigned, "not a JWS signed with Ed25519"),
        (Signer("another gateway's secret").sign(content), "not among these"),
        ('{"status": 404}', "no receipt"),
        ("", "not a JWS"),
    ):
        result = verify(text)
        assert (result.exit_code, result.stdout, cause in result.stderr) == (1, "", True), result.stderr
    with pytest.raises(BadSignatureError):
        opened(changed, keys_of(gateway))


def test_evidence_is_compared_up_to_the_receipt(gateway, effect, receipt, verify, tmp_path):
    gateway.did(effect, "recheck")
    page, file = gateway.read(effect["links"]["events"]), tmp_path / "evidence.json"
    file.write_text(json.dumps(page))
    assert verify(receipt["jws"], "--evidence", str(file)).exit_code == 0

    page["data"][0]["data"]["by"] = "somebody else"
    file.write_text(json.dumps(page))

    assert verify(receipt["jws"], "--evidence", str(file)).exit_code == 1


def test_former_keys_stay_published_until_they_are_revoked(start_gateway, shop):
    gateway = start_gateway(config(shop))
    path = f"/v1/effects/{booked(gateway, shop)['id']}/receipt"
    assert gateway.call("GET", path).json()["code"] == "no_signing_key"

    def receipt_under(**receipts):
        reload(gateway, config(shop, receipts=receipts))
        return gateway.read(path)

    old, new = receipt_under(key="a" * 32), receipt_under(key="b" * 32)

    assert [key["kid"] for key in keys_of(gateway)["keys"]] == [new["key_id"], old["key_id"]]
    assert opened(old["jws"], keys_of(gateway))["sub"] == opened(new["jws"], keys_of(gateway))["sub"]
    receipt_under(key="b" * 32, revoked=[old["key_id"]])
    assert [key["kid"] for key in keys_of(gateway)["keys"]] == [new["key_id"]]
