"""Cuts a message into sentences, and a sentence into plain lower-case words."""

import re
import unicodedata
from typing import NamedTuple

from app.language.check.lexicon import DETERMINERS, HABITUAL, PREPOSITIONS, is_filler, is_past, wordset

_LINE_BREAKS = "\n\r\v\f\x85\u2028\u2029"
_STOP = re.compile(rf"[{_LINE_BREAKS}]|[.!?…。！？]+[\"'”’)\]*_`]*")
_ABBREVIATION = re.compile(
    r"(?<![\w'’])(?:dr|mr|mrs|ms|prof|st|mt|vs|approx|ref|e\.g|i\.e|[ap](?=\.m)|(?-i:[A-Z]))\Z", re.I
)
_LIST_MARKER = re.compile(r"(?:[-*+•>#|]{1,6}|\d{1,3}[.)])[ \t]")
_TOKEN = re.compile(
    r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|https?://\S+|\d+(?:[.,:/-]\d+)+[^\W_]*|[^\W_]+(?:['_][^\W_]+)*"
    r"|[,;:()?$€£¥₹—✓✗]"
)
_DASH = re.compile(r"(?<=\s)[-–/]{1,2}(?=\s\D)|--|~~|[|=]|\.\.\.")
_LINK = re.compile(r"\[([^\[\]]{1,200})\]\([^()\s]{1,500}\)")
_NOT_ONLY = re.compile(r"\bnot only (is|was|has|have|did) (it|that|i|we)\b", re.I)
_SYMBOLS = str.maketrans(
    dict.fromkeys("’‘ʼ′´", "'") | dict.fromkeys("✅✔☑🎉", "✓") | dict.fromkeys("❌✘🚫", "✗") | {"→": " to ", "·": "|"}
)
# An emoji ends a clause.
_BY_CATEGORY = {"Cf": "", "Mn": "", "Me": "", "So": ";"}
_ENDINGS = {"ve": "have", "ll": "will", "re": "are", "m": "am", "d": "would"}
_NEGATED = "is are was were has have had do does did could would should must need"
_SPELLINGS = {
    **{f"{verb}{ending}": f"{verb} not" for verb in _NEGATED.split() for ending in ("n't", "nt", "'nt", "'t")},
    **dict.fromkeys(("can't", "cant", "cannot", "ca'nt"), "can not"),
    **dict.fromkeys(("won't", "wont"), "will not"),
    **{f"{who}ve": f"{who} have" for who in ("i", "we", "you", "they")},
    **{f"{who}ll": f"{who} will" for who in ("you", "they", "it", "that")},
    **{f"{who}s": f"{who} is" for who in ("that", "there", "here", "what", "everything")},
    "youre": "you are",
    "theyre": "they are",
    "im": "i am",
    "ain't": "is not",
    "let's": "let us",
    "gonna": "going to",
}
_TAKES_IS = wordset("it that there here what who he she everything nothing someone somebody nobody how where")
_PREDICATE_STARTS = PREPOSITIONS | DETERMINERS | wordset("been being going not no good ready complete live back yours")


class Token(NamedTuple):
    word: str
    """In lower case. A contraction gives two tokens with one place."""
    start: int
    end: int


def skip_space(text: str, at: int) -> int:
    while at < len(text) and text[at].isspace():
        at += 1
    return at


def sentence_end(text: str, start: int) -> int:
    """Where the sentence that begins at `start` ends, without trailing space."""
    marker = _LIST_MARKER.match(text, start)
    end = len(text)
    for stop in _STOP.finditer(text, marker.end() if marker else start):
        if stop[0] in _LINE_BREAKS:
            end = stop.start()
            break
        if _ends_sentence(text, start, stop):
            return stop.end()
    return start + len(text[start:end].rstrip())


def _ends_sentence(text: str, start: int, stop: re.Match[str]) -> bool:
    if stop[0] != ".":
        return True
    if _ABBREVIATION.search(text, max(start, stop.start() - 7), stop.start()):
        return False
    after = text[stop.end() : stop.end() + 2]
    if text.endswith(("a.m", "p.m"), start, stop.start()) and after[1:].islower():
        return False
    # "booked.Enjoy" lacks a space; "12.50" and "example.com" do not.
    return not after or after[0].isspace() or (after[0].isupper() and not after[1:].isupper())


def split_sentences(text: str) -> list[str]:
    found = []
    at = skip_space(text, 0)
    while at < len(text):
        end = sentence_end(text, at)
        found.append(text[at:end])
        at = skip_space(text, end)
    return found


def is_list_item(sentence: str) -> bool:
    return _LIST_MARKER.match(sentence) is not None


def plain(text: str) -> str:
    """The text without accents, invisible characters, Markdown or a list marker."""
    if marker := _LIST_MARKER.match(text):
        text = text[marker.end() :]
    if not text.isascii():
        # One character at a time: normalising a long run of combining marks takes quadratic time.
        parts = "".join(unicodedata.normalize("NFKD", char) for char in text.translate(_SYMBOLS))
        text = "".join(
            _BY_CATEGORY.get(unicodedata.category(char), char) if char not in "✓✗" else f"{char};" for char in parts
        )
    text = _NOT_ONLY.sub(r"\2 \1", _LINK.sub(r"\1", text)).replace("*", "").replace("&", " and ")
    return _DASH.sub(" — ", re.sub(r"(?<=\w)`(?=\w)", "'", text).replace("`", ""))


def tokens(cleaned: str) -> list[Token]:
    """The words and clause punctuation of `plain` text, with contractions spelled out."""
    matches = list(_TOKEN.finditer(cleaned))
    lower = [match[0].lower() for match in matches]
    return [
        Token(word, *match.span())
        for match, written, following in zip(matches, lower, [*lower[1:], ""], strict=False)
        for word in _spelled_out(written, following)
    ]


def _spelled_out(word: str, following: str) -> list[str]:
    if word in _SPELLINGS:
        return _SPELLINGS[word].split()
    if "n't" in word or word.endswith("dnt"):
        return ["could", "not"]  # However it is misspelt, it denies.
    head, _, ending = word.partition("'")
    if word == "its" and _starts_predicate(following):
        return ["it", "is"]
    if ending == "s":
        return [head, "is"] if head in _TAKES_IS or _starts_predicate(following) else [head]
    return [head, _ENDINGS[ending]] if ending in _ENDINGS else [word]


def _starts_predicate(word: str) -> bool:
    return word in _PREDICATE_STARTS or is_past(word) or is_filler(word) or word in HABITUAL


def words_in(text: str) -> list[str]:
    return [token.word for token in tokens(plain(text))]
