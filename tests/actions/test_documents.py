"""XML and iCalendar: what is written stays a value, and what is read is the value that was meant."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from app.actions.bodies import Body
from app.actions.expressions import Expression, ExpressionError, Scope

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)
PIECES = [
    "<",
    "&amp;",
    "]]>",
    '"',
    "'",
    "\n",
    ";",
    ",",
    ":",
    "\\",
    "é",
    "🙂" * 30,
    "\nEND:VEVENT",
    "{{ a }}",
    "^n",
    "x",
]
texts = st.lists(st.sampled_from(PIECES), max_size=6).map(lambda parts: "a" + "".join(parts) + "z")

EVENT = """\
BEGIN:VCALENDAR
BEGIN:VEVENT
UID:1
SUMMARY:{{ input.title }}
LOCATION:{{ input.place }}
ATTENDEE;CN={{ input.name }}:mailto:{{ input.guests }}
RRULE:{{ input.rule }}
END:VEVENT
END:VCALENDAR
"""


def value(source, **variables):
    return Expression(source).value(Scope(**variables))


def render(kind, text, escape=None, /, **given):
    return Body.model_validate({"type": kind, "text": text, "escape": escape}).render(Scope(input=given))


@seeded
@given(texts)
def test_any_text_comes_back_from_xml_as_it_went_in(text):
    body = render("application/soap+xml", '<a b="{{ input.text }}"><c>{{ input.text }}</c></a>', text=text)
    assert value("xml(record)", record=body) == {"a": {"@b": text, "c": text}}


@seeded
@given(texts)
def test_any_text_comes_back_from_icalendar_as_it_went_in(text):
    name = text.replace("\\", "")
    body = render("text/calendar", EVENT, title=text, name=name, guests=["a@example.com"])
    (event,) = value("ical(record).vevent", record=body)
    assert (event["summary"], event["params"]["attendee"]) == (text, [{"cn": name}])
    assert max(len(line) for line in body.encode().split(b"\r\n")) <= 75


def test_a_line_is_dropped_for_an_omitted_input_and_repeated_for_a_list():
    body = render("text/calendar", EVENT, name="A", guests=["a@x.com", "b@x.com"], rule="FREQ=WEEKLY;BYDAY=MO,TU")
    assert body.split("\r\n")[3:-3] == [
        "ATTENDEE;CN=A:mailto:a@x.com",
        "ATTENDEE;CN=A:mailto:b@x.com",
        "RRULE:FREQ=WEEKLY;BYDAY=MO,TU",
    ]


@pytest.mark.parametrize(
    ("kind", "text", "given", "cause"),
    [
        ("text/calendar", EVENT, {"rule": "FREQ=DAILY\nATTENDEE:mailto:e@x.com"}, "line break"),
        ("text/calendar", EVENT, {"name": "A"}, "has other values"),
        ("text/calendar", "{{ input.a }}:b", {"a": "X:y"}, "name of an iCalendar property"),
        ("text/xml", "<a>{{ input.a }}</a>", {"a": "\x07"}, "control character"),
        ("text/xml", "<a>{{ input.a }}\n</a>", {}, "not well-formed"),
    ],
)
def test_a_value_that_cannot_stand_in_the_body_is_an_error(kind, text, given, cause):
    with pytest.raises(ExpressionError, match=cause):
        render(kind, text, **given)


def test_another_type_is_sent_unescaped_only_if_the_action_says_so():
    with pytest.raises(ValidationError, match="escape: none"):
        render("text/csv", "{{ input.a }}", a="1,2")
    assert render("text/calendar", "{{ input.a }}", "none", a="a;b\r\n") == "a;b\r\n"


def test_xml_is_read_whatever_its_prefixes_and_lists_can_be_asked_for():
    one = '<?xml version="1.0" encoding="ISO-8859-1"?><D:all xmlns:D="DAV:"><D:row><id xmlns="x">é</id></D:row></D:all>'
    assert value("xml(record, ['row'])", record=one) == {"all": {"row": [{"id": "é"}]}}
    assert value("xml(record).all.?row.orValue([])", record='<all xmlns="DAV:"/>') == []


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("xml(record)", '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'),
        ("xml(record)", "<a>" * 100 + "</a>" * 100),
        ("xml(record)", "<html><br></html>"),
        ("ical(record)", "pyproject.toml"),
        ("ical(record)", "BEGIN:VCALENDAR\nBEGIN:VEVENT\nSUMMARY:cut sh"),
        ("ical(record).vevent[0].dtstart", "BEGIN:VCALENDAR\nBEGIN:VEVENT\nDTSTART:soon\nEND:VEVENT\nEND:VCALENDAR"),
    ],
)
def test_a_document_that_cannot_be_read_is_an_error(source, text):
    with pytest.raises(ExpressionError):
        value(source, record=text)


@pytest.mark.parametrize(
    ("line", "read"),
    [
        ("DTSTART:20270302T200000Z", "2027-03-02T20:00:00Z"),
        ("DTSTART;TZID=America/New_York:20270302T150000", "2027-03-02T15:00:00-05:00"),
        ("DTSTART;VALUE=DATE:20270302", "2027-03-02"),
        ("DTSTART:20270302T150000", "2027-03-02T15:00:00"),
    ],
)
def test_icalendar_times_are_rfc_3339(line, read):
    text = f"BEGIN:VCALENDAR\r\nBEGIN:VEVENT\r\n{line}\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n"
    assert value("ical(record).vevent[0].dtstart", record=text) == read


def test_one_replys_time_zone_does_not_apply_to_the_next():
    def start(offset):
        rule = f"BEGIN:STANDARD\nDTSTART:19700101T000000\nTZOFFSETFROM:{offset}\nTZOFFSETTO:{offset}\nEND:STANDARD"
        event = "BEGIN:VEVENT\nDTSTART;TZID=Office:20270302T150000\nEND:VEVENT"
        text = f"BEGIN:VCALENDAR\nBEGIN:VTIMEZONE\nTZID:Office\n{rule}\nEND:VTIMEZONE\n{event}\nEND:VCALENDAR\n"
        return value("ical(record).vevent[0].dtstart", record=text)

    assert (start("+0100"), start("+0300")) == ("2027-03-02T15:00:00+01:00", "2027-03-02T15:00:00+03:00")
