"""The TypeScript client is held to the same cases."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from readback_client.sentences import MAX_MESSAGE_CHARS, cut

CASES = json.loads(Path(__file__).with_name("sentences.json").read_bytes())


def pieces(tokens):
    found, waiting = [], ""
    for token in tokens:
        ready, waiting = cut(waiting + token)
        found += [ready] if ready else []
    return [*found, waiting]


@pytest.mark.parametrize("sentences", CASES, ids=lambda sentences: sentences[0].strip())
def test_text_that_arrives_letter_by_letter_is_cut_into_its_sentences(sentences):
    assert pieces("".join(sentences)) == sentences


@settings(derandomize=True)
@given(st.lists(st.text('aA1 .!\n"。', max_size=6)))
def test_nothing_is_lost_or_added(tokens):
    assert "".join(pieces(tokens)) == "".join(tokens)


def test_text_with_no_end_is_cut_at_the_limit():
    assert [len(part) for part in cut("a" * (MAX_MESSAGE_CHARS + 5))] == [MAX_MESSAGE_CHARS, 5]
