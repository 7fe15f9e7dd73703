"""Null for an optional input, and inputs that are equal however they are spelled."""

import pytest

from app.actions.model import Action

TEXT = {"type": "string"}
ACTION = Action.model_validate(
    {
        "connection": "shop",
        "input": {
            "required": ["id"],
            "$defs": {"line": {"properties": {"note": TEXT, "count": {"type": "integer"}}}},
            "properties": {
                **dict.fromkeys(["id", "note", "price", "phone", "currency"], TEXT),
                "count": {"type": "integer", "default": 1},
                "size": {"type": ["number", "string"]},
                "owner": {"type": ["string", "null"]},
                "steps": {"type": "array", "items": TEXT},
                "lines": {"type": "array", "items": {"$ref": "#/$defs/line"}},
                "extra": {"type": "object", "additionalProperties": TEXT},
            },
        },
        "write": {"path": "/x"},
        "reads": [
            {
                "path": "/x",
                "expect": [
                    {"field": "price", "observed": "record.price", "equals": "input.price", "as": "decimal"},
                    {"field": "phone", "observed": "record.phone", "equals": "input.phone", "as": "phone"},
                ],
            }
        ],
    }
)
SCHEMA = ACTION.input


def test_null_for_an_optional_input_is_left_out_at_any_depth():
    given = {"id": "1", "note": None, "lines": [{"note": None, "count": 2.0}]}
    assert SCHEMA.faults(given) == []
    assert repr(SCHEMA.normal(given)) == repr({"id": "1", "lines": [{"count": 2}]})


def test_null_stays_where_the_schema_allows_it():
    assert SCHEMA.normal({"id": "1", "owner": None}) == {"id": "1", "owner": None}


@pytest.mark.parametrize("given", [{"id": None}, {"typo": None}, {"extra": {"a": None}}, {"count": 1.5}], ids=str)
def test_other_faults_are_still_faults(given):
    assert len(SCHEMA.faults({"id": "1"} | given)) == 1


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"note": None}, {}),
        ({"count": 1.0}, {}),
        ({"size": "12"}, {"size": 12.0}),
        ({"price": "12.50"}, {"price": "12.5"}),
        ({"price": "100"}, {"price": "100.00"}),
        ({"note": "2027-03-02T15:00:00-05:00"}, {"note": "2027-03-02t20:00:00.000z"}),
        ({"note": " Zoe\u0308\r\nB\n"}, {"note": "Zoë\nB"}),
        ({"note": "Ann@Example.com"}, {"note": "ann@example.com"}),
        ({"steps": ["b@x.com", "A@x.com"]}, {"steps": ["a@x.com", "b@x.com"]}),
        ({"phone": "+1 (415) 555-0100"}, {"phone": "+14155550100"}),
        ({"currency": "USD"}, {"currency": "usd"}),
        ({"note": "123E4567-E89B-12D3-A456-426614174000"}, {"note": "123e4567-e89b-12d3-a456-426614174000"}),
        ({"lines": [{"note": "a "}], "extra": {"k": " v"}}, {"extra": {"k": "v"}, "lines": [{"note": "a"}]}),
    ],
    ids=str,
)
def test_equal_inputs_have_one_spelling(one, other):
    assert repr(SCHEMA.canonical(one)) == repr(SCHEMA.canonical(other))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"note": "1.10"}, {"note": "1.1"}),
        ({"size": "01234"}, {"size": 1234}),
        ({"id": "Ab"}, {"id": "ab"}),
        ({"owner": None}, {}),
        ({"count": 2}, {}),
        ({"steps": ["a", "b"]}, {"steps": ["b", "a"]}),
        ({"note": "2027-03-02T15:00:00-05:00"}, {"note": "2027-03-02T15:00:00Z"}),
    ],
    ids=str,
)
def test_inputs_that_may_differ_stay_apart(one, other):
    assert SCHEMA.canonical(one) != SCHEMA.canonical(other)
