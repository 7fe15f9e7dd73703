"""The functions that see through a provider's spellings, called as an action calls them."""

import pytest

from app.actions.expressions import Expression, ExpressionError, Scope


@pytest.mark.parametrize(
    ("function", "given", "result"),
    [
        ("fold", " Straße\tZoe\u0308 ", "strasse zoë"),
        ("alphanumeric", "SW1A-1aa!", "sw1a1aa"),
        ("alphanumeric", "की, का", "कीका"),
        ("fold_keys", {"StageName": "Won"}, {"stagename": "Won"}),
        ("spoken_name", "Next_Step__c", "next step"),
        (
            "string_values",
            {"a": 1e21, "b": 100.0, "c": True, "d": None, "e": ["x", "y"], "f": 12345678901234567},
            {"a": "1" + "0" * 21, "b": "100", "c": "true", "d": "", "e": "x;y", "f": "12345678901234567"},
        ),
        ("join_lists", {"a": ["x", "y"], "b": 1, "c": None, "d": []}, {"a": "x;y", "b": 1, "c": None, "d": ""}),
        ("total", [1999, -1, 2], 2000),
        ("total", [], 0),
        ("no_placeholders", "{{{{a}} {%b%} {c}", "{ { { {a}} { %b%} {c}"),
    ],
)
def test_function_gives(function, given, result):
    assert Expression(f"{function}(input.it)").value(Scope(input={"it": given})) == result


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("total([0.1])", "only whole numbers"),
        ("ical_moved('BEGIN:VCALENDAR\\nEND:VCALENDAR', '', '', '')", "one event"),
        ("string_values({'a': {'b': 1}})", "a map cannot be written"),
        ("cannot_check('it is hidden')", "it is hidden"),
    ],
)
def test_function_fails_with_its_cause(source, cause):
    with pytest.raises(ExpressionError, match=cause):
        Expression(source).value(Scope())
