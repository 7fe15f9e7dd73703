import pytest

from app.actions.expressions import Expression, ExpressionError, Scope


def outcome(source, record):
    try:
        return Expression(source).value(Scope(record=record))
    except ExpressionError as error:
        return type(error)


@pytest.mark.parametrize("status", ["done", "Done", "done ", "", "doné", 1, None, True, ["done"], {"done": 1}])
@pytest.mark.parametrize("source", ["record.status == 'done'", "record.status==''", "record.status.done == 'done'"])
def test_comparison_that_skips_cel_agrees_with_it(source, status):
    for record in ({"status": status}, {}, status):
        assert outcome(source, record) == outcome(f"({source})", record)
