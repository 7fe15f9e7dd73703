"""A credential is found however a provider has escaped it."""

import html
import json
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.base.secrets import Secrets

SECRET = "k3y/+= <é>&\"'z"
SECRETS = Secrets([SECRET])
OF_A_CHARACTER = [
    lambda char: char,
    lambda char: "".join(f"%{byte:02x}" for byte in char.encode()),
    lambda char: quote(char, safe=""),
    lambda char: f"&#{ord(char)};",
    lambda char: f"&#X{ord(char):04X};",
    lambda char: f"\\u{ord(char):04x}",
    lambda char: {"/": "&sol;", "&": "&AMP;", "é": "&eacute;", " ": "+"}.get(char, char),
]
OF_THE_WHOLE = [str, quote, quote_plus, html.escape, lambda text: json.dumps(text)[1:-1]]


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(
    st.lists(st.sampled_from(OF_A_CHARACTER), min_size=len(SECRET), max_size=len(SECRET)),
    st.lists(st.sampled_from(OF_THE_WHOLE), max_size=2),
)
def test_any_mix_of_escapes_is_redacted_and_the_rest_is_kept(escapes, layers):
    echoed = "".join(escape(char) for escape, char in zip(escapes, SECRET, strict=True))
    for layer in layers:
        echoed = layer(echoed)
    assert SECRETS.excerpt({"error": f"50%25 &amp; {echoed} is bad"}) == {"error": "50%25 &amp; [redacted] is bad"}


@pytest.mark.parametrize("limit", range(95, 130, 3))
def test_a_cut_never_shows_part_of_an_escaped_secret(limit):
    shown = SECRETS.text("x" * 90 + quote(SECRET) * 2 + "y" * 100, limit)
    assert "k3y" not in shown and "%" not in shown and len(shown) <= limit and shown.endswith("…")


@pytest.mark.parametrize(
    ("secret", "echo"),
    [("sk_Live_123", "SK_LIVE_123"), ("pass word+1", "pass+word 1"), ("abc%2Fdef", "abc/def"), ("abc&amp;d", "abc&d")],
)
def test_plain_ascii_echo_is_found_in_an_included_set_too(secret, echo):
    assert Secrets([], Secrets([secret])).text(f"bad key {echo}.") == "bad key [redacted]."
