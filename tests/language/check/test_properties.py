"""What holds for any message at all."""

from hypothesis import given, settings
from hypothesis import strategies as st

from app.language.check import Context, check_message
from tests.language.check.standings import STATES, standing

WORDS = """I you it your the request visit refund is was has have been not never can't will should booked refunded sent
    failed pending done being to and but if once whether that please enjoy no nothing now yet colleague $12.50 A17 #9
    reference , . . ! ? : ( ) - ** 's ’ está 完了 ✅ \u200b 1,2,3 ٣ ² ß İ"""
PIECES = st.sampled_from([*WORDS.split(), "\n", *(standing(state).say for state in STATES)])
TEXT = st.one_of(st.lists(PIECES, max_size=25).map(" ".join), st.lists(PIECES, max_size=9).map("".join), st.text())
EFFECT = st.tuples(
    st.sampled_from(list(STATES)),
    st.one_of(st.sampled_from(["book your visit", "refund the payment", "send the note"]), TEXT),
    st.one_of(st.just({}), st.fixed_dictionaries({"say": TEXT, "values": st.tuples(TEXT)})),
)
STANDINGS = st.lists(EFFECT, max_size=3).map(
    lambda effects: [standing(state, attempt, id=str(n), **more) for n, (state, attempt, more) in enumerate(effects)]
)
SEEDED = settings(derandomize=True, max_examples=300, deadline=None, database=None)


@SEEDED
@given(TEXT, STANDINGS)
def test_sentences_cover_the_message_and_the_suggestion_passes(message, standings):
    checked = check_message(message, standings)
    end = 0
    for sentence in checked.sentences:
        assert end <= sentence.start < sentence.end
        assert not message[end : sentence.start].strip()
        assert message[sentence.start : sentence.end] == sentence.text
        assert (sentence.replacement is None) == (sentence.verdict == "supported")
        end = sentence.end
    assert not message[end:].strip()
    assert (checked.suggestion is None) == (checked.verdict == "supported")
    assert check_message(checked.suggestion or "", standings).verdict == "supported"


@SEEDED
@given(STANDINGS)
def test_any_wording_of_the_gateways_passes_when_joined(standings):
    says = [each.say for each in standings if not each.details.values]
    assert check_message(" ".join(says), standings).verdict == "supported"


@SEEDED
@given(st.lists(PIECES, max_size=25).map(" ".join), STANDINGS)
def test_a_reply_that_passes_whole_passes_in_pieces(message, standings):
    whole = check_message(message, standings)
    if whole.verdict == "supported":
        for piece in whole.sentences:
            context = Context(already_said=message[: piece.start])
            assert check_message(piece.text, standings, context).verdict == "supported"
