"""The mail, Slack and typography functions, judged where they can be by the standard library's own mail parser."""

import base64
from email import message_from_bytes, policy

import pytest

from app.actions.functions.mail import mailboxes, mime_message, mime_parse
from app.actions.functions.slack import slack_escape, slack_text
from app.actions.functions.typography import html_as_text, html_inert, plain_punctuation, text_as_html


def parsed(raw):
    return message_from_bytes(base64.urlsafe_b64decode(raw), policy=policy.default)


@pytest.mark.parametrize(
    "subject", ["Plain", "Größe 🎉 " * 30 + "x", "=?utf-8?q?Hi=0D=0ABcc:_eve@example.com?=", "x" * 2000, "a: b, <c>"]
)
def test_a_subject_arrives_as_it_was_typed_and_adds_no_header(subject):
    raw = mime_message({"To": ["ada@example.com"], "Cc": [], "Subject": subject}, "Bcc: eve@example.com\r\n\r\n.\n")

    message = parsed(raw)
    assert message.keys() == ["Subject", "To", "MIME-Version", "Content-Type", "Content-Transfer-Encoding"]
    assert message["Subject"] == mime_parse(raw)["headers"]["subject"] == subject
    assert mime_parse(raw)["text"] == "Bcc: eve@example.com\n\n.\n"
    lines = base64.urlsafe_b64decode(raw).split(b"\r\n")
    assert all(line.isascii() and len(line) <= 998 for line in lines)


def test_a_senders_name_may_be_in_any_script():
    (sender,) = parsed(mime_message({"From": '"Müller, Söhne" <shop@example.com>'}, "Hi"))["From"].addresses

    assert (sender.display_name, sender.addr_spec) == ("Müller, Söhne", "shop@example.com")


@pytest.mark.parametrize(
    ("headers", "cause"),
    [
        ({"Subject": "a\rb"}, "line break"),
        ({"To": ["ada@example.com\nBcc: eve@example.com"]}, "line break"),
        ({"To": ["ada@example.com, eve@example.com"]}, "one email address"),
        ({"To": ["adä@example.com"]}, "in ASCII"),
        ({"Bcc: eve@example.com\nX": "a"}, "name"),
    ],
)
def test_a_header_that_could_become_two_is_refused(headers, cause):
    with pytest.raises(ValueError, match=cause):
        mime_message(headers, "Hi")


def test_mailboxes_ignore_names_case_and_only_gmails_dots():
    addresses = ["A.da <A.da@GoogleMail.com>, ada@gmail.com", "a.da@example.com"]

    assert mailboxes(addresses) == ["a.da@example.com", "ada@gmail.com"]
    assert mailboxes(None) == mailboxes("") == mailboxes([]) == []


@pytest.mark.parametrize(
    ("sent", "stored"),
    [
        ("&lt; <b> &", slack_escape("&lt; <b> &")),
        ("a:b🎉:tada:", "a:b:tada::tada:"),
        ("🇬🇧 1️⃣ 👩‍💻 ✓ ©", ":flag-gb: :one: :female-technologist: ✓ ©"),
        ("see münchen.de", "see <http://xn--mnchen-3ya.de|münchen.de>"),
    ],
)
def test_slacks_spelling_of_a_text_reads_as_that_text(sent, stored):
    assert slack_text(stored, sent) == sent


@pytest.mark.parametrize(
    ("sent", "stored"),
    [("Done 🎉", "Done"), ("Done", "Done :tada:"), ("At 10:30:00", "At 10:45:00"), ("<!channel>", "<!channel>")],
)
def test_another_text_does_not(sent, stored):
    assert slack_text(stored, sent) != sent


def test_only_text_with_a_tag_is_escaped_for_html():
    assert html_inert("1 < 2 & https://example.com/?a&b") == "1 < 2 & https://example.com/?a&b"
    assert html_inert("<b>&") == "&lt;b&gt;&amp;"


@pytest.mark.parametrize("text", ["1 < 2 & <b>3</b> &amp;", "Two\nlines", "<br>"])
def test_text_survives_being_html(text):
    assert html_as_text(text_as_html(text)) == text


@pytest.mark.parametrize(
    ("sent", "retyped"),
    [
        ("Hawai\u02bbi", "Hawai'i"),
        ("\u201aa\u2018", ",a'"),
        ("\u00bd\u2026\u203c", "1/2...!!"),
        ("\u1d0f\u1d0b\u3002", "OK."),
    ],
)
def test_what_smart_encoding_retypes_reads_the_same(sent, retyped):
    assert plain_punctuation(sent) == plain_punctuation(retyped) == retyped


def test_letters_and_currency_signs_are_not_retyped():
    assert plain_punctuation("señor paid €5, not £5") == "señor paid €5, not £5"
