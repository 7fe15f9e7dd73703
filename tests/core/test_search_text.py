"""Folding, what is shown of a match, and the packing of lines into blocks."""

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from app.core.search import fold, line_of
from app.store.search_blocks import FULL_BYTES, packed


@pytest.mark.parametrize(
    ("typed", "stored"),
    [("ISTANBUL", "İstanbul"), ("lodz", "Łódź"), ("oresund", "Øresund"), ("Ａ１７", "a-17"), ("STRAẞE", "straße")],
)
def test_spellings_fold_together(typed, stored):
    assert fold(typed) == fold(stored) != ""


@seed(15)
@given(st.text(), st.text())
def test_a_part_of_a_text_is_a_part_of_its_folding(first, second):
    assert fold(first + second) == fold(first) + fold(second)
    assert not {"\t", "\n"} & set(fold(first))


def test_random_stretches_are_kept_from_short_searches():
    intent = {"id": "eff_1", "idempotency_key": "refund-B2-0a17c9de-1111-4222-8333-123456789abc", "input": {}}

    codes, words = line_of(intent, "Bk-9")

    assert (words, "0A17C9DE" in codes) == ("BK9\tREFUNDB2", True)


@seed(15)
@given(st.lists(st.integers(0, 9000), min_size=1, max_size=30))
def test_blocks_keep_every_line_in_order_and_within_a_page(sizes):
    lines = {f"eff_{at:02}": (f"eff_{at:02}", "X" * size) for at, size in reversed(list(enumerate(sizes)))}

    blocks = packed("", lines)

    assert "\n".join(codes for _, codes, _ in blocks).split("\n") == sorted(lines)
    assert [len(line) for *_, words in blocks for line in words.split("\n")] == sizes
    assert [first for first, *_ in blocks] == ["", *(codes[:6] for _, codes, _ in blocks[1:])]
    assert all(len(codes + words) <= FULL_BYTES or "\n" not in codes for _, codes, words in blocks)
