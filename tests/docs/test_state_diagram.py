"""The manual's state diagram is the table that the code goes by."""

from scripts.state_diagram import PAGE, drawn


def test_diagram_is_current():
    page = PAGE.read_text(encoding="utf-8")
    assert "sending --> unknown" in page
    assert drawn(page) == page, "run `python scripts/state_diagram.py`"
