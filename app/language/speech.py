"""Fits text from customers, providers and config files into a sentence, so that it stays a part of that sentence."""

import re
from http import HTTPStatus

from app.base.values import in_words, one_line

MAX_REASON_CHARS = 200

_TECHNICAL = re.compile(
    r"[{}<>\[\]\\=\ufffd]|://|\d{4}-\d\d-\d\d[T ]\d\d:\d\d|\b[a-z]{2,5}_(?=\w*\d)\w{8,}"
    r"|\b(?:HTTPS?|JSON|SQL|OAuth|traceback|stack trace|null|undefined)\b|\w(?:Error|Exception)\b"
    r"|\b(?:status|error|code)\W{0,3}\d{3}|^\W*[1-5]\d\d(?:\s*[:-]|\s+(?-i:[A-Z]))|\([45]\d\d\)"
    r"|\b(?:api[ _-]?key|(?:access|auth|bearer|invalid|expired)[ _-]token|credentials?|scopes?|unauthori[sz]ed)\b"
    r"|\b(?:authentication failed|token (?:has |is )?(?:expired|invalid))\b|^\W*[45]\d\d (?:page )?not found"
    r"|\bfailed with [45]\d\d\b|\b1[5-9]\d{8}(?:\d{3})?\b|\b[0-9a-f]{8}-[0-9a-f]{4}-",
    re.IGNORECASE,
)
_STATUS_PHRASES = frozenset(status.phrase.lower() for status in HTTPStatus)
_SENTENCE_END = re.compile(r"(?<!\b[A-Z])(?<!\b(?:Dr|Mr|Ms|St))(?<!\bMrs)[.!?]+\s+(?=[A-Z])")
_COMMON_OPENERS = re.compile(
    r"(?:The|This|That|These|There|A|An|No|Not|It|You|Your|We|Our|Only|Cannot|Invalid"
    r"|El|La|Los|Las|Su|Sus|Es[aet]\w?|Ya|Se|Le|Les|Ce|Cet|Cette|Il|Votre|Vos|Une?|O|Os|As|Seu|Sua|Não|Já)\b(?! [A-Z])"
    r"|L['’]"
)

_LINE_BREAK = re.compile(r",?\s*[\n\r\v\f\x85\u2028\u2029]\s*")
_HIDDEN = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
_ABBREVIATION = re.compile(
    r"(\b(?:[^\W\d_]|\d{1,2}|Mrs?|Ms|Dra?|Prof|Sra?|Jr|Mme|St|Ste|Ave?|Avda|Rd|Blvd|Mt|Apt|Fl|No|Nr|Inc|Ltd|Co|Corp)"
    r"|[Ss]tr)\.(?=[\s,])"
)
_STOPS = r".!?…‼⁇⁈⁉․。．！？｡؟۔।"
_BREAK = re.compile(rf"[{_STOPS}]+(?=\W*?\s|\W+$|[*_]+\s|[A-Z](?:[a-z]*['’ ]))|[。！？｡]+")
_LAST_STOP = re.compile(rf"[{_STOPS}\s]+$")
_QUOTES = str.maketrans(dict.fromkeys('"“”„«»‟＂', "'"))
_FIRST_PERSON = r"I['’]\w|I [a-z]|[Ww]e(?:['’]ve| have) \w+(?:ed|nt)\b|[Jj]['’]ai |[Ii]ch hab|[Hh]e(?:mos)? \w+[ai]do\b"
_SPEAKS = re.compile(rf"\b(?:{_FIRST_PERSON})")
_STATES = re.compile(
    rf"\b(?:{_FIRST_PERSON}|(?i:i['’]ve|we['’]\w+|we|you|is|are|was|were|ha(?:s|ve)|(?-i:will)"
    r"|está|fue|foi|sido|est|été|ist|wurden?) \w)|[$€£¥] ?\d[\d.,]* [^\W\d]+ \w"
)
# A claim needs no verb of its own: "9 Elm Road - refund approved".
_OUTCOME = re.compile(
    r"\b(?:refunded|approved|issued|confirmed|cancell?ed|completed|processed|credited|booked|shipped|delivered|waived"
    r"|paid|sent|done|(?:reembols|aprob|aprov|confirm|cancel|envi)ad[oa]s?|(?:rembours|approuv|confirm|annul|envoy)ée?s?"
    r"|erstattet|genehmigt|bestätigt|storniert)\b",
    re.IGNORECASE,
)
_MARKUP = re.compile(r";\s|\]\(|\*\*|`|</?[A-Za-z]+[ />]")
_NAME_WORD = re.compile(r"[^\W\d_]{1,30}(?:[-'’][^\W\d_]{1,30}){0,2}")
_MAX_UNQUOTED_WORDS = 15


def sentence(text: str) -> str:
    text = one_line(text)
    return text if text.endswith((".", "!", "?", '."', ".”")) else text + "."


def clause(text: str) -> str:
    """A sentence as it goes on after a colon."""
    text = text.rstrip(".!? ")
    return text[0].lower() + text[1:] if _COMMON_OPENERS.match(text) else text


def _tidy(text: str) -> str:
    text = _ABBREVIATION.sub(r"\1", _HIDDEN.sub("", text))
    return _LAST_STOP.sub("", one_line(_LINE_BREAK.sub(", ", text.strip())))


def is_prose(text: str) -> bool:
    """Whether a value reads like a statement, and not like a name, a number or an address."""
    text = _tidy(text)
    return bool(_BREAK.search(text) or _STATES.search(text)) or text.count(" ") >= _MAX_UNQUOTED_WORDS


def needs_quotes(text: str) -> bool:
    """Whether a value could be taken for the gateway's own words, if nothing marked where it begins and ends."""
    return is_prose(text) or bool(_MARKUP.search(text) or (len(text.split()) > 1 and _OUTCOME.search(text)))


def is_persons_name(text: str) -> bool:
    """ "Dana Whitfield" is one. The name of a key, a login or an email address is not for a customer's ears."""
    words = text.split(" ")
    is_spelled_as_one = all(_NAME_WORD.fullmatch(word) for word in words) and words[0][0].isupper()
    return is_spelled_as_one and len(words) <= 4 and words[-1][0].isupper() and not is_prose(text)


def as_data(text: str) -> str:
    """A value with nothing left in it that ends a sentence, a line or a quotation, or makes a Markdown link."""
    return _BREAK.sub(",", _tidy(text)).replace(",,", ",").replace("](", "] (").translate(_QUOTES)


def business_reason(detail: str | None) -> str | None:
    """The provider's explanation as a clause, or None if it is meant for a programmer."""
    text = _SENTENCE_END.split(one_line(_HIDDEN.sub("", detail or "")), maxsplit=1)[0].rstrip(".!? ")
    if len(text) > MAX_REASON_CHARS or _TECHNICAL.search(text) or not re.search(r"[^\W\d_]{2}", text):
        return None
    # A provider may quote the customer, whose words must not go on as the gateway's.
    if _SPEAKS.search(text) or _BREAK.search(re.sub(r"\b(?:Dr|Mrs?|Ms|St|[A-Z])\.(?= \w+(?: [a-z]|$))", "", text)):
        return None
    if re.fullmatch(r"[A-Za-z_]+", text):
        text = in_words(text)
    if "_" in text or text.lower() in _STATUS_PHRASES:
        return None
    return clause(text)
