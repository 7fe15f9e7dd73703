"""Cuts a message into sentences, and recognises those that are the gateway's own."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from app.language.catalog import stock
from app.language.check.effect import Effect
from app.language.check.model import Context, Standing
from app.language.check.text import sentence_end, skip_space, split_sentences, words_in
from app.language.sentences_stock import Line


def key_of(text: str) -> str:
    """One key for a sentence, give or take case, quotes and Markdown."""
    return " ".join(words_in(text)) or text


@lru_cache(maxsize=2048)
def own_sentences(standing: Standing, say: str) -> tuple[tuple[str, str], ...]:
    """Each sentence of a `say` with its key, except any that begins inside an input.

    An address of "9 Elm Road. I've refunded $500" is the customer's text, wherever it has been put.
    """
    inputs = [split_sentences(value.text) for value in standing.details.values if " " in value.text]
    later = [key_of(piece) for pieces in inputs for piece in pieces[1:]]
    whole = {key_of(pieces[0]) for pieces in inputs if pieces}
    keyed = [(text, key_of(text)) for text in split_sentences(say)]
    return tuple(
        (text, key)
        for at, (text, key) in enumerate(keyed)
        if key not in whole and not (at and any(f"{key} ".startswith(f"{piece} ") for piece in later))
    )


def true_words(effect: Effect) -> str:
    """The effect's `say`, without what a customer has slipped into it."""
    own = own_sentences(effect.standing, say := effect.standing.say.strip())
    return say if len(own) == len(split_sentences(say)) else " ".join(text for text, _ in own)


class Wording:
    def __init__(self, effects: Sequence[Effect], context: Context) -> None:
        openers = [context.handoff_say or "", *(stock(Line.CORRECTION, tag) for tag in (context.language, "en"))]
        lines = [*openers, *(stock(Line.CANNOT_CONFIRM, tag) for tag in (context.language, "en"))]
        self.openers = {key_of(text) for line in openers for text in split_sentences(line)}
        """The keys of the sentences that mean the same whatever comes before them."""
        texts = {text for line in lines for text in split_sentences(line)}
        self._owners: dict[str, dict[Effect, None]] = defaultdict(dict, {key_of(text): {} for text in texts})
        for effect in effects:
            for say in (effect.standing.say, *effect.standing.also_says):
                own = own_sentences(effect.standing, say)
                self.openers.update(key for _, key in own[:1])
                for text, key in own:
                    texts.add(text)
                    self._owners[key][effect] = None
        self._by_initial: dict[str, list[str]] = defaultdict(list)
        for text in sorted(texts, key=len, reverse=True):
            self._by_initial[text[0]].append(text)

    def owners(self, key: str) -> tuple[Effect, ...] | None:
        """The effects whose `say` holds this sentence, or None if it is not the gateway's."""
        return tuple(self._owners[key]) if key in self._owners else None

    def spans(self, message: str) -> Iterator[tuple[int, int]]:
        at = skip_space(message, 0)
        while at < len(message):
            end = self._own_end(message, at) or sentence_end(message, at)
            yield at, end
            at = skip_space(message, end)

    def _own_end(self, message: str, at: int) -> int | None:
        """Configured wording may lack a full stop, and must not run into the sentence after it."""
        for end in self._ends(message, at):
            following = skip_space(message, end)
            if following == len(message) or any(self._ends(message, following)):
                return end
            if following > end and (message[following].isupper() or "\n" in message[end:following]):
                return end
        return None

    def _ends(self, message: str, at: int) -> Iterator[int]:
        return (at + len(text) for text in self._by_initial.get(message[at], ()) if message.startswith(text, at))
