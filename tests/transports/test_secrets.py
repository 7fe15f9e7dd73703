import pytest

from app.base.secrets import Secrets
from app.config.model import Config
from app.config.secrets import configured_secrets
from tests.support.gateway import KEYS

SECRET = "s3cret/with+signs"


@pytest.mark.parametrize(
    "connection",
    [
        {"auth": {"bearer": SECRET}},
        {"auth": {"basic": {"username": "account", "password": SECRET}}},
        {"auth": {"basic": {"username": SECRET}}},
        {"auth": {"basic": {"username": SECRET, "password": "X"}}},
        {"auth": {"header": {"name": "Authorization", "value": f"Token {SECRET}"}}},
        {"headers": {"Authorization": f"Token {SECRET}"}},
        {"webhook": {"scheme": "github", "secret": SECRET}},
    ],
    ids=str,
)
def test_credential_is_redacted_however_it_is_spelt(connection):
    config = Config.model_validate({"keys": KEYS, "connections": {"shop": {"base_url": "http://shop"} | connection}})
    echoed = rf"account {SECRET} s3cret%2Fwith%2Bsigns s3cret\/with+signs"
    assert Secrets(configured_secrets(config)).text(echoed) == "account [redacted] [redacted] [redacted]"


def test_busy_grant_does_not_push_out_other_secrets():
    secrets = Secrets([])
    secrets.add("from-a-definition")
    secrets.issued("quiet", "quiet-token")
    for number in range(300):
        secrets.issued("busy", f"access-{number}-end", "steady-refresh")
    assert set(secrets.text("from-a-definition quiet-token steady-refresh access-299-end").split()) == {"[redacted]"}


def test_long_text_is_not_cut_inside_a_secret():
    assert "s3c" not in Secrets([SECRET]).excerpt({"a": "x" * 87 + SECRET * 5}, 100)


def test_value_within_the_limit_is_kept_whole():
    value = {"text": "line\n" * 2000}
    assert Secrets([SECRET]).excerpt(value, 64_000) == value
