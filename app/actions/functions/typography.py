"""Functions for text that a provider renders or retypes."""

import html
import re
import unicodedata

from app.actions.functions.registry import cel_function

_TAG = re.compile(r"<[A-Za-z/!?]")
# What Twilio's Smart Encoding retypes, beyond the wide, small and spacing forms that NFKC covers. It turns the single
# guillemets round.
_PLAIN_FORMS = {
    "'": "\u2018\u2019\u201b\u2032\u00b4\u0060\u02b9\u02bb\u02bc\u02bd\u02c8\u02ca\u02cb\u0313\u0314\u2017"
    "\u275b\u275c\ufe10\ufe11",
    '"': "\u00ab\u00bb\u02ba\u02ee\u201c\u201d\u201e\u201f\u275d\u275e\u301d\u301e",
    "-": "\u2010\u2011\u2012\u2013\u2014\u2015\u2022\u2043\u2212\u23bc\u23bd",
    "/": "\u00f7\u0337\u0338\u2044\u2215\u29f8",
    "\\": "\u20e5\u29f5\u29f9",
    "|": "\u20d2\u20d3\u2223\u239c\u239f\u23b8\u23b9\u23d0",
    ",": "\u0326\u201a\u3001",
    ".": "\u3002",
    ":": "\u02d0\u02f8\u2982\ua789",
    ";": "\u204f",
    "!": "\u01c3",
    "(": "\u2768\u276a\u27ee\u2985",
    ")": "\u2769\u276b\u27ef\u2986",
    "{": "\u2774",
    "}": "\u2775",
    "<": "\u203a",
    ">": "\u2039",
    "*": "\u204e\u2217\u229b\u29c6\u2722\u2723\u2724\u2725\u2731\u2732\u2733\u273a\u273b\u273c\u273d\u2743"
    "\u2749\u274a\u274b",
    "+": "\u02d6",
    "=": "\u0347\ua78a",
    "_": "\u0332",
    "^": "\u02c6\u0302\u1dcd",
    "~": "\u02dc\u02f7\u0303\u0330\u0334\u223c",
    " ": "\u0080\u008d\u0090\u009b\u009f",
    "": "\u0000\u0003\u0004\u0010\u0011\u0012\u0013\u0014\u0017\u0019\u200b\u2060\ufeff",
}
_SMALL_CAPITALS = {
    unicodedata.lookup(f"LATIN LETTER SMALL CAPITAL {letter}"): letter for letter in "ABCDEFGHIJKLMNOPRSTUVWYZ"
}
_PLAIN = str.maketrans({char: plain for plain, chars in _PLAIN_FORMS.items() for char in chars} | _SMALL_CAPITALS)
_LINE_BREAK = re.compile(r"\r\n?|\n")
_BREAKING_TAG = re.compile(r"</?(?:br|p|div|li)\b[^<>]*>", re.IGNORECASE)
_ANY_TAG = re.compile(r"<[^<>]*>")


@cel_function
def html_inert(text: str) -> str:
    """Text for a field that may hold HTML: escaped if anything in it could be read as a tag, else unchanged."""
    return html.escape(text, quote=False) if _TAG.search(text) else text


@cel_function
def text_as_html(text: str) -> str:
    """Plain text as HTML that shows just that text, with its line breaks."""
    return _LINE_BREAK.sub("<br>", html.escape(text, quote=False))


@cel_function
def html_as_text(markup: str) -> str:
    """The text that simple HTML shows, without its tags."""
    return html.unescape(_ANY_TAG.sub("", _BREAKING_TAG.sub("\n", markup)))


@cel_function
def plain_punctuation(text: str) -> str:
    """The text with typographic quotes, dashes, spaces and other lookalikes in their ASCII forms."""
    return unicodedata.normalize("NFKC", text.translate(_PLAIN)).translate(_PLAIN)
